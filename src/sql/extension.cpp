#include "duckdb/main/extension/extension_loader.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "ducklake/lake.hpp"
#include "sql/check_compression.hpp"
#include "sql/common/http_client.hpp"
#include "sql/copy_lance/copy_lance.hpp"
#include "sql/copy_lance/copy_progress.hpp"
#include "sql/delta_export/delta_export.hpp"
#include "sql/exact_values/exact_values.hpp"
#include "sql/lance_inspect.hpp"
#include "sql/lance_parts.hpp"
#include "sql/lance_remove_leftovers.hpp"
#include "sql/parquet_nanoseconds.hpp"
#include "sql/read_huggingface/read_huggingface.hpp"
#include "sql/read_warc/read_warc.hpp"
#include "sql/register_parquet/register_parquet.hpp"
#include "sql/strict_decompression.hpp"

extern "C" {

DUCKDB_CPP_EXTENSION_ENTRY(lakeferry, loader) {
  loader.SetDescription("Moves tables between Lance, Delta Lake, DuckLake and Parquet");
  lakeferry::sql::RegisterStorageSettings(loader);
  lakeferry::sql::RegisterReadWarc(loader);
  lakeferry::sql::RegisterCopyLance(loader.GetDatabaseInstance());
  lakeferry::sql::RegisterReadHuggingFace(loader);
  lakeferry::sql::RegisterLanceCopies(loader);
  lakeferry::sql::RegisterLanceInspect(loader);
  lakeferry::sql::RegisterExactValues(loader);
  lakeferry::sql::RegisterCheckCompression(loader);
  lakeferry::sql::RegisterStrictDecompression(loader);
  lakeferry::sql::RegisterLanceParts(loader);
  lakeferry::sql::RegisterLanceRemoveLeftovers(loader);
  if constexpr (lakeferry::compat::kHasLakeJobs) {
    lakeferry::sql::RegisterParquetRegistration(loader);
    lakeferry::ducklake::EnableLakeDiscovery(loader.GetDatabaseInstance());
    lakeferry::sql::RegisterDeltaExport(loader);
    lakeferry::sql::RegisterParquetNanoseconds(loader);
  }
}
}

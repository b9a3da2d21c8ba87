// The setting lakeferry_strict_decompression. DuckDB's readers then get gzip and zstd files from the decoder of
// read_warc, which fails where a file is cut off or damaged, and is faster.
#pragma once

namespace duckdb {
class ExtensionLoader;
}

namespace lakeferry::sql {

void RegisterStrictDecompression(duckdb::ExtensionLoader& loader);

}  // namespace lakeferry::sql

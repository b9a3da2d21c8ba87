#pragma once

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"

#include "ducklake/duckdb_versions.hpp"

namespace lakeferry::sql {

// DuckDB's table function `name`, in the overload whose one argument has the type `paths`.
inline duckdb::TableFunction FindReader(duckdb::ClientContext& context, const char* name,
                                        const duckdb::LogicalType& paths) {
  auto& entry = duckdb::Catalog::GetSystemCatalog(context).GetEntry(context, duckdb::CatalogType::TABLE_FUNCTION_ENTRY,
                                                                    DEFAULT_SCHEMA, name);
  return compat::ChooseOverload(context, entry.Cast<duckdb::TableFunctionCatalogEntry>().functions, {paths});
}

}  // namespace lakeferry::sql

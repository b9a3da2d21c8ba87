# Builds lakeferry.duckdb_extension, in one of two ways.
file(GLOB_RECURSE adapter_sources CONFIGURE_DEPENDS src/ducklake/*.cpp src/sql/*.cpp)
get_property(layers GLOBAL PROPERTY LAKEFERRY_LAYERS)
set(LAKEFERRY_R_HOST "" CACHE FILEPATH "The duckdb.so of R's duckdb package, to build what r/ carries")
if(LAKEFERRY_R_HOST)
  list(FILTER adapter_sources INCLUDE REGEX "/src/(ducklake/(register/)?|sql/(common|register_parquet)/)[^/]+$")
  list(APPEND adapter_sources src/r/extension.cpp)
  # R opens that library privately, so the extension names it instead of hoping to find its symbols.
  set(layers lakeferry_store -Wl,${LAKEFERRY_R_HOST} -Wl,--no-undefined)
endif()
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

set(extension_libraries ${layers} PkgConfig::xxhash)

# The archives come before the shared libraries that the layers name, so those are left with nothing to give.
if(LAKEFERRY_ARCHIVES)
  file(GLOB archives ${LAKEFERRY_ARCHIVES}/*.a)
  list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE layer_files)
  list(PREPEND extension_libraries -Wl,--as-needed,--start-group ${layer_files} ${archives} -Wl,--end-group)
endif()

if(BUILT_BY_DUCKDB)
  include(cmake/StaticExtension.cmake)
else()
  include(cmake/HostedExtension.cmake)
endif()
target_include_directories(${extension} SYSTEM PRIVATE ${DUCKDB_SOURCE}/src/include)
target_compile_definitions(${extension} PRIVATE LAKEFERRY_VERSION="${PROJECT_VERSION}")
target_compile_options(${extension} PRIVATE ${LAKEFERRY_WARNINGS})
if(LAKEFERRY_ARCHIVES)
  # The host may have other versions of the same libraries.
  target_link_options(${extension} PRIVATE -s LINKER:--gc-sections,-z,noexecstack
                      LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
endif()

# These use DuckDB's Parquet reader.
set(parquet_folders extension/parquet/include third_party/parquet third_party/thrift third_party/fastpforlib)
list(TRANSFORM parquet_folders PREPEND -isystem${DUCKDB_SOURCE}/)
set_source_files_properties(src/ducklake/register/footers.cpp src/ducklake/register/layout.cpp
                            src/ducklake/nanoseconds.cpp src/ducklake/parquet_footer.cpp
                            src/sql/delta_export/footers.cpp src/sql/register_parquet/nan_scans.cpp
                            src/sql/strict_decompression.cpp PROPERTIES COMPILE_OPTIONS "${parquet_folders}")

option(LAKEFERRY_QUICK_ADAPTER "Compile the code that includes DuckDB unoptimised, with a precompiled header" OFF)
if(LAKEFERRY_QUICK_ADAPTER)
  target_compile_options(${extension} PRIVATE -O0)
  target_precompile_headers(${extension} PRIVATE <fmt/format.h> <algorithm> <chrono> <filesystem> <span> <thread>
                            <duckdb/function/table_function.hpp> <duckdb/main/client_context.hpp>)
else()
  # Every value passes through these loops.
  set_source_files_properties(src/sql/copy_lance/converter.cpp src/sql/copy_lance/nested_converters.cpp
                              src/sql/copy_lance/string_converter.cpp src/sql/copy_lance/value_converters.cpp
                              PROPERTIES COMPILE_OPTIONS -O3)
endif()

# These use its JSON reader.
set(json_folders extension/json/include third_party/yyjson/include)
list(TRANSFORM json_folders PREPEND -isystem${DUCKDB_SOURCE}/)
set_source_files_properties(src/sql/exact_values/from_json.cpp src/sql/exact_values/json_vectors.cpp
                            src/sql/exact_values/read_json.cpp PROPERTIES COMPILE_OPTIONS "${json_folders}")

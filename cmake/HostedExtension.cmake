# The everyday build and the wheel: DuckDB's own symbols stay undefined and come from the process that loads the file.
set(extension extension)
# DuckDB 2.0's Python module hides its Parquet reader, and only the functions that 2.0 goes without need it.
if(LAKEFERRY_DUCKDB_VERSION VERSION_GREATER_EQUAL 2)
  list(FILTER adapter_sources EXCLUDE REGEX "/src/(ducklake/|sql/(delta_export/|register_parquet/|parquet_nanoseconds))")
endif()
add_library(extension MODULE ${adapter_sources})
set_target_properties(extension PROPERTIES OUTPUT_NAME lakeferry PREFIX "" SUFFIX ".so")
target_compile_definitions(extension PRIVATE DUCKDB_BUILD_LOADABLE_EXTENSION)
target_link_libraries(extension PRIVATE ${extension_libraries})

set(extension_file ${PROJECT_BINARY_DIR}/lakeferry.duckdb_extension)
add_custom_command(
  OUTPUT ${extension_file}
  DEPENDS extension scripts/stamp_extension.py
  COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/stamp_extension.py $<TARGET_FILE:extension>
          ${extension_file} --duckdb-version ${LAKEFERRY_DUCKDB_VERSION} --extension-version ${PROJECT_VERSION})
add_custom_target(stamped_extension ALL DEPENDS ${extension_file})

if(SKBUILD)
  install(FILES ${extension_file} DESTINATION lakeferry)
endif()
if(SKBUILD AND LAKEFERRY_ARCHIVES)
  install(FILES ${LAKEFERRY_ARCHIVES}/NOTICES.txt DESTINATION lakeferry)
elseif(SKBUILD)
  # The wheel carries every library that a bare system lacks. RPATH, unlike RUNPATH, also covers what those need.
  set_target_properties(extension PROPERTIES BUILD_RPATH "$ORIGIN/lib")
  target_link_options(extension PRIVATE LINKER:--disable-new-dtags -s)
  install(CODE "set(module \"$<TARGET_FILE:extension>\")")
  install(SCRIPT cmake/BundleLibraries.cmake)
endif()

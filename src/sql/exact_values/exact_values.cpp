#include "sql/exact_values/exact_values.hpp"

#include "duckdb/function/scalar_function.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/parsed_data/create_scalar_function_info.hpp"

#include "sql/common/table_functions.hpp"
#include "sql/exact_values/from_json.hpp"
#include "sql/exact_values/from_text.hpp"
#include "sql/exact_values/read_json.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::LogicalType;

// The result has the type of the second argument. All others are text.
void Register(duckdb::ExtensionLoader& loader, const char* name, void (*convert)(duckdb::DataChunk&, duckdb::Vector&),
              const FunctionManual& manual) {
  duckdb::vector<LogicalType> types(manual.arguments.size(), LogicalType(duckdb::LogicalTypeId::VARCHAR));
  types[1] = LogicalType::TEMPLATE("T");
  duckdb::ScalarFunction function(compat::Name{name}, types, types[1],
                                  [convert](duckdb::DataChunk& arguments, duckdb::ExpressionState& /*state*/,
                                            duckdb::Vector& result) { convert(arguments, result); });
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();

  duckdb::CreateScalarFunctionInfo info(std::move(function));
  duckdb::FunctionDescription& description = info.descriptions.emplace_back();
  description.parameter_names.assign(manual.arguments.begin(), manual.arguments.end());
  description.description = manual.description;
  description.examples = {manual.example};
  loader.RegisterFunction(std::move(info));
}

}  // namespace

void RegisterExactValues(duckdb::ExtensionLoader& loader) {
  Register(loader, "lakeferry_cast", CastExactly,
           {.arguments = {"text", "like", "column"},
            .description = "Casts text to a BIGINT, DOUBLE, DATE, TIME or TIMESTAMP, and fails instead of rounding "
                           "or cutting it. An offset gives UTC.",
            .example = "lakeferry_cast('12', NULL::BIGINT, 'id')"});
  Register(loader, "lakeferry_from_json", FromJsonExactly,
           {.arguments = {"json", "like"},
            .description = "Converts JSON to a type, and fails at a key that it lacks or a value of another kind.",
            .example = R"(lakeferry_from_json('{"id": 12}', NULL::STRUCT(id BIGINT)))"});
  if constexpr (compat::kShowsBundledReaders) {
    RegisterReadJson(loader);
  }
}

}  // namespace lakeferry::sql

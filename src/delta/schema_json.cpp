#include "delta/schema_json.hpp"

#include <nlohmann/json.hpp>

#include <set>

#include "delta/types.hpp"

namespace lakeferry::delta {
namespace {

using Json = nlohmann::ordered_json;

class SchemaWriter {
 public:
  SchemaWriter(const SchemaOptions& options, SchemaPlan& plan) : options_(options), plan_(plan) {}

  // `changes` collects the widenings under the nearest struct field, from which `path` leads to `column`.
  Json TypeOf(const Column& column, const std::string& path, Json* changes) {
    const auto child = [&](size_t index, const std::string& step) {
      return TypeOf(column.children.at(index), JoinNames(path, step), changes);
    };
    if (column.type == "list") {
      return {{"type", "array"}, {"elementType", child(0, "element")}, {"containsNull", true}};
    }
    if (column.type == "map") {
      return {
          {"type", "map"}, {"keyType", child(0, "key")}, {"valueType", child(1, "value")}, {"valueContainsNull", true}};
    }
    if (column.type == "struct") {
      Json fields = Json::array();
      for (const Column& field : column.children) {
        fields.push_back(FieldOf(field, changes == nullptr));
      }
      return {{"type", "struct"}, {"fields", std::move(fields)}};
    }
    std::string type = ToDeltaType(column.type, options_.timestamp_ntz);
    plan_.has_timestamp_ntz |= type == "timestamp_ntz";
    for (const std::string& from : NarrowerTypes(column)) {
      Json& change = changes->emplace_back(Json{{"fromType", from}, {"toType", type}});
      if (!path.empty()) {
        change["fieldPath"] = path;
      }
    }
    return type;
  }

 private:
  std::set<std::string> NarrowerTypes(const Column& column) const {
    std::set<std::string> types;
    for (const Source& source : column.sources) {
      if (!options_.portable && source.kind == Source::Kind::kStored &&
          MatchTypes(source.type, column.type, options_.timestamp_ntz) == Match::kWidened) {
        types.insert(ToDeltaType(source.type, options_.timestamp_ntz));
      }
    }
    return types;
  }

  Json FieldOf(const Column& field, bool is_top_level) {
    Json changes = Json::array();
    Json type = TypeOf(field, "", &changes);
    Json metadata = Json::object();
    if (plan_.maps_columns) {
      metadata["delta.columnMapping.id"] = field.id;
      metadata["delta.columnMapping.physicalName"] = field.physical_name;
    }
    if (!changes.empty()) {
      plan_.widens_types = true;
      metadata["delta.typeChanges"] = std::move(changes);
    }
    if (field.is_partition) {
      plan_.partition_columns.push_back(field.name);
    }
    const bool required = is_top_level && !field.nullable;
    plan_.has_required_columns |= required;
    return {
        {"name", field.name}, {"type", std::move(type)}, {"nullable", !required}, {"metadata", std::move(metadata)}};
  }

  const SchemaOptions& options_;
  SchemaPlan& plan_;
};

}  // namespace

void WriteSchema(const Column& table, const SchemaOptions& options, SchemaPlan& plan) {
  plan.schema = SchemaWriter(options, plan).TypeOf(table, "", nullptr).dump();
}

}  // namespace lakeferry::delta

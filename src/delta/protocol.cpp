#include "delta/protocol.hpp"

#include <algorithm>
#include <cstdlib>

namespace lakeferry::delta {

Protocol ChooseProtocol(const SchemaPlan& plan, const TableFeatures& features) {
  std::vector<std::string> names;
  const auto add_if = [&](bool needed, const char* name) {
    if (needed) {
      names.emplace_back(name);
    }
  };
  add_if(features.deletion_vectors, "deletionVectors");
  add_if(plan.widens_types, "typeWidening");
  add_if(plan.has_timestamp_ntz, "timestampNtz");
  const bool lists_features = !names.empty();
  add_if(plan.maps_columns, "columnMapping");

  Protocol protocol = plan.maps_columns ? Protocol{2, 5} : Protocol{1, 2};
  if (lists_features) {
    protocol.reader_version = 3;
    protocol.reader_features = names;
  }
  if (lists_features || features.blocks_writers) {
    add_if(plan.has_required_columns, "invariants");
    // No writer knows this feature, so each refuses to change or vacuum the table.
    add_if(features.blocks_writers, "duckLakeReadOnly");
    protocol.writer_version = 7;
    protocol.writer_features = std::move(names);
  }
  return protocol;
}

std::map<std::string, std::string> ChooseConfiguration(const SchemaPlan& plan, const TableFeatures& features,
                                                       const std::map<std::string, std::string>& earlier) {
  constexpr const char* kForever = "interval 36500 days";
  // VACUUM deletes whatever the log does not name, DuckLake's delete files included, once it is this old.
  std::map<std::string, std::string> configuration{{"delta.deletedFileRetentionDuration", kForever}};
  // After a commit of its own, if only that of a VACUUM, a writer may add a checkpoint and delete old commits. DuckLake
  // would then delete that checkpoint as an orphan, and leave no way to read the table.
  configuration["delta.logRetentionDuration"] = kForever;
  configuration["delta.checkpointInterval"] = "1000000000";
  if (features.deletion_vectors) {
    configuration["delta.enableDeletionVectors"] = "true";
  }
  if (plan.widens_types) {
    configuration["delta.enableTypeWidening"] = "true";
  }
  if (plan.maps_columns) {
    configuration["delta.columnMapping.mode"] = "name";
    // It must never go down, not even when the last column is dropped.
    constexpr const char* kMaxId = "delta.columnMapping.maxColumnId";
    const int64_t earlier_max = earlier.contains(kMaxId) ? std::strtoll(earlier.at(kMaxId).c_str(), nullptr, 10) : 0;
    configuration[kMaxId] = std::to_string(std::max(plan.max_column_id, earlier_max));
  }
  return configuration;
}

}  // namespace lakeferry::delta

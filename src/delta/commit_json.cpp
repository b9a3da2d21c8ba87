#include "delta/commit_json.hpp"

#include <nlohmann/json.hpp>

#include <charconv>

#include "base/error.hpp"
#include "base/uuid.hpp"
#include "delta/json_text.hpp"

namespace lakeferry::delta {
namespace {

using Json = nlohmann::json;

// The community extension's prefix, by which each of the two exporters recognises the other's logs.
constexpr std::string_view kEnginePrefix = "DuckLake-Delta-Exporter/";
constexpr int kMaxNesting = 64;

std::string Line(const char* action, Json content) {
  return Json{{action, std::move(content)}}.dump() + "\n";
}

// Writers leave an optional member out or set it to null.
const Json* Find(const Json& object, const std::string& key) {
  const auto member = object.find(key);
  return member == object.end() || member->is_null() ? nullptr : &*member;
}

template <typename T>
T Get(const Json& object, const std::string& key) {
  const Json* member = Find(object, key);
  return member == nullptr ? T() : member->get<T>();
}

template <typename T>
T GetInteger(const Json& object, const std::string& key) {
  const Json* member = Find(object, key);
  return member != nullptr && member->is_number_integer() ? member->get<T>() : 0;
}

template <typename T>
T GetNumberInText(const Json& object, const std::string& key) {
  const auto text = Get<std::string>(object, key);
  T value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

Protocol ToProtocol(const Json& json) {
  return {GetInteger<int32_t>(json, "minReaderVersion"), GetInteger<int32_t>(json, "minWriterVersion"),
          Get<std::vector<std::string>>(json, "readerFeatures"), Get<std::vector<std::string>>(json, "writerFeatures")};
}

Metadata ToMetadata(const Json& json) {
  return {Get<std::string>(json, "id"),
          Get<std::string>(json, "name"),
          Get<std::string>(json, "schemaString"),
          Get<std::vector<std::string>>(json, "partitionColumns"),
          Get<std::map<std::string, std::string>>(json, "configuration"),
          GetInteger<int64_t>(json, "createdTime")};
}

AddFile ToFile(const Json& json) {
  AddFile file{SharedText(json.at("path").get<std::string>()), GetInteger<int64_t>(json, "size")};
  if (const Json* vector = Find(json, "deletionVector")) {
    const bool has_offset = Find(*vector, "offset") != nullptr;
    file.deletion_vector =
        Share({Get<std::string>(*vector, "storageType"), Get<std::string>(*vector, "pathOrInlineDv"),
               has_offset ? std::optional(GetInteger<int32_t>(*vector, "offset")) : std::nullopt,
               GetInteger<int32_t>(*vector, "sizeInBytes"), GetInteger<int64_t>(*vector, "cardinality")});
  }
  if (const Json* tags = Find(json, "tags")) {
    file.origin = Origin::FromTag(Get<std::string>(*tags, std::string(Origin::kTag)));
  }
  return file;
}

std::optional<Provenance> ToProvenance(const Json& info) {
  if (!Get<std::string>(info, "engineInfo").starts_with(kEnginePrefix)) {
    return std::nullopt;
  }
  const auto parameters = Get<Json>(info, "operationParameters");
  return Provenance{Get<std::string>(parameters, "duckLakeUuid"),
                    Get<std::string>(parameters, "duckLakeSchemaUuid"),
                    Get<std::string>(parameters, "duckLakeTableUuid"),
                    Get<std::string>(parameters, "duckLakeTableName"),
                    GetNumberInText<int64_t>(parameters, "duckLakeSnapshotId"),
                    GetNumberInText<uint64_t>(parameters, "fingerprint"),
                    GetNumberInText<uint64_t>(parameters, "stateDigest"),
                    GetNumberInText<uint64_t>(parameters, "fileCount"),
                    Get<std::string>(parameters, "hasHeldRows") != "false",
                    Get<std::string>(parameters, "exclusive") == "true"};
}

// Stops when `visit` returns false.
void ForEachAction(std::string_view text, std::string_view location, const std::function<bool(const Json&)>& visit) {
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) {
      continue;
    }
    const auto limit_nesting = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > kMaxNesting) {
        Fail(ErrorKind::kCorrupt, "Line {} of '{}' nests deeper than {} levels", number, location, kMaxNesting);
      }
      return true;
    };
    try {
      if (!visit(Json::parse(line, limit_nesting))) {
        return;
      }
    } catch (const Json::exception&) {
      Fail(ErrorKind::kCorrupt, "Line {} of '{}' is not a Delta action. Delete that _delta_log and export again",
           number, location);
    }
  }
}

}  // namespace

std::string FormatCommitInfo(const Provenance& provenance, int64_t time) {
  const Json parameters = {{"convertedFrom", "DuckLake"},
                           {"duckLakeUuid", provenance.lake_uuid},
                           {"duckLakeSchemaUuid", provenance.schema_uuid},
                           {"duckLakeTableUuid", provenance.table_uuid},
                           {"duckLakeTableName", provenance.table_name},
                           {"duckLakeSnapshotId", std::to_string(provenance.snapshot)},
                           {"fingerprint", std::to_string(provenance.fingerprint)},
                           {"stateDigest", std::to_string(provenance.state_digest)},
                           {"fileCount", std::to_string(provenance.file_count)},
                           {"hasHeldRows", provenance.has_held_rows ? "true" : "false"},
                           {"exclusive", provenance.exclusive ? "true" : "false"}};
  return Line("commitInfo", {{"timestamp", time},
                             {"operation", "CONVERT"},
                             {"operationParameters", parameters},
                             {"isolationLevel", "Serializable"},
                             {"isBlindAppend", false},
                             {"engineInfo", std::string(kEnginePrefix) + "lakeferry"},
                             {"txnId", Uuid::Random().ToString()}});
}

std::string FormatProtocol(const Protocol& protocol) {
  Json json = {{"minReaderVersion", protocol.reader_version}, {"minWriterVersion", protocol.writer_version}};
  if (protocol.ListsReaderFeatures()) {
    json["readerFeatures"] = protocol.reader_features;
  }
  if (protocol.ListsWriterFeatures()) {
    json["writerFeatures"] = protocol.writer_features;
  }
  return Line("protocol", json);
}

std::string FormatMetadata(const Metadata& metadata) {
  return Line("metaData", {{"id", metadata.id},
                           {"name", metadata.name},
                           {"format", {{"provider", "parquet"}, {"options", Json::object()}}},
                           {"schemaString", metadata.schema},
                           {"partitionColumns", metadata.partition_columns},
                           {"configuration", metadata.configuration},
                           {"createdTime", metadata.created_time}});
}

FileActionWriter::FileActionWriter(ByteBuffer& out, const Metadata& metadata, int64_t time)
    : out_(out), metadata_(metadata), time_(std::to_string(time)) {}

void FileActionWriter::Remove(const AddFile& file) {
  out_.Append(R"({"remove":{"path":)");
  AppendQuoted(out_, file.path);
  AppendDeletionVector(file);
  out_.Append(R"(,"deletionTimestamp":)");
  out_.Append(time_);
  out_.Append(",\"dataChange\":true}}\n");
}

void FileActionWriter::BeginAdd(const AddFile& file, bool changes_data) {
  out_.Append(R"({"add":{"path":)");
  AppendQuoted(out_, file.path);
  out_.Append(R"(,"partitionValues":{)");
  for (size_t index = 0; index < file.partition_values.size(); ++index) {
    AppendQuoted(out_, metadata_.partition_columns[index]);
    out_.Push(':');
    if (const auto& value = file.partition_values[index]) {
      AppendQuoted(out_, *value);
    } else {
      out_.Append("null");
    }
    out_.Push(',');
  }
  CloseObject(out_);
  out_.Append(R"(,"size":)");
  AppendInteger(out_, file.size);
  out_.Append(R"(,"modificationTime":)");
  out_.Append(time_);
  AppendDeletionVector(file);
  if (file.origin != Origin()) {
    out_.Append(fmt::format(R"(,"tags":{{"{}":"{}"}})", Origin::kTag, file.origin.ToTag()));
  }
  out_.Append(changes_data ? R"(,"dataChange":true,"stats":")" : R"(,"dataChange":false,"stats":")");
}

void FileActionWriter::EndAdd() {
  out_.Append("\"}}\n");
}

void FileActionWriter::AppendDeletionVector(const AddFile& file) {
  if (!file.deletion_vector) {
    return;
  }
  const DeletionVector& vector = *file.deletion_vector;
  Json json = {{"storageType", vector.storage_type},
               {"pathOrInlineDv", vector.location},
               {"sizeInBytes", vector.size},
               {"cardinality", vector.cardinality}};
  if (vector.offset) {
    json["offset"] = *vector.offset;
  }
  out_.Append(R"(,"deletionVector":)");
  out_.Append(json.dump());
}

void ParseCommit(std::string_view text, std::string_view location, const ActionVisitor& visitor) {
  ForEachAction(text, location, [&](const Json& action) {
    if (const Json* added = Find(action, "add")) {
      visitor.add(ToFile(*added));
    } else if (const Json* removed = Find(action, "remove")) {
      visitor.remove(ToFile(*removed));
    } else if (const Json* metadata = Find(action, "metaData")) {
      visitor.metadata(ToMetadata(*metadata));
    } else if (const Json* protocol = Find(action, "protocol")) {
      visitor.protocol(ToProtocol(*protocol));
    }
    return true;
  });
}

std::optional<Provenance> ParseProvenance(std::string_view text, std::string_view location) {
  std::optional<Provenance> provenance;
  ForEachAction(text, location, [&](const Json& action) {
    const Json* info = Find(action, "commitInfo");
    if (info != nullptr) {
      provenance = ToProvenance(*info);
    }
    return info == nullptr;
  });
  return provenance;
}

bool ChangesNothing(std::string_view text, std::string_view location) {
  bool only_info = false;
  ForEachAction(text, location, [&](const Json& action) {
    only_info = action.size() == 1 && Find(action, "commitInfo") != nullptr;
    return only_info;
  });
  return only_info;
}

}  // namespace lakeferry::delta

#include "hub/api.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "store/url.hpp"

namespace lakeferry::hub {
namespace {

using Json = nlohmann::json;
using store::EncodeUrlComponent;

constexpr size_t kMaxReplyBytes = 256 * kMiB;

Reply Get(const Client& client, std::string url) {
  return client.Send({.url = std::move(url), .max_response_bytes = kMaxReplyBytes});
}

[[noreturn]] void RejectShape(const Reply& reply) {
  Fail(ErrorKind::kCorrupt, "The answer from '{}' is not what a Hugging Face server sends; check the endpoint",
       store::UrlForMessage(reply.url));
}

template <typename Reader>
auto ReadJson(const Reply& reply, const Reader& read) {
  try {
    return read(Json::parse(reply.body));
  } catch (const Json::exception&) {
    RejectShape(reply);
  }
}

// Null if absent.
const Json& Member(const Json& object, const char* key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

// YAML turns a name such as 2024 into a number.
std::string Name(const Json& value) {
  return value.is_number() ? value.dump() : value.get<std::string>();
}

// `data_files` is a pattern, a list of them, a list of {split, path}, or a map from split to patterns. Iterating over
// a JSON string yields that string.
CardConfig ReadConfig(const Json& entry) {
  CardConfig config{.name = Name(entry.at("config_name")),
                    .data_dir = Member(entry, "data_dir").is_null() ? "" : Name(entry.at("data_dir")),
                    .is_default = Member(entry, "default") == true,
                    .selects_data = !Member(entry, "columns").is_null() || !Member(entry, "filters").is_null()};
  const Json& data_files = Member(entry, "data_files");
  for (const auto& [key, item] : data_files.items()) {
    const std::string split = item.is_object() ? Name(item.at("split")) : (data_files.is_object() ? key : "train");
    for (const Json& pattern : item.is_object() ? item.at("path") : item) {
      config.patterns[split].push_back(pattern.get<std::string>());
    }
  }
  return config;
}

bool HasSeparateCard(const Json& info) {
  const Json& files = Member(info, "siblings");
  return std::any_of(files.begin(), files.end(),
                     [](const Json& file) { return Member(file, "rfilename") == kSeparateCard; });
}

// From a header such as `<https://...>; rel="next"`. Empty on the last page.
std::string NextPage(const Reply& reply) {
  const std::string header = reply.Header("link");
  for (const std::string_view link : Split(header, '<')) {
    const size_t end = link.find('>');
    if (end != std::string_view::npos && link.find("next", end) != std::string_view::npos) {
      return store::ResolveUrl(reply.url, std::string(link.substr(0, end)));
    }
  }
  return {};
}

std::set<std::string> ConfigNames(const Json& entries) {
  std::set<std::string> names;
  for (const Json& entry : entries) {
    if (const Json& name = Member(entry, "config"); name.is_string()) {
      names.insert(name.get<std::string>());
    }
  }
  return names;
}

decltype(ExportStatus::totals) TotalsBySplit(const Json& files) {
  decltype(ExportStatus::totals) totals;
  for (const Json& file : files) {
    FileTotals& split = totals[{Name(file.at("config")), Name(file.at("split"))}];
    ++split.count;
    split.bytes += file.value("size", uint64_t{0});
  }
  return totals;
}

std::string ExplainMissingExport(const Client& client, const Revision& source, const Reply& reply) {
  if (source.is_gated && reply.ErrorCode().starts_with("External")) {
    client.RejectGated();
  }
  if (reply.ErrorCode() == "ResponseNotReady" || reply.ErrorCode() == "ResponseNotFound") {
    return kNotConverted;
  }
  return source.is_private ? fmt::format("it is private, and the Hub converts private datasets only on paid plans ({})",
                                         client.Describe(reply))
                           : fmt::format("the Hub's viewer has no Parquet export of it ({})", client.Describe(reply));
}

}  // namespace

std::optional<Revision> FindRevision(const Client& client, std::string_view revision) {
  if (revision.empty() || revision.starts_with('.')) {
    return std::nullopt;
  }
  const Reply reply = Get(client, fmt::format("{}/api/datasets/{}/revision/{}", client.Endpoints().hub,
                                              client.Dataset(), EncodeUrlComponent(revision)));
  if (reply.ErrorCode() == "RevisionNotFound") {
    return std::nullopt;
  }
  if (!reply.Succeeded()) {
    client.Reject(reply, "the description");
  }
  return ReadJson(reply, [&](const Json& info) {
    Revision found{.dataset = info.value("id", client.Dataset()),
                   .commit = info.at("sha").get<std::string>(),
                   .modified = Member(info, "lastModified").is_string() ? Name(info.at("lastModified")) : "",
                   .has_separate_card = HasSeparateCard(info),
                   .is_private = Member(info, "private") == true,
                   .is_gated = Member(info, "gated").is_string() || Member(info, "gated") == true};
    if (found.commit.empty() || found.commit.find_first_not_of("0123456789abcdef") != std::string::npos) {
      RejectShape(reply);
    }
    for (const Json& entry : Member(Member(info, "cardData"), "configs")) {
      if (entry.is_object()) {  // Old cards list bare names.
        CardConfig config = ReadConfig(entry);
        std::erase_if(found.configs, [&](const CardConfig& earlier) { return earlier.name == config.name; });
        found.configs.push_back(std::move(config));
      }
    }
    return found;
  });
}

std::vector<RepoFile> ListFolder(const Client& client, const std::string& commit, std::string_view folder,
                                 bool recursive) {
  std::vector<RepoFile> files;
  std::set<std::string> pages;
  std::string url = fmt::format("{}/api/datasets/{}/tree/{}{}{}?recursive={}", client.Endpoints().hub, client.Dataset(),
                                commit, folder.empty() ? "" : "/", store::EncodeUrlPath(folder), recursive);
  while (!url.empty()) {
    const Reply reply = Get(client, url);
    if (reply.ErrorCode() == "EntryNotFound" && pages.empty()) {
      break;
    }
    if (!reply.Succeeded()) {
      client.Reject(reply, "the list of files");
    }
    ReadJson(reply, [&](const Json& entries) {
      if (!entries.is_array() || !pages.insert(url).second) {
        RejectShape(reply);
      }
      for (const Json& entry : entries) {
        const bool is_folder = entry.at("type") == "directory";
        files.push_back(
            {entry.at("path").get<std::string>(), is_folder ? 0 : entry.at("size").get<uint64_t>(), is_folder});
      }
    });
    url = NextPage(reply);
  }
  std::ranges::sort(files, {}, &RepoFile::path);
  return files;
}

ExportStatus AskViewer(const Client& client, const Revision& source, const std::optional<std::string>& config) {
  const std::string url =
      fmt::format("{}/parquet?dataset={}", client.Endpoints().viewer, EncodeUrlComponent(source.dataset));
  Reply reply = Get(client, config ? url + "&config=" + EncodeUrlComponent(*config) : url);
  if (config && reply.status == 404) {
    reply = Get(client, url);
  }
  if (!reply.Succeeded()) {
    return {.problem = ExplainMissingExport(client, source, reply)};
  }
  return ReadJson(reply, [&](const Json& answer) {
    const Json& files = answer.at("parquet_files");
    const auto is_marked = [](const Json& file) {
      return file.value("url", "").find("/partial-") != std::string::npos;
    };
    return ExportStatus{.source_commit = reply.Header("x-revision"),
                        .converted = ConfigNames(files),
                        .pending = ConfigNames(Member(answer, "pending")),
                        .failed = ConfigNames(Member(answer, "failed")),
                        .totals = TotalsBySplit(files),
                        .is_partial_somewhere =
                            Member(answer, "partial") == true && std::none_of(files.begin(), files.end(), is_marked)};
  });
}

}  // namespace lakeferry::hub

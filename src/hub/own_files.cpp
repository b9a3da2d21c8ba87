#include "hub/own_files.hpp"

#include <array>

#include "base/text.hpp"
#include "hub/pattern.hpp"

namespace lakeferry::hub {
namespace {

using SplitPatterns = std::map<std::string, std::vector<std::string>>;

constexpr std::string_view kParquet = "parquet";
constexpr std::string_view kShardSuffix = "-[0-9][0-9][0-9][0-9][0-9]-of-[0-9][0-9][0-9][0-9][0-9]*.*";

// In lower case, and empty for a file that holds no data. Any of a name's extensions can make it Parquet, as in the
// "x.parquet.gzip" that pandas suggests.
std::string DataExtension(std::string_view path) {
  constexpr auto kMetadata = std::to_array<std::string_view>(
      {"config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json", "dummy_data.zip"});
  constexpr auto kNoData = std::to_array<std::string_view>(
      {"bib", "cff", "crc", "ipynb", "lock", "md", "md5", "py", "sh", "sha256", "toml", "yaml", "yml"});
  constexpr auto kCompressed = std::to_array<std::string_view>({"bz2", "gz", "lz4", "xz", "zst"});
  const std::string name = LowerAscii(BaseName(path));
  std::vector<std::string_view> extensions =
      Split(std::string_view(name).substr(std::min(name.find('.'), name.size())), '.');
  if (extensions.empty() || std::ranges::count(kMetadata, name) + std::ranges::count(kNoData, extensions.back()) > 0) {
    return "";
  }
  if (extensions.size() > 1 && std::ranges::count(kCompressed, extensions.back()) > 0) {
    extensions.pop_back();
  }
  const bool is_parquet =
      extensions.back() != "json" && std::ranges::any_of(extensions, [](std::string_view extension) {
        return extension == kParquet || extension == "geoparquet" || extension == "gpq";
      });
  return std::string(is_parquet ? kParquet : extensions.back());
}

// The data files under one config's folder. Lists no more of the repository than its patterns can match.
class DataFiles {
 public:
  DataFiles(const Client& client, const std::string& commit, std::string folder)
      : client_(client), commit_(commit), folder_(std::move(folder)) {}

  std::vector<RepoFile> Match(const std::string& text) {
    const Pattern pattern(folder_ + "/" + text);
    const auto [listing, is_new] = listings_.try_emplace({pattern.Folder(), pattern.IsRecursive()});
    if (is_new) {
      listing->second = ListFolder(client_, commit_, pattern.Folder(), pattern.IsRecursive());
    }
    std::vector<RepoFile> matches;
    std::ranges::copy_if(listing->second, std::back_inserter(matches), [&](const RepoFile& file) {
      return !file.is_folder && pattern.Matches(file.path) && !DataExtension(file.path).empty();
    });
    return matches;
  }

 private:
  const Client& client_;
  const std::string& commit_;
  const std::string folder_;
  std::map<std::pair<std::string, bool>, std::vector<RepoFile>> listings_;
};

SplitPatterns InferFromShards(DataFiles& files) {
  SplitPatterns patterns;
  for (const RepoFile& file : files.Match(fmt::format("data/*{}", kShardSuffix))) {
    const std::string_view name = BaseName(file.path);
    const size_t number = name.rfind('-', name.rfind("-of-", name.rfind('.')) - 1);
    const std::string split(name.substr(0, number));
    patterns[split] = {fmt::format("data/{}{}", split, kShardSuffix)};
  }
  return patterns;
}

// In a form, {0} stands for a keyword and {1} for a character that ends a word.
SplitPatterns InferFromKeywords(DataFiles& files, std::initializer_list<std::string_view> forms) {
  static const SplitPatterns kKeywords{{"train", {"train", "training"}},
                                       {"validation", {"validation", "valid", "dev", "val"}},
                                       {"test", {"test", "testing", "eval", "evaluation"}}};
  SplitPatterns patterns;
  for (const auto& [split, keywords] : kKeywords) {
    for (const std::string& keyword : keywords) {
      for (const std::string_view form : forms) {
        if (std::string pattern = fmt::format(fmt::runtime(form), keyword, "[-._ 0-9]");
            !files.Match(pattern).empty()) {
          patterns[split].push_back(std::move(pattern));
        }
      }
    }
  }
  return patterns;
}

SplitPatterns InferPatterns(DataFiles& files) {
  SplitPatterns patterns = InferFromShards(files);
  if (patterns.empty()) {
    patterns = InferFromKeywords(files, {"**/{0}/**", "**/{0}{1}*/**", "**/*{1}{0}/**", "**/*{1}{0}{1}*/**"});
  }
  if (patterns.empty()) {
    patterns = InferFromKeywords(files, {"**/{0}{1}*", "**/*{1}{0}{1}*"});
  }
  return patterns.empty() ? SplitPatterns{{"train", {"**"}}} : patterns;
}

// The commonest kind of file is the dataset, and others are extras such as a logo. A table of labels does not count.
SplitFiles KeepParquet(SplitFiles found) {
  std::map<std::string, size_t, std::less<>> counts;
  for (const RepoFile& file : found.files) {
    counts[DataExtension(file.path)] += BaseName(file.path).starts_with("metadata.") ? 0 : 1;
  }
  const auto commonest = std::ranges::max_element(
      counts, {}, [](const auto& count) { return std::pair(count.second, count.first == kParquet); });
  if (commonest == counts.end()) {
    return {.problem = "the repository holds no data files for it"};
  }
  if (commonest->first != kParquet) {
    return {.problem = fmt::format("its own files are .{}, not Parquet", commonest->first)};
  }
  std::erase_if(found.files, [](const RepoFile& file) { return DataExtension(file.path) != kParquet; });
  return found;
}

SplitFiles MatchAll(DataFiles& files, const std::string& commit, const std::vector<std::string>& patterns) {
  SplitFiles found{.commit = commit};
  std::set<std::string> seen;
  for (const std::string& pattern : patterns) {
    const std::vector<RepoFile> matches = files.Match(pattern);
    if (pattern.find("://") != std::string::npos || (matches.empty() && !Pattern(pattern).HasWildcards())) {
      return {.problem = fmt::format("its card names '{}', which is not in the repository", pattern)};
    }
    std::ranges::copy_if(matches, std::back_inserter(found.files),
                         [&](const RepoFile& file) { return seen.insert(file.path).second; });
  }
  return KeepParquet(std::move(found));
}

}  // namespace

SplitFiles FindOwnFiles(const Client& client, const Revision& source, const SplitRequest& request) {
  if (source.has_separate_card) {
    return {.problem = fmt::format("'{}' decides which of its own files make up a split", kSeparateCard)};
  }
  CardConfig config{.name = "default"};
  if (!source.configs.empty()) {
    std::set<std::string> names;
    std::ranges::transform(source.configs, std::inserter(names, names.end()), &CardConfig::name);
    config =
        *std::ranges::find(source.configs, ChooseConfig(client, request, names, source.configs), &CardConfig::name);
  }
  DataFiles files(client, source.commit, config.data_dir);
  const SplitPatterns patterns = config.patterns.empty() ? InferPatterns(files) : config.patterns;
  const auto wanted = patterns.find(request.split);
  SplitFiles found = MatchAll(files, source.commit, (wanted == patterns.end() ? patterns.begin() : wanted)->second);
  if (!found.problem.empty()) {
    return found;  // Such a dataset may come from a script, so its real configs and splits are unknown.
  }
  ChooseConfig(client, request, {config.name}, {});
  if (config.selects_data) {
    Fail(ErrorKind::kNotSupported,
         "The card of '{}' filters the rows or columns of the config '{}', which neither its Parquet files nor their "
         "export reflect. Read them whole with revision := '{}', and filter in the query",
         client.Dataset(), config.name, kExportBranch);
  }
  if (wanted == patterns.end()) {
    std::set<std::string> splits;
    std::ranges::transform(patterns, std::inserter(splits, splits.end()), &SplitPatterns::value_type::first);
    RejectSplit(client, config.name, request.split, splits);
  }
  return found;
}

}  // namespace lakeferry::hub

#include "hub/resolve.hpp"

#include <algorithm>

#include "hub/exported_files.hpp"
#include "hub/own_files.hpp"

namespace lakeferry::hub {
namespace {

// Without the viewer, the export's folders are all there is to go by.
SplitFiles ReadExportBranch(const Client& client, const std::optional<Revision>& branch, const SplitRequest& request,
                            const std::vector<CardConfig>& card) {
  std::set<std::string> names = branch ? ListExportedConfigs(client, branch->commit) : std::set<std::string>();
  if (names.empty()) {
    return {.problem = kNotConverted};
  }
  std::ranges::transform(card, std::inserter(names, names.end()), &CardConfig::name);
  return FindExportedFiles(client, branch->commit, ChooseConfig(client, request, names, card), request.split);
}

// The best evidence of lag where no viewer names the commit that was converted.
std::optional<SplitFiles> RefuseIfOlder(const std::optional<Revision>& branch, const Revision& source) {
  if (!branch || branch->modified.empty() || branch->modified >= source.modified) {
    return std::nullopt;
  }
  return SplitFiles{
      .problem = fmt::format("its Parquet export is older than its last commit; revision := '{}' reads it as it stands",
                             kExportBranch)};
}

// The Hub replaces a large export over several commits, during which the branch holds old and new files.
bool IsAsListed(const SplitFiles& found, FileTotals listed) {
  uint64_t bytes = 0;
  for (const RepoFile& file : found.files) {
    bytes += file.size;
  }
  return found.files.size() == listed.count && (listed.bytes == 0 || bytes == listed.bytes);
}

// Parquet files of the repository's own can be read while the viewer is down.
ExportStatus AskViewerOrExplain(const Client& client, const Revision& source, const SplitRequest& request) {
  try {
    return AskViewer(client, source, request.config);
  } catch (const Error& error) {
    if (error.Kind() != ErrorKind::kTransient) {
      throw;
    }
    return {.problem = fmt::format("the Hub's viewer does not answer ({})", error.what())};
  }
}

SplitFiles FindExportThroughViewer(const Client& client, const Revision& source, const SplitRequest& request) {
  ExportStatus status = AskViewerOrExplain(client, source, request);
  if (!status.problem.empty()) {
    return {.problem = status.problem};
  }
  if (status.source_commit.empty() && request.revision) {
    return {.problem = "the Hub's viewer does not say which commit its Parquet export is of"};
  }
  if (!status.source_commit.empty() && status.source_commit != source.commit) {
    return {.problem =
                fmt::format("the Hub has converted commit {0} to Parquet, but not {1}; revision := '{0}' reads that",
                            status.source_commit, source.commit)};
  }
  std::set<std::string> names = status.converted;
  names.insert(status.pending.begin(), status.pending.end());
  names.insert(status.failed.begin(), status.failed.end());
  if (names.empty()) {
    return {.problem = kNotConverted};
  }
  const std::string config = ChooseConfig(client, request, names, source.configs);
  if (status.failed.contains(config)) {
    return {.problem = fmt::format("the Hub failed to convert its config '{}' to Parquet", config)};
  }
  const auto branch = status.converted.contains(config) ? FindRevision(client, kExportBranch) : std::nullopt;
  if (!branch) {
    return {.problem = kNotConverted};
  }
  if (auto refusal = status.source_commit.empty() ? RefuseIfOlder(branch, source) : std::nullopt) {
    return *refusal;
  }
  SplitFiles found = FindExportedFiles(client, branch->commit, config, request.split);
  if (found.problem.empty() && !IsAsListed(found, status.totals[{config, request.split}])) {
    return {.problem = "the Hub is replacing its Parquet export; try again later"};
  }
  found.is_partial |= status.is_partial_somewhere;
  return found;
}

SplitFiles Accept(const Client& client, const SplitRequest& request, SplitFiles exported,
                  const std::string& own_problem) {
  const std::string also = own_problem.empty() ? "" : ". Nor can it be read directly: " + own_problem;
  if (!exported.problem.empty()) {
    Fail(ErrorKind::kNotSupported, "Cannot read split '{}' of '{}': {}{}", request.split, client.Dataset(),
         exported.problem, also);
  }
  if (exported.is_partial && !request.allow_partial) {
    Fail(ErrorKind::kInvalidInput,
         "The Hub's Parquet export of split '{}' of '{}' is partial: it holds only about the first 5 GB{}. "
         "Use allow_partial := true to read that part",
         request.split, client.Dataset(), also);
  }
  return exported;
}

}  // namespace

SplitFiles ResolveSplit(const Client& client, const SplitRequest& request) {
  const std::string revision = request.revision.value_or("main");
  const std::optional<Revision> source = FindRevision(client, revision);
  if (!source) {
    Fail(ErrorKind::kNotFound, "Dataset '{}' has no revision '{}'. Name a branch, a tag or a commit", client.Dataset(),
         revision);
  }
  if (revision == kExportBranch) {
    return Accept(client, request, ReadExportBranch(client, source, request, {}), {});
  }
  const bool has_viewer = !client.Endpoints().viewer.empty();
  SplitFiles exported{.problem = "without a viewer, there is no telling which commit the Parquet export is of"};
  if (has_viewer) {
    exported = FindExportThroughViewer(client, *source, request);
  }
  // The export of Parquet files is a plain copy, which knows nothing of a card's filters.
  if (exported.problem.empty() && !exported.is_partial &&
      std::ranges::none_of(source->configs, &CardConfig::selects_data)) {
    return exported;
  }
  SplitFiles own = FindOwnFiles(client, *source, request);
  if (own.problem.empty()) {
    return own;
  }
  if (!has_viewer && !request.revision) {
    const auto branch = FindRevision(client, kExportBranch);
    const auto refusal = RefuseIfOlder(branch, *source);
    exported = refusal ? *refusal : ReadExportBranch(client, branch, request, source->configs);
  }
  return Accept(client, request, std::move(exported), own.problem);
}

}  // namespace lakeferry::hub

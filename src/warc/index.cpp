#include "warc/index.hpp"

#include <nlohmann/json.hpp>

#include <map>

#include "warc/fields.hpp"
#include "warc/lines.hpp"

namespace lakeferry::warc {
namespace {

constexpr std::string_view kLegendStart = "CDX ";

struct IndexEntry {
  std::optional<uint64_t> offset;
  std::optional<uint64_t> length;
  std::optional<std::string> filename;
};

// CDXJ writers put numbers in quotes.
std::optional<uint64_t> NumberOf(const nlohmann::json& entry, const char* key) {
  const auto value = entry.find(key);
  if (value != entry.end() && value->is_number_unsigned()) {
    return value->get<uint64_t>();
  }
  return value != entry.end() && value->is_string() ? ParseNumber(value->get_ref<const std::string&>()) : std::nullopt;
}

IndexEntry ParseJsonEntry(std::string_view line) {
  // In CDXJ a key and a time come first. The key may hold braces, but no space.
  const size_t start = line.starts_with('{') ? 0 : std::min(line.find(" {"), line.size());
  const auto json = nlohmann::json::parse(line.substr(start), nullptr, false);
  IndexEntry entry{NumberOf(json, "offset"), NumberOf(json, "length")};
  if (const auto filename = json.find("filename"); filename != json.end() && filename->is_string()) {
    entry.filename = filename->get<std::string>();
  }
  return entry;
}

// https://iipc.github.io/warc-specifications/specifications/cdx-format/cdx-2015/
IndexEntry ParseCdxEntry(std::string_view line, std::string_view legend) {
  const std::vector<std::string_view> fields = Split(line, ' ');
  if (fields.size() != legend.size()) {
    return {};
  }
  IndexEntry entry{ParseNumber(fields[legend.find('V')]), ParseNumber(fields[legend.find('S')])};
  if (const size_t filename = legend.find('g'); filename != std::string_view::npos && fields[filename] != "-") {
    entry.filename = fields[filename];
  }
  return entry;
}

class IndexParser {
 public:
  IndexParser(std::string name, const std::vector<std::string>& archives)
      : name_(std::move(name)), archives_(archives), extents_(archives.size()) {
    for (size_t archive = 0; archive < archives.size(); ++archive) {
      by_base_name_[BaseName(archives[archive])].push_back(archive);
    }
  }

  void AddLine(std::string_view line, size_t number) {
    if (line.starts_with('!') || line.starts_with('@')) {
      return;  // CDXJ metadata.
    }
    if (line.starts_with(kLegendStart)) {
      ReadLegend(line);
      return;
    }
    const IndexEntry entry = legend_.empty() ? ParseJsonEntry(line) : ParseCdxEntry(line, legend_);
    if (!entry.offset || !entry.length || *entry.offset + *entry.length <= *entry.offset) {
      Fail(ErrorKind::kInvalidInput,
           "Line {} of the index '{}' is not JSON, CDXJ or CDX with an \"offset\" and a \"length\" above 0", number,
           name_);
    }
    if (const auto archive = FindArchive(entry.filename, number)) {
      extents_[*archive].push_back({*entry.offset, *entry.offset + *entry.length});
    }
  }

  std::vector<std::vector<Extent>> Finish() && {
    if (std::ranges::all_of(extents_, &std::vector<Extent>::empty)) {
      Fail(ErrorKind::kInvalidInput, "The index '{}' lists no record of '{}'{}", name_, archives_.front(),
           archives_.size() > 1 ? " or of the other files" : "");
    }
    for (std::vector<Extent>& extents : extents_) {
      std::ranges::sort(extents, {}, &Extent::begin);
      const auto overlap =
          std::ranges::adjacent_find(extents, [](Extent one, Extent next) { return one.end > next.begin; });
      if (overlap != extents.end()) {
        Fail(ErrorKind::kInvalidInput, "The index '{}' has overlapping entries at offsets {} and {}", name_,
             overlap->begin, std::next(overlap)->begin);
      }
    }
    return std::move(extents_);
  }

 private:
  void ReadLegend(std::string_view line) {
    legend_ = line.substr(kLegendStart.size());
    std::erase(legend_, ' ');
    if (legend_.find('V') == std::string::npos || legend_.find('S') == std::string::npos) {
      Fail(ErrorKind::kInvalidInput,
           "The CDX index '{}' lacks the offsets (V) or lengths (S) of records. Make it anew as CDXJ or with 11 fields",
           name_);
    }
  }

  std::optional<size_t> FindArchive(const std::optional<std::string>& filename, size_t number) const {
    if (!filename) {
      return archives_.size() == 1 ? 0 : RejectAmbiguous(number);
    }
    const std::string& path = *filename;
    const auto named = by_base_name_.find(BaseName(path));
    if (named == by_base_name_.end()) {
      return std::nullopt;
    }
    std::vector<size_t> matches = named->second;
    if (matches.size() > 1) {
      std::erase_if(matches, [&](size_t archive) { return !("/" + archives_[archive]).ends_with("/" + path); });
    }
    return matches.size() == 1 ? matches.front() : RejectAmbiguous(number);
  }

  [[noreturn]] size_t RejectAmbiguous(size_t number) const {
    Fail(ErrorKind::kInvalidInput, "Line {} of the index '{}' needs a \"filename\" that names just one of the files",
         number, name_);
  }

  const std::string name_;
  const std::vector<std::string>& archives_;
  std::map<std::string_view, std::vector<size_t>> by_base_name_;
  std::vector<std::vector<Extent>> extents_;
  std::string legend_;  // Of a CDX file: a letter for each field.
};

}  // namespace

std::vector<std::vector<Extent>> ReadIndex(Source index, const std::vector<std::string>& archives,
                                           std::shared_ptr<Runtime> runtime) {
  IndexParser parser(index.name, archives);
  ForEachLine(std::move(index), std::move(runtime),
              [&](std::string_view line, size_t number) { parser.AddLine(line, number); });
  return std::move(parser).Finish();
}

}  // namespace lakeferry::warc

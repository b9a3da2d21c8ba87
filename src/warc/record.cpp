#include "warc/record.hpp"

#include "warc/archive.hpp"
#include "warc/date.hpp"
#include "warc/fields.hpp"

namespace lakeferry::warc {
namespace {

constexpr std::array<std::string_view, kFieldCount> kFieldNames{
    "WARC-Record-ID",
    "Content-Length",
    "WARC-Date",
    "WARC-Type",
    "Content-Type",
    "WARC-Concurrent-To",
    "WARC-Block-Digest",
    "WARC-Payload-Digest",
    "WARC-IP-Address",
    "WARC-Refers-To",
    "WARC-Target-URI",
    "WARC-Truncated",
    "WARC-Warcinfo-ID",
    "WARC-Filename",
    "WARC-Profile",
    "WARC-Identified-Payload-Type",
    "WARC-Segment-Number",
    "WARC-Segment-Origin-ID",
    "WARC-Segment-Total-Length",
};

// A header that was cut off and runs into the next one shows by a line without a name, or by a second identity.
std::optional<std::string> CollectFields(std::string_view lines, Record& record) {
  while (const auto field = TakeField(lines)) {
    if (field->name.empty()) {
      return fmt::format("the header line {} is not of the form 'Name: value'", DescribeUnexpected(field->value));
    }
    const auto* name = std::ranges::find_if(
        kFieldNames, [&](std::string_view known) { return EqualsIgnoringCase(known, field->name); });
    if (name == kFieldNames.end()) {
      continue;
    }
    const auto id = static_cast<FieldId>(name - kFieldNames.begin());
    if (!record.Has(id)) {
      record.values[static_cast<size_t>(id)] = field->value;
    } else if (id == FieldId::kConcurrentTo) {
      record.repeats_concurrent_to = true;
    } else if (id <= FieldId::kType && record[id] != field->value) {
      return fmt::format("the record has two different values of {}", *name);
    }
  }
  return std::nullopt;
}

std::string DescribeBadField(const Record& record, FieldId id) {
  const std::string_view name = kFieldNames[static_cast<size_t>(id)];
  return record.Has(id) ? fmt::format("the record has the invalid {} {}", name, DescribeUnexpected(record[id]))
                        : fmt::format("the record has no {}", name);
}

std::optional<FieldId> FindBadField(const Record& record) {
  for (const FieldId id : {FieldId::kRecordId, FieldId::kType}) {
    if (!record.Has(id)) {
      return id;
    }
  }
  for (const FieldId id : {FieldId::kSegmentNumber, FieldId::kSegmentTotalLength}) {
    if (record.Has(id) && !ParseNumber(record[id])) {
      return id;
    }
  }
  return std::nullopt;
}

}  // namespace

bool StartsRecord(std::string_view text) {
  text = text.substr(0, kVersionLineBytes);
  if (!text.starts_with(kRecordMagic) || text.find('\n') == std::string_view::npos) {
    return false;
  }
  const std::string_view version = Trim(TakeLine(text).substr(kRecordMagic.size()));
  return (version.starts_with("1.") || version.starts_with("0.")) && ParseNumber(version.substr(2));
}

std::optional<HeaderProblem> ParseHeader(std::string_view header, Record& record) {
  TakeLine(header);
  record.field_lines = header;
  if (auto problem = CollectFields(header, record)) {
    return HeaderProblem{std::move(*problem)};
  }
  const auto length = ParseNumber(record[FieldId::kContentLength]);
  if (!length) {
    return HeaderProblem{DescribeBadField(record, FieldId::kContentLength)};
  }
  record.content_length = *length;
  const auto date = ParseDate(record[FieldId::kDate]);
  if (const auto bad = date ? FindBadField(record) : FieldId::kDate) {
    return HeaderProblem{DescribeBadField(record, *bad), true};
  }
  record.date_ms = *date;
  // The grammar of WARC 1.0 put angle brackets around these by mistake, and wget followed it.
  for (const FieldId id : {FieldId::kTargetUri, FieldId::kProfile}) {
    std::string_view& uri = record.values[static_cast<size_t>(id)];
    if (uri.starts_with('<') && uri.ends_with('>')) {
      uri = uri.substr(1, uri.size() - 2);
    }
  }
  return std::nullopt;
}

}  // namespace lakeferry::warc

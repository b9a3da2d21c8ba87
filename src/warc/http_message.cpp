#include "warc/http_message.hpp"

#include <algorithm>

#include "warc/fields.hpp"

namespace lakeferry::warc {
namespace {

constexpr std::string_view kHttpVersion = "HTTP/";

bool IsStatusLine(std::string_view line) {
  return EqualsIgnoringCase(line.substr(0, kHttpVersion.size()), kHttpVersion);
}

std::string_view LastWord(std::string_view line) {
  return line.substr(line.find_last_of(kBlanks) + 1);
}

// What a response or request holds depends on the scheme of its URI, unless its Content-Type tells.
bool MayHoldHttp(const Record& record) {
  const std::string_view content_type = record[FieldId::kContentType];
  const std::string_view uri = record[FieldId::kTargetUri];
  return IsOneOf(Trim(content_type.substr(0, content_type.find(';'))), {"application/http"}) ||
         (IsOneOf(record[FieldId::kType], {"response", "request", "revisit"}) &&
          (uri.empty() || IsOneOf(uri.substr(0, uri.find(':')), {"http", "https"})));
}

std::optional<int> ParseStatus(std::string_view line) {
  const std::string_view rest = Trim(line.substr(std::min(line.find_first_of(kBlanks), line.size())));
  const std::string_view code = rest.substr(0, rest.find_first_of(kBlanks));
  const auto number = code.size() == 3 ? ParseNumber(code) : std::nullopt;
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// Parameters, as in "gzip;q=1.0", never change how a coding is undone.
void AddCodings(std::string_view list, std::vector<std::string_view>& codings) {
  for (const std::string_view coding : Split(list, ',')) {
    codings.push_back(Trim(coding.substr(0, coding.find(';'))));
  }
}

void CollectFields(HttpMessage& message) {
  std::vector<std::string_view> transfer_codings;
  for (std::string_view lines = message.field_lines; const auto field = TakeField(lines);) {
    if (EqualsIgnoringCase(field->name, "Content-Type")) {
      message.content_type = field->value;  // As in browsers, the last one counts.
    } else if (EqualsIgnoringCase(field->name, "Content-Encoding")) {
      AddCodings(field->value, message.codings);
    } else if (EqualsIgnoringCase(field->name, "Transfer-Encoding")) {
      AddCodings(field->value, transfer_codings);
    }
  }
  message.codings.insert(message.codings.end(), transfer_codings.begin(), transfer_codings.end());
}

}  // namespace

std::optional<HttpMessage> ParseHttp(const Record& record) {
  if (!MayHoldHttp(record)) {
    return std::nullopt;
  }
  std::string_view rest = record.block;
  rest.remove_prefix(std::min(rest.find_first_not_of("\r\n"), rest.size()));
  while (true) {
    std::string_view header = rest.substr(0, kMaxHeaderBytes);
    const auto header_end = FindHeaderEnd(header);
    header = header.substr(0, header_end.value_or(header.size()));
    HttpMessage message{.body = rest.substr(header.size())};
    const std::string_view first_line = Trim(TakeLine(header));
    if (IsStatusLine(first_line)) {
      message.status = ParseStatus(first_line);
    } else if (IsOneOf(record[FieldId::kType], {"response"}) || !IsStatusLine(LastWord(first_line))) {
      return std::nullopt;
    }
    if (!header_end && !message.body.empty()) {
      return HttpMessage{.is_header_too_large = true};
    }
    if (message.status.value_or(0) / 100 != 1 || !IsStatusLine(message.body)) {
      message.field_lines = header;
      CollectFields(message);
      return message;
    }
    rest = message.body;
  }
}

}  // namespace lakeferry::warc

// The HTTP request or response in a record's block.
#pragma once

#include <vector>

#include "warc/record.hpp"

namespace lakeferry::warc {

struct HttpMessage {
  std::optional<int> status;  // Of a response.
  std::string_view field_lines;
  std::string_view content_type;          // Its data() is null if there is none.
  std::vector<std::string_view> codings;  // Content and transfer codings, in the order in which they were applied.
  std::string_view body;
  bool is_header_too_large = false;  // If so, nothing else is set.
};

// Nothing if the record holds no HTTP message. Interim 1xx responses are stepped over.
std::optional<HttpMessage> ParseHttp(const Record& record);

}  // namespace lakeferry::warc

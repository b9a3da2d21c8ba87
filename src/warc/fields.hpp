// The "Name: value" lines that WARC and HTTP headers share.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace lakeferry::warc {

inline constexpr size_t kMaxHeaderBytes = kMiB;
inline constexpr std::string_view kBlanks = " \t";

struct Field {
  std::string_view name;   // Empty if the line has no name.
  std::string_view value;  // Trimmed. A folded value still holds its line breaks.
};

// Removes the first line from `text` and returns it, without its LF or CRLF.
std::string_view TakeLine(std::string_view& text);

// Removes the first field from `text`, with the lines that continue it. Nothing at an empty line or at the end.
std::optional<Field> TakeField(std::string_view& text);

// The size of the header that starts `text`, with the empty line that ends it. `searched` bytes hold no such end.
std::optional<size_t> FindHeaderEnd(std::string_view text, size_t searched = 0);

// Replaces each line break, and the space around it, with one space.
std::string Unfold(std::string_view value);

using MergedFields = std::vector<std::pair<std::string, std::string>>;

// Every field once, in order of appearance, under its lower-case name, with repeated values joined as HTTP joins them.
MergedFields MergeFields(std::string_view lines, std::string (*text_of)(std::string_view value) = Unfold);

bool EqualsIgnoringCase(std::string_view left, std::string_view right);
bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices);  // In any case.

// Nothing unless all of `text` is digits, and the number fits.
std::optional<uint64_t> ParseNumber(std::string_view text, int base = 10);

}  // namespace lakeferry::warc

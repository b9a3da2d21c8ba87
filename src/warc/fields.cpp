#include "warc/fields.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>

namespace lakeferry::warc {
namespace {

char Lower(char character) {
  return character >= 'A' && character <= 'Z' ? static_cast<char>(character | 0x20) : character;
}

}  // namespace

std::string_view TakeLine(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  if (line.ends_with('\r')) {
    line.remove_suffix(1);
  }
  return line;
}

std::optional<Field> TakeField(std::string_view& text) {
  const std::string_view start = text;
  const std::string_view line = TakeLine(text);
  if (line.empty()) {
    return std::nullopt;
  }
  while (text.starts_with(' ') || text.starts_with('\t')) {
    TakeLine(text);
  }
  const size_t colon = line.find(':');
  if (colon == std::string_view::npos) {
    return Field{{}, line};
  }
  return Field{Trim(line.substr(0, colon)), Trim(start.substr(0, start.size() - text.size()).substr(colon + 1))};
}

std::optional<size_t> FindHeaderEnd(std::string_view text, size_t searched) {
  for (size_t end = text.find('\n', std::max<size_t>(searched, 2) - 2); end != std::string_view::npos;
       end = text.find('\n', end + 1)) {
    const std::string_view rest = text.substr(end + 1);
    if (rest.starts_with('\n')) {
      return end + 2;
    }
    if (rest.starts_with("\r\n")) {
      return end + 3;
    }
  }
  return std::nullopt;
}

std::string Unfold(std::string_view value) {
  std::string unfolded(Trim(TakeLine(value)));
  while (!value.empty()) {
    if (const std::string_view line = Trim(TakeLine(value)); !line.empty()) {
      unfolded.append(" ").append(line);
    }
  }
  return unfolded;
}

MergedFields MergeFields(std::string_view lines, std::string (*text_of)(std::string_view value)) {
  MergedFields merged;
  std::unordered_map<std::string, size_t> places;
  while (const auto field = TakeField(lines)) {
    // Names are ASCII. Any other line is noise, and two of them could turn into the same text.
    if (field->name.empty() || std::ranges::any_of(field->name, [](unsigned char byte) { return byte > '~'; })) {
      continue;
    }
    std::string name = LowerAscii(field->name);
    const auto [place, is_new] = places.emplace(name, merged.size());
    if (is_new) {
      merged.emplace_back(std::move(name), text_of(field->value));
    } else {
      // Cookies hold commas of their own.
      merged[place->second].second.append(name == "set-cookie" ? "\n" : ", ").append(text_of(field->value));
    }
  }
  return merged;
}

bool EqualsIgnoringCase(std::string_view left, std::string_view right) {
  return left.size() == right.size() && (left == right || std::ranges::equal(left, right, {}, Lower, Lower));
}

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](std::string_view choice) { return EqualsIgnoringCase(text, choice); });
}

std::optional<uint64_t> ParseNumber(std::string_view text, int base) {
  uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number, base);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace lakeferry::warc

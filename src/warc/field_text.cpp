#include "warc/field_text.hpp"

#include "base/text.hpp"
#include "store/remote/crypto.hpp"
#include "warc/fields.hpp"

namespace lakeferry::warc {
namespace {

std::optional<std::string> DecodeQ(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '=') {
      bytes += text[at] == '_' ? ' ' : text[at];
      continue;
    }
    const auto byte = at + 2 < text.size() ? ParseNumber(text.substr(at + 1, 2), 16) : std::nullopt;
    if (!byte) {
      return std::nullopt;
    }
    bytes += static_cast<char>(*byte);
    at += 2;
  }
  return bytes;
}

std::optional<std::string> DecodeWord(std::string_view word) {
  const auto parts = word.starts_with("=?") ? Split(word, '?') : std::vector<std::string_view>();
  if (parts.size() != 5 || parts.back() != "=" || !IsOneOf(parts[2], {"B", "Q"})) {
    return std::nullopt;
  }
  const std::string_view charset = parts[1].substr(0, parts[1].find('*'));  // A language may follow.
  auto bytes = IsOneOf(parts[2], {"B"}) ? store::DecodeBase64(parts[3]) : DecodeQ(parts[3]);
  if (bytes && IsOneOf(charset, {"ISO-8859-1"})) {
    return FromLatin1(*bytes);
  }
  return IsOneOf(charset, {"UTF-8", "US-ASCII"}) ? bytes : std::nullopt;
}

std::string_view Take(std::string_view& text, size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

}  // namespace

std::string FromLatin1(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte >= 0x80) {
      text += static_cast<char>(0xC0 | byte >> 6);
    }
    text += static_cast<char>(byte & (byte >= 0x80 ? 0xBF : 0x7F));
  }
  return text;
}

std::string DecodeWords(std::string_view value) {
  const std::string unfolded = Unfold(value);
  std::string_view rest = unfolded;
  std::string text;
  for (bool follows_encoded = false; !rest.empty();) {
    const std::string_view space = Take(rest, rest.find_first_not_of(kBlanks));
    const std::string_view word = Take(rest, rest.find_first_of(kBlanks));
    const std::optional<std::string> decoded = DecodeWord(word);
    text.append(decoded && follows_encoded ? "" : space).append(decoded ? *decoded : word);
    follows_encoded = decoded.has_value();
  }
  return text;
}

std::string Unquote(std::string_view value) {
  std::string content;
  size_t at = 1;
  for (; at < value.size() && value[at] != '"'; ++at) {
    at += value[at] == '\\' && at + 1 < value.size() ? 1 : 0;
    content += value[at];
  }
  return value.starts_with('"') && at + 1 == value.size() ? content : std::string(value);
}

}  // namespace lakeferry::warc

// The text that the bytes of a field's value stand for.
#pragma once

#include <string>
#include <string_view>

namespace lakeferry::warc {

std::string FromLatin1(std::string_view bytes);

inline bool MayHoldEncodedWords(std::string_view value) {
  return value.find("=?") != std::string_view::npos;
}

// Unfolds a value, decodes its words of the form "=?charset?B or Q?text?=" (RFC 2047), and joins adjacent ones.
// A word that is malformed, or in another charset than UTF-8, US-ASCII or ISO-8859-1, stays as it is.
std::string DecodeWords(std::string_view value);

// The content of a value that is one quoted string. Any other value stays as it is.
std::string Unquote(std::string_view value);

}  // namespace lakeferry::warc

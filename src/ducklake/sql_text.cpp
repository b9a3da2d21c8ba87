#include "ducklake/sql_text.hpp"

namespace lakeferry::ducklake {
namespace {

std::string Quote(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) {
    quoted.append(c == quote ? 2 : 1, c);
  }
  return quoted + quote;
}

}  // namespace

std::string QuoteIdentifier(std::string_view name) {
  return Quote(name, '"');
}

std::string QuoteLiteral(std::string_view text) {
  return Quote(text, '\'');
}

std::string EscapeGlob(std::string_view path) {
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return pattern;
}

std::string ReadParquet(std::string_view path) {
  return "read_parquet(" + QuoteLiteral(EscapeGlob(path)) + ", hive_partitioning := false)";
}

}  // namespace lakeferry::ducklake

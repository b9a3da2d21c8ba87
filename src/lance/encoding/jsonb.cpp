#include "lance/encoding/jsonb.hpp"

#include <nlohmann/json.hpp>

namespace lakeferry::lance {
namespace {

using Json = nlohmann::json;

enum Kind : uint32_t { kScalar = 2, kObject = 4, kArray = 8 };
enum EntryType : uint32_t { kNull, kString, kNumber, kFalse, kTrue, kContainer };
enum NumberTag : char { kSigned = 0x40, kUnsigned = 0x50, kFloat = 0x60 };

constexpr unsigned kSizeBits = 28;
constexpr size_t kMaxDepth = 1000;

void SetWord(std::string& out, size_t position, uint32_t type, size_t size) {
  StoreAt(&out[position], __builtin_bswap32(type << kSizeBits | static_cast<uint32_t>(size)));
}

template <typename Number>
EntryType WriteNumber(NumberTag tag, Number number, std::string& out) {
  out += static_cast<char>(tag);
  AppendValue(out, __builtin_bswap64(std::bit_cast<uint64_t>(number)));
  return kNumber;
}

bool WriteContainer(const Json& value, size_t depth, std::string& out);

// Adds the entry's bytes and fills in its word.
bool WriteEntry(const Json& value, size_t word, size_t depth, std::string& out) {
  const size_t start = out.size();
  EntryType type = kNull;
  if (value.is_structured()) {
    if (!WriteContainer(value, depth + 1, out)) {
      return false;
    }
    type = kContainer;
  } else if (value.is_string()) {
    out += value.get_ref<const std::string&>();
    type = kString;
  } else if (value.is_boolean()) {
    type = value.get<bool>() ? kTrue : kFalse;
  } else if (value.is_number_float()) {
    type = WriteNumber(kFloat, value.get<double>(), out);
  } else if (value.is_number()) {
    type = WriteNumber(value.is_number_unsigned() ? kUnsigned : kSigned, value.get<uint64_t>(), out);
  }
  SetWord(out, word, type, out.size() - start);
  return true;
}

bool WriteContainer(const Json& value, size_t depth, std::string& out) {
  const bool is_scalar = !value.is_structured();
  const size_t entries = is_scalar ? 1 : value.size() * (value.is_object() ? 2 : 1);
  size_t word = out.size();
  out.resize(word + (1 + entries) * sizeof(uint32_t));
  SetWord(out, word, is_scalar ? kScalar : value.is_object() ? kObject : kArray, is_scalar ? 0 : value.size());
  const auto write = [&](const Json& entry) { return WriteEntry(entry, word += sizeof(uint32_t), depth, out); };
  if (is_scalar) {
    return write(value);
  }
  for (auto member = value.begin(); value.is_object() && member != value.end(); ++member) {
    write(member.key());
  }
  return depth < kMaxDepth && std::all_of(value.begin(), value.end(), write);
}

size_t CountMembers(const Json& value) {
  size_t members = value.is_object() ? value.size() : 0;
  for (auto child = value.begin(); value.is_structured() && child != value.end(); ++child) {
    members += CountMembers(*child);
  }
  return members;
}

// The parser keeps only the last value of a repeated key, but each has left a colon outside the strings.
bool RepeatsKey(std::string_view json, const Json& value) {
  size_t colons = 0;
  bool in_string = false;
  for (size_t position = 0; position < json.size(); ++position) {
    in_string = in_string != (json[position] == '"');
    colons += !in_string && json[position] == ':' ? 1 : 0;
    position += json[position] == '\\' ? 1 : 0;
  }
  return colons != CountMembers(value);
}

}  // namespace

bool AppendJsonb(std::string_view json, Column& out) {
  const Json value = Json::parse(json, nullptr, false);
  std::string encoded;
  if (value.is_discarded() || !WriteContainer(value, 0, encoded) || encoded.size() >> kSizeBits != 0 ||
      RepeatsKey(json, value)) {
    return false;
  }
  out.AppendValue(encoded);
  return true;
}

}  // namespace lakeferry::lance

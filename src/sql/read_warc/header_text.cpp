#include "sql/read_warc/header_text.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "warc/field_text.hpp"

namespace lakeferry::sql::read_warc {
namespace {

using duckdb::FlatVector;
using duckdb::ListVector;

bool IsUtf8(std::string_view text) {
  return duckdb::Value::StringIsValid(text.data(), text.size());
}

}  // namespace

duckdb::string_t CopyText(std::string_view text, duckdb::Vector& target) {
  return IsUtf8(text) ? duckdb::StringVector::AddString(target, text.data(), text.size())
                      : duckdb::StringVector::AddString(target, warc::FromLatin1(text));
}

void WriteHeaderValue(std::string_view value, size_t row, duckdb::Vector& target) {
  auto& cell = compat::Cells<duckdb::string_t>(target)[row];
  if (value.data() == nullptr) {
    FlatVector::SetNull(target, row, true);
  } else if (value.find('\n') == std::string_view::npos && IsUtf8(value)) {
    cell = {value.data(), static_cast<uint32_t>(value.size())};
  } else {
    cell = CopyText(warc::Unfold(value), target);
  }
}

void WriteHeaderMap(const warc::MergedFields& fields, size_t row, duckdb::Vector& target) {
  size_t entry = ListVector::GetListSize(target);
  compat::Cells<duckdb::list_entry_t>(target)[row] = {entry, fields.size()};
  ListVector::Reserve(target, entry + fields.size());
  duckdb::Vector& names = duckdb::MapVector::GetKeys(target);
  duckdb::Vector& values = duckdb::MapVector::GetValues(target);
  for (const auto& [name, value] : fields) {
    compat::Cells<duckdb::string_t>(names)[entry] = CopyText(name, names);
    compat::Cells<duckdb::string_t>(values)[entry++] = CopyText(value, values);
  }
  ListVector::SetListSize(target, entry);
}

}  // namespace lakeferry::sql::read_warc

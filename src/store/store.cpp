#include "store/store.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/uuid.hpp"

namespace lakeferry::store {

void ObjectReader::CheckRange(uint64_t offset, size_t size, std::string_view location) const {
  if (offset > Size() || size > Size() - offset) {
    Fail(ErrorKind::kIo, "Cannot read '{}': it ends at byte {}, earlier than expected", location, Size());
  }
}

std::vector<std::string> Store::ListNames(std::string_view folder) {
  return NamesOf(List(folder, Depth::kChildren));
}

std::string Store::Read(std::string_view key) {
  const auto reader = Open(key);
  std::string content(reader->Size(), '\0');
  reader->ReadAt(0, content);
  return content;
}

void Store::Write(std::string_view key, std::string_view content) {
  const auto writer = Create(key);
  writer->Append(content);
  writer->Finish();
}

PutOutcome Store::Link(std::string_view key, std::string_view /*target*/) {
  Fail(ErrorKind::kNotSupported, "Cannot make '{}': this store has no symbolic links", Locate(key));
}

void Store::CreateLinks(std::span<const NewLink> links) {
  for (const NewLink& link : links) {
    Link(link.key, link.target);
  }
}

std::vector<std::string> NamesOf(std::span<const Entry> entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) {
    names.emplace_back(BaseName(entry.key));
  }
  return names;
}

std::string JoinKeys(std::string_view folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.empty() || name.empty() ? "" : "/", name);
}

std::string TemporaryName() {
  return fmt::format(".{}.tmp", Uuid::Random().ToString());
}

bool IsTemporaryName(std::string_view name) {
  return name.starts_with('.') && name.ends_with(".tmp") && name.size() == 1 + Uuid().ToString().size() + 4;
}

}  // namespace lakeferry::store

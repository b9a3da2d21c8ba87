#include "delta/side_files.hpp"

#include <charconv>
#include <cstring>
#include <limits>
#include <map>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "delta/log_listing.hpp"
#include "delta/row_set.hpp"

namespace lakeferry::delta {
namespace {

constexpr std::string_view kVectorPrefix = "deletion_vector_";
constexpr std::string_view kVectorSuffix = ".bin";
constexpr size_t kVersionBytes = 6;
constexpr std::string_view kVectorFormatVersion = "\x01";
// Offsets are 32-bit, and some readers fetch the whole file for each vector in it.
constexpr uint64_t kVectorFileBytes = 64 * kKiB;

std::string EncodeZ85(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  std::string text;
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(uint32_t)) {
    const uint32_t word = __builtin_bswap32(Load<uint32_t>(bytes.data() + offset));
    for (uint32_t place = 85 * 85 * 85 * 85; place > 0; place /= 85) {
      text += kDigits[word / place % 85];
    }
  }
  return text;
}

// The last bytes of its id hold the version that a file of vectors is written for.
Uuid NewVectorFileId(int64_t version) {
  Uuid id = Uuid::Random();
  std::memcpy(&id.bytes[id.bytes.size() - kVersionBytes], &version, kVersionBytes);
  return id;
}

int64_t VersionOfVectorFile(const Uuid& id) {
  int64_t version = 0;
  std::memcpy(&version, &id.bytes[id.bytes.size() - kVersionBytes], kVersionBytes);
  return version;
}

std::string VectorFileName(const Uuid& id) {
  return fmt::format("{}{}{}", kVectorPrefix, id.ToString(), kVectorSuffix);
}

std::optional<Uuid> IdOfVectorFile(const std::string& name) {
  if (!name.starts_with(kVectorPrefix)) {
    return std::nullopt;
  }
  std::string digits = name.substr(kVectorPrefix.size());
  std::erase(digits, '-');
  Uuid id;
  for (size_t index = 0; index < std::min(id.bytes.size(), digits.size() / 2); ++index) {
    uint8_t byte = 0;
    std::from_chars(&digits[2 * index], &digits[2 * index + 2], byte, 16);
    id.bytes[index] = static_cast<char>(byte);
  }
  return VectorFileName(id) == name ? std::optional(id) : std::nullopt;
}

// The version that a copy was written for.
int64_t VersionOfCopy(std::string_view key) {
  const std::string_view name = key.substr(kCopyFolder.size() + 1);
  int64_t version = std::numeric_limits<int64_t>::max();
  std::from_chars(name.data(), name.data() + name.size(), version);
  return version;
}

std::optional<int64_t> VersionOfSideFile(const std::string& key) {
  if (key.starts_with(fmt::format("{}/", kCopyFolder))) {
    return VersionOfCopy(key);
  }
  const auto id = IdOfVectorFile(key);
  return id ? std::optional(VersionOfVectorFile(*id)) : std::nullopt;
}

std::vector<store::UnfinishedUpload> ListUploads(store::Store& store) {
  std::vector<store::UnfinishedUpload> uploads;
  // Listing uploads is a right of its own, which many writers lack.
  IgnoringFailure([&] { uploads = store.ListUnfinishedUploads(); });
  std::erase_if(uploads, [](const store::UnfinishedUpload& upload) { return !VersionOfSideFile(upload.key); });
  return uploads;
}

}  // namespace

SideFiles::~SideFiles() {
  vector_file_.reset();
  if (keep_) {
    return;
  }
  IgnoringFailure([&] {
    for (const std::string& key : keys_) {
      store_.Delete(key);
    }
  });
}

DeletionVector SideFiles::AddDeletionVector(std::string_view payload, uint64_t cardinality) {
  const std::string frame = FrameDeletionVector(payload);
  const std::scoped_lock lock(mutex_);
  if (vector_file_size_ >= kVectorFileBytes) {
    FinishVectorFile();
  }
  if (!vector_file_) {
    vector_file_id_ = NewVectorFileId(version_);
    keys_.push_back(VectorFileName(vector_file_id_));
    vector_file_ = store_.Create(keys_.back());
    vector_file_->Append(kVectorFormatVersion);
  }
  const uint64_t offset = vector_file_->Append(frame);
  vector_file_size_ = offset + frame.size();
  return {"u", EncodeZ85(vector_file_id_.Bytes()), static_cast<int32_t>(offset), static_cast<int32_t>(payload.size()),
          static_cast<int64_t>(cardinality)};
}

std::string SideFiles::NewCopyKey() {
  const std::scoped_lock lock(mutex_);
  return keys_.emplace_back(fmt::format("{}/{}-{}.rows", kCopyFolder, version_, Uuid::Random().ToString()));
}

void SideFiles::Finish() {
  const std::scoped_lock lock(mutex_);
  FinishVectorFile();
}

void SideFiles::FinishVectorFile() {
  if (vector_file_) {
    vector_file_->Finish();
    vector_file_.reset();
    vector_file_size_ = 0;
  }
}

std::set<std::string> ListCopies(store::Store& store) {
  std::set<std::string> keys;
  for (store::Entry& entry : store.List(kCopyFolder, store::Depth::kRecursive)) {
    keys.insert(std::move(entry.key));
  }
  return keys;
}

void DeleteUnusedCopies(store::Store& store, const std::vector<AddFile>& files, int64_t version) {
  std::set<std::string> unused = ListCopies(store);
  if (unused.empty()) {
    return;
  }
  for (const AddFile& file : files) {
    unused.erase(std::string(file.path));
  }
  for (const std::string& key : unused) {
    if (VersionOfCopy(key) <= version) {
      store.Delete(key);
    }
  }
}

void DeleteUncommittedVectors(store::Store& store, int64_t first, int64_t last) {
  std::map<int64_t, std::vector<Uuid>> by_version;
  for (const std::string& name : store.ListNames("")) {
    if (const auto id = IdOfVectorFile(name)) {
      by_version[VersionOfVectorFile(*id)].push_back(*id);
    }
  }
  for (auto entry = by_version.lower_bound(first); entry != by_version.upper_bound(last); ++entry) {
    const std::string commit = store.Read(CommitKey(entry->first));
    for (const Uuid& id : entry->second) {
      // No character of Z85 is escaped in our JSON.
      if (commit.find(EncodeZ85(id.Bytes())) == std::string::npos) {
        store.Delete(VectorFileName(id));
      }
    }
  }
}

void AbortUploads(store::Store& store, int64_t last) {
  for (const store::UnfinishedUpload& upload : ListUploads(store)) {
    if (VersionOfSideFile(upload.key) <= last) {
      store.AbortUpload(upload);
    }
  }
}

SideFileListing SideFileListing::Of(store::Store& store) {
  SideFileListing listing{ListCopies(store), ListUploads(store)};
  for (std::string& name : store.ListNames("")) {
    if (IdOfVectorFile(name)) {
      listing.keys.insert(std::move(name));
    }
  }
  return listing;
}

void SideFileListing::Delete(store::Store& store) const {
  for (const store::UnfinishedUpload& upload : uploads) {
    store.AbortUpload(upload);
  }
  for (const std::string& key : keys) {
    store.Delete(key);
  }
  store.DeleteFolderIfEmpty(kCopyFolder);
}

}  // namespace lakeferry::delta

#include "store/remote/remote_store.hpp"

#include <algorithm>

#include "store/remote/multipart_writer.hpp"

namespace lakeferry::store {
namespace {

// Sending a larger object again could take longer than the two requests that it saves.
constexpr size_t kLargestSample = 2 * kMiB;

// Asking for the size costs a round trip, in which this much arrives too. Small objects then need no second request.
constexpr size_t kBytesReadOnOpen = 256 * kKiB;

class RemoteReader final : public ObjectReader {
 public:
  RemoteReader(std::shared_ptr<Bucket> bucket, std::string path)
      : bucket_(std::move(bucket)), path_(std::move(path)), start_(bucket_->GetStart(path_, kBytesReadOnOpen)) {}

  uint64_t Size() const override { return start_.object_size; }

  void ReadAt(uint64_t offset, std::span<char> target) override {
    CheckRange(offset, target.size(), bucket_->Locate(path_));
    const size_t known = offset < start_.bytes.size() ? start_.bytes.copy(target.data(), target.size(), offset) : 0;
    if (known < target.size()) {
      bucket_->GetRange(path_, start_.version, {offset + known, target.subspan(known)});
    }
  }

 private:
  const std::shared_ptr<Bucket> bucket_;
  const std::string path_;
  const ObjectStart start_;
};

}  // namespace

RemoteStore::RemoteStore(std::shared_ptr<Bucket> bucket, std::string folder)
    : bucket_(std::move(bucket)), folder_(std::move(folder)) {}

std::string RemoteStore::Locate(std::string_view key) const {
  std::string url = bucket_->Locate(JoinKeys(folder_, key));
  if (url.ends_with('/')) {
    url.pop_back();
  }
  return url;
}

std::optional<Entry> RemoteStore::Stat(std::string_view key) {
  try {
    if (const std::string path = PathOf(key); !path.empty()) {
      Entry entry = bucket_->Head(path);
      entry.key = key;
      return entry;
    }
  } catch (const Error& error) {
    // The answer to HEAD has no body to tell why it was refused. That to the listing has.
    if (error.Kind() == ErrorKind::kPermission) {
      HasFolder(key);
    }
    if (error.Kind() != ErrorKind::kNotFound) {
      throw;
    }
  }
  return HasFolder(key) ? std::optional(Entry{.key = std::string(key), .is_folder = true}) : std::nullopt;
}

std::vector<Entry> RemoteStore::List(std::string_view folder, Depth depth) {
  std::vector<Entry> entries;
  ListQuery query{.prefix = PrefixOf(folder), .depth = depth};
  do {
    ListPage page = bucket_->List(query);
    AddEntries(page, query, entries);
    if (!page.next.empty() && page.next == query.page) {
      Fail(ErrorKind::kIo, "Cannot list '{}': the server keeps sending the same page", Locate(folder));
    }
    query.page = std::move(page.next);
  } while (!query.page.empty());
  return entries;
}

std::vector<std::string> RemoteStore::ListFirstNames(std::string_view folder, size_t count) {
  // One more, for the folder's own marker.
  const ListQuery query{.prefix = PrefixOf(folder), .most_entries = count + 1};
  ListPage page = bucket_->List(query);
  std::vector<Entry> entries;
  AddEntries(page, query, entries);
  std::vector<std::string> names = NamesOf(entries);
  if (page.next.empty()) {
    return names;
  }
  // A page may be short, and not every server lists in order.
  if (names.size() < count || !std::ranges::is_sorted(names)) {
    return ListNames(folder);
  }
  names.resize(count);
  return names;
}

std::unique_ptr<ObjectReader> RemoteStore::Open(std::string_view key) {
  return std::make_unique<RemoteReader>(bucket_, PathOf(key));
}

std::string RemoteStore::Read(std::string_view key) {
  return bucket_->Get(PathOf(key));
}

std::unique_ptr<ObjectWriter> RemoteStore::Create(std::string_view key) {
  const std::string path = PathOf(key);
  const auto keep_sample = [this, path](std::string_view content) {
    if (content.size() <= kLargestSample) {
      const std::scoped_lock lock(mutex_);
      sample_ = {path, std::string(content)};
    }
  };
  // A large object is no sample, but its upload hides the round trips of the longer test.
  return std::make_unique<MultipartWriter>(*bucket_, path, keep_sample, [this] { PutsAreConditional(); });
}

PutOutcome RemoteStore::PutIfAbsent(std::string_view key, std::string_view content) {
  return bucket_->PutIfAbsent(PathOf(key), content, PutsAreConditional());
}

bool RemoteStore::PutsAreConditional() {
  return bucket_->PutsAreConditional([&] { return TestConditionalPut(); });
}

void RemoteStore::Replace(std::string_view key, std::string_view content) {
  ForgetSample(PathOf(key));
  bucket_->Put(PathOf(key), content);
}

void RemoteStore::Delete(std::string_view key) {
  ForgetSample(PathOf(key));
  bucket_->Delete(PathOf(key));
}

std::vector<UnfinishedUpload> RemoteStore::ListUnfinishedUploads() {
  const std::string root = PrefixOf("");
  std::vector<UnfinishedUpload> uploads = bucket_->ListUploads();
  std::erase_if(uploads, [&](const UnfinishedUpload& upload) { return !upload.key.starts_with(root); });
  for (UnfinishedUpload& upload : uploads) {
    upload.key.erase(0, root.size());
  }
  return uploads;
}

void RemoteStore::AbortUpload(const UnfinishedUpload& upload) {
  bucket_->AbortUpload(PathOf(upload.key), upload.id);
}

std::string RemoteStore::PathOf(std::string_view key) const {
  std::string path = JoinKeys(folder_, key);
  // Some clients and servers resolve these and others do not, so they could lead out of an allowed folder.
  if (const std::string framed = '/' + path + '/';
      framed.find("/../") != std::string::npos || framed.find("/./") != std::string::npos) {
    Fail(ErrorKind::kInvalidInput, "Cannot use '{}': write the URL without '.' and '..'", Locate(key));
  }
  return path;
}

std::string RemoteStore::PrefixOf(std::string_view folder) const {
  const std::string path = PathOf(folder);
  return path.empty() ? path : path + '/';
}

void RemoteStore::AddEntries(ListPage& page, const ListQuery& query, std::vector<Entry>& entries) const {
  const size_t root = PrefixOf("").size();
  for (Entry& entry : page.entries) {
    if (entry.key.ends_with('/')) {
      entry.key.pop_back();
      entry.is_folder = true;
    }
    // Consoles and Hadoop mark a folder with an empty object, which is then listed inside that folder.
    if (entry.key.starts_with(query.prefix) && (query.depth == Depth::kChildren || !entry.is_folder)) {
      entry.key.erase(0, root);
      entries.push_back(std::move(entry));
    }
  }
}

bool RemoteStore::HasFolder(std::string_view folder) {
  const ListPage page = bucket_->List({.prefix = PrefixOf(folder), .most_entries = 1});
  // A page may be empty and still have a successor.
  return !page.entries.empty() || (!page.next.empty() && !List(folder, Depth::kChildren).empty());
}

bool RemoteStore::TestConditionalPut() {
  const std::scoped_lock lock(mutex_);
  if (sample_) {
    return bucket_->RefusesToOverwrite(sample_->path, sample_->content);
  }
  const std::string path = PathOf(TemporaryName());
  const auto remove = [&] { IgnoringFailure([&] { bucket_->Delete(path); }); };
  try {
    bucket_->Put(path, "");
    const bool refused = bucket_->RefusesToOverwrite(path, "");
    remove();
    return refused;
  } catch (...) {
    remove();
    throw;
  }
}

void RemoteStore::ForgetSample(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (sample_ && sample_->path == path) {
    sample_.reset();
  }
}

}  // namespace lakeferry::store

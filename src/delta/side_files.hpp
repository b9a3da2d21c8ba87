// The files that an export adds to a table besides its log: deletion vectors, and copies of rows.
#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/uuid.hpp"
#include "delta/actions.hpp"
#include "store/store.hpp"

namespace lakeferry::delta {

// The leading '_' hides it from Delta's VACUUM, and its files lack the suffix that DuckLake's cleanup looks for.
inline constexpr std::string_view kCopyFolder = "_lakeferry";

// The side files of one version. They are deleted with this object unless it is told to keep them. Thread-safe.
class SideFiles {
 public:
  SideFiles(store::Store& store, int64_t version) : store_(store), version_(version) {}
  SideFiles(const SideFiles&) = delete;
  SideFiles& operator=(const SideFiles&) = delete;
  ~SideFiles();

  // `payload` comes from RowSet::Serialize.
  DeletionVector AddDeletionVector(std::string_view payload, uint64_t cardinality);

  // A key for a Parquet file that the caller writes.
  std::string NewCopyKey();

  // Call before the commit.
  void Finish();

  void Keep(bool keep) { keep_ = keep; }

 private:
  void FinishVectorFile();

  store::Store& store_;
  const int64_t version_;
  std::mutex mutex_;
  std::vector<std::string> keys_;
  std::unique_ptr<store::ObjectWriter> vector_file_;
  Uuid vector_file_id_;
  uint64_t vector_file_size_ = 0;
  bool keep_ = false;
};

std::set<std::string> ListCopies(store::Store& store);

// Deletes the copies that `files`, the content of `version`, lacks. Spares those of exports that may yet commit.
void DeleteUnusedCopies(store::Store& store, const std::vector<AddFile>& files, int64_t version);

// Deletes the files of vectors that were written for one of these versions, but that its commit does not name. No
// commit can come to name them, provided that none is ever replaced.
void DeleteUncommittedVectors(store::Store& store, int64_t first, int64_t last);

// Aborts the unfinished uploads of side files for versions up to `last`, if the credentials may list them.
void AbortUploads(store::Store& store, int64_t last);

// The side files that a table's folder held at one moment. Their names are never used again.
struct SideFileListing {
  static SideFileListing Of(store::Store& store);

  void Delete(store::Store& store) const;

  std::set<std::string> keys;
  std::vector<store::UnfinishedUpload> uploads;
};

}  // namespace lakeferry::delta

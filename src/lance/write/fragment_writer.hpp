// Turns the rows of one fragment into tasks that encode and write its data file, and feed the indexes.
//
// The rows of each page form a strand, so a page takes rows in order while all pages, also those of one column, are
// encoded side by side. Whichever task ends last writes the footer.
#pragma once

#include <atomic>

#include "base/work_queue.hpp"
#include "lance/file/file_writer.hpp"
#include "lance/index/index_set.hpp"

namespace lakeferry::lance {

// Lance reads this many rows at a time, and copies those that lie in two pages. So cuts prefer its multiples.
inline constexpr size_t kReadBatchRows = 8192;

// One thread at a time calls Add and Close. The writer outlives the queue's tasks.
class FragmentWriter {
 public:
  // Gets what the rows added to the file's size. Runs on the thread that encoded the last of them.
  using EncodedCallback = std::function<void(int64_t bytes)>;

  FragmentWriter(const FileLayout& layout, NewFiles& files, const IndexSet& indexes, WorkQueue& queue,
                 uint32_t provisional_number, uint64_t rows_before, uint64_t target_bytes);

  void Add(const std::shared_ptr<const RowBlock>& block, Range rows, EncodedCallback on_encoded);
  void Close();

  // The size is known once the queue has drained.
  const Fragment& Result() const { return result_; }

 private:
  struct Piece;

  struct OpenPage {
    std::shared_ptr<WorkQueue::Strand> strand;
    std::shared_ptr<ColumnEncoder> encoder;
    size_t raw_bytes = 0;
  };

  struct SizedStream {
    size_t bytes;
    size_t stream;
  };

  std::vector<SizedStream> StreamsBySize(const RowBlock& block, Range rows) const;
  size_t CountParts(const FileLayout::Stream& stream, size_t bytes, size_t rows) const;
  void AddToPage(size_t stream, const std::shared_ptr<Piece>& piece, Range rows);
  void ClosePage(OpenPage& page);
  FileWriter& File();
  void FinishIfLast();

  const FileLayout& layout_;
  NewFiles& files_;
  const IndexSet& indexes_;
  WorkQueue& queue_;
  const uint64_t rows_before_;
  const size_t max_gathered_bytes_;
  Fragment result_;
  std::vector<OpenPage> open_pages_;
  std::atomic<size_t> unfinished_ = 1;  // Pages, and the fragment until it is closed.
  std::mutex mutex_;
  std::unique_ptr<FileWriter> file_;
  BlobFiles blobs_;
};

}  // namespace lakeferry::lance

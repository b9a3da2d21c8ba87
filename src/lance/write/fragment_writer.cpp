#include "lance/write/fragment_writer.hpp"

#include <fmt/format.h>

#include "base/uuid.hpp"

namespace lakeferry::lance {
namespace {

// As Lance names them. Object stores partition by prefix, and binary digits let them split it evenly.
std::string NewDataFileName() {
  const auto bytes = std::bit_cast<std::array<uint8_t, 16>>(Uuid::Random().bytes);
  return fmt::format("{:08b}{:02x}.lance", fmt::join(bytes.begin(), bytes.begin() + 3, ""),
                     fmt::join(bytes.begin() + 3, bytes.end(), ""));
}

}  // namespace

struct FragmentWriter::Piece {
  void Encode(ColumnEncoder& encoder, size_t table_column, Range part) {
    const size_t before = encoder.EncodedBytes();
    encoder.Add(block->columns[table_column], part);
    encoded_bytes += static_cast<int64_t>(encoder.EncodedBytes() - before);
    EndTask();
  }

  void EndTask() {
    if (--unfinished_tasks == 0) {
      block.reset();
      on_encoded(encoded_bytes);
    }
  }

  std::shared_ptr<const RowBlock> block;
  Range rows;
  EncodedCallback on_encoded;
  std::atomic<size_t> unfinished_tasks;
  std::atomic<int64_t> encoded_bytes;
};

FragmentWriter::FragmentWriter(const FileLayout& layout, NewFiles& files, const IndexSet& indexes, WorkQueue& queue,
                               uint32_t provisional_number, uint64_t rows_before, uint64_t target_bytes)
    : layout_(layout),
      files_(files),
      indexes_(indexes),
      queue_(queue),
      rows_before_(rows_before),
      // Gathered rows count at their raw size, so they are kept to a small part of the file.
      max_gathered_bytes_(std::min(target_bytes / 4 / layout.Streams().size(), kPageInputBytes / 2)),
      result_{.file_name = NewDataFileName(), .provisional_number = provisional_number},
      open_pages_(layout.Streams().size()),
      blobs_(files, "data/" + result_.file_name.substr(0, result_.file_name.rfind('.')),
             [this](std::string_view bytes) { return File().WriteBlob(bytes); }) {}

void FragmentWriter::Add(const std::shared_ptr<const RowBlock>& block, Range rows, EncodedCallback on_encoded) {
  const std::shared_ptr<Piece> piece(
      new Piece{block, rows, std::move(on_encoded), open_pages_.size() + indexes_.Count(), 0});
  for (size_t index = 0; index < indexes_.Count(); ++index) {
    queue_.Post([this, piece, index, first_address = RowAddress(result_.provisional_number, result_.rows)] {
      indexes_.Add(index, *piece->block, piece->rows, first_address);
      piece->EndTask();
    });
  }
  for (const auto& [bytes, stream] : StreamsBySize(*block, rows)) {
    const size_t parts = CountParts(layout_.Streams()[stream], bytes, rows.size());
    piece->unfinished_tasks += parts - 1;
    for (size_t part = 0; part < parts; ++part) {
      AddToPage(stream, piece,
                {rows.begin + rows.size() * part / parts, rows.begin + rows.size() * (part + 1) / parts});
    }
  }
  result_.rows += rows.size();
}

// The largest start first, so that the threads end together.
std::vector<FragmentWriter::SizedStream> FragmentWriter::StreamsBySize(const RowBlock& block, Range rows) const {
  std::vector<SizedStream> streams;
  for (const auto& [table_column, format] : layout_.Streams()) {
    streams.push_back({format->RawBytes(block.columns[table_column], rows), streams.size()});
  }
  std::ranges::stable_sort(streams, std::greater(), &SizedStream::bytes);
  return streams;
}

// Rows so large that a block cannot hold a reader's batch are shared out among threads. Blobs need no encoding.
size_t FragmentWriter::CountParts(const FileLayout::Stream& stream, size_t bytes, size_t rows) const {
  if (rows >= kReadBatchRows || layout_.TableSchema()[stream.table_column].IsBlob()) {
    return 1;
  }
  return std::clamp<size_t>(bytes / kPageInputBytes, 1, rows);
}

void FragmentWriter::AddToPage(size_t stream, const std::shared_ptr<Piece>& piece, Range rows) {
  const size_t table_column = layout_.Streams()[stream].table_column;
  const ColumnFormat& format = *layout_.Streams()[stream].format;
  OpenPage& page = open_pages_[stream];
  if (!page.encoder) {
    page.strand = WorkQueue::NewStrand();
    page.encoder = format.MakeEncoder(
        result_.rows + (rows.begin - piece->rows.begin),
        {[this](const Page& done) { File().WritePage(done); }, &blobs_, rows_before_, max_gathered_bytes_});
    ++unfinished_;
  }
  page.raw_bytes += format.RawBytes(piece->block->columns[table_column], rows);
  queue_.Post(page.strand,
              [piece, encoder = page.encoder, table_column, rows] { piece->Encode(*encoder, table_column, rows); });
  if (page.raw_bytes >= kPageInputBytes) {
    ClosePage(page);
  }
}

void FragmentWriter::ClosePage(OpenPage& page) {
  queue_.Post(page.strand, [this, encoder = page.encoder] {
    encoder->Flush();
    FinishIfLast();
  });
  page = {};
}

void FragmentWriter::Close() {
  for (OpenPage& page : std::exchange(open_pages_, {})) {
    if (page.encoder) {
      ClosePage(page);
    }
  }
  queue_.Post([this] { FinishIfLast(); });
}

// Opened with the first page, so that many small fragments in the queue do not hold a file each.
FileWriter& FragmentWriter::File() {
  const std::scoped_lock lock(mutex_);
  if (!file_) {
    file_ = std::make_unique<FileWriter>(layout_, files_.Create("data/" + result_.file_name));
  }
  return *file_;
}

void FragmentWriter::FinishIfLast() {
  if (--unfinished_ == 0) {
    blobs_.Finish();
    result_.file_bytes = File().Finish(result_.rows);
    file_.reset();
  }
}

}  // namespace lakeferry::lance

// An encoded page, and the interface of the encoders that make pages.
#pragma once

#include <functional>
#include <memory>

#include "base/column.hpp"
#include "base/runtime.hpp"
#include "lance/encoding/byte_chain.hpp"
#include "lance/proto.hpp"

namespace lakeferry::lance {

// Without an owner, its buffers are valid only during the call that receives it.
struct Page {
  void AddBuffer(std::string_view bytes) { buffers.push_back({bytes}); }
  void AddBuffer(const ByteChain& chain) { buffers.push_back(chain.Parts()); }

  size_t Bytes() const {
    size_t bytes = 0;
    for (const auto& parts : buffers) {
      for (const std::string_view part : parts) {
        bytes += part.size();
      }
    }
    return bytes;
  }

  size_t column = 0;       // In the file.
  uint64_t first_row = 0;  // Of the table, within the file.
  uint64_t length = 0;
  Proto encoding;  // An Any.
  std::vector<std::vector<std::string_view>> buffers;
  std::shared_ptr<const void> owner;
};

class BlobFiles;

// The file that an encoder writes to.
struct PageSink {
  void operator()(const Page& page) const { write(page); }

  std::function<void(const Page&)> write;

  // Only data files have these.
  BlobFiles* blobs = nullptr;
  uint64_t rows_before_file = 0;
  size_t max_gathered_bytes = 0;  // What an encoder may hold back unencoded, to plan from more rows.
};

// Turns consecutive rows of one column into pages. Not thread-safe.
class ColumnEncoder {
 public:
  virtual ~ColumnEncoder() = default;

  // `column` is the top-level column. Keeps no reference to it.
  virtual void Add(const Column& column, Range rows) = 0;

  // Emits the rows still held.
  virtual void Flush() = 0;

  // The size of everything added so far, emitted or not.
  virtual size_t EncodedBytes() const = 0;
};

// A part of a table that is encoded independently of all others. Safe from any thread; outlives its encoders.
class ColumnFormat {
 public:
  virtual ~ColumnFormat() = default;

  virtual bool TakesKeyedColumns() const { return false; }

  // The size of this part in `rows` of the top-level column, before any compression.
  virtual size_t RawBytes(const Column& column, Range rows) const = 0;

  // `first_row` is the position in the file of the first row that the encoder will get.
  virtual std::unique_ptr<ColumnEncoder> MakeEncoder(uint64_t first_row, PageSink sink) const = 0;
};

// What the encoders of one write share.
struct EncodingContext {
  EncodingContext(Runtime& runtime, size_t max_page_bytes)
      : runtime(runtime),
        max_page_bytes(max_page_bytes),
        slabs(std::bit_floor(std::clamp(max_page_bytes / 8, 4 * kKiB, 128 * kKiB))) {}

  Runtime& runtime;
  const size_t max_page_bytes;
  SlabPool slabs;
};

}  // namespace lakeferry::lance

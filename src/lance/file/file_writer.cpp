#include "lance/file/file_writer.hpp"

namespace lakeferry::lance {
namespace {

constexpr size_t kBufferAlignment = 64;
constexpr char kPadding[kBufferAlignment] = {};

enum PageMessage : uint32_t { kBufferOffsets = 1, kBufferSizes = 2, kLength = 3, kEncoding = 4, kFirstRow = 5 };

// The Encoding message that holds its description itself.
Proto Direct(const Proto& any) {
  return Proto().Message(2, Proto().Message(1, any));
}

// The footer of 2.0 still carries that version's number from before its release.
std::pair<uint16_t, uint16_t> FooterVersion(FileVersion version) {
  if (version == FileVersion::kV20) {
    return {0, 3};
  }
  return {2, static_cast<uint16_t>(version)};
}

}  // namespace

FileWriter::FileWriter(const FileLayout& layout, std::unique_ptr<store::ObjectWriter> object)
    : layout_(layout), object_(std::move(object)), columns_(layout.FieldIds().size()) {}

FileWriter::Extents FileWriter::WriteAligned(const std::vector<std::vector<std::string_view>>& buffers) {
  Extents extents;
  std::vector<std::string_view> parts;
  uint64_t total = 0;
  for (const auto& buffer : buffers) {
    uint64_t size = 0;
    for (const std::string_view part : buffer) {
      parts.push_back(part);
      size += part.size();
    }
    parts.emplace_back(kPadding, RoundUp(size, kBufferAlignment) - size);
    extents.offsets.push_back(total);
    extents.sizes.push_back(size);
    total += RoundUp(size, kBufferAlignment);
  }
  const uint64_t start = total > 0 ? object_->Append(parts) : 0;
  for (uint64_t& offset : extents.offsets) {
    offset += start;
  }
  const std::scoped_lock lock(mutex_);
  size_ += total;
  return extents;
}

// The kernel lets one thread at a time write to a file. So a second one leaves its page to the first and encodes on.
void FileWriter::WritePage(const Page& page) {
  std::unique_lock lock(mutex_);
  if (writing_threads_ > 0 && page.owner && left_bytes_ < layout_.MaxUnfinishedBytes() / 8) {
    left_bytes_ += left_pages_.emplace_back(page).Bytes();
    return;
  }
  ++writing_threads_;
  lock.unlock();
  WriteNow(page);
  lock.lock();
  while (writing_threads_ == 1 && !left_pages_.empty()) {
    const Page left = std::move(left_pages_.front());
    left_pages_.pop_front();
    left_bytes_ -= left.Bytes();
    lock.unlock();
    WriteNow(left);
    lock.lock();
  }
  --writing_threads_;
}

void FileWriter::WriteNow(const Page& page) {
  PageEntry entry{page.first_row, page.length, WriteAligned(page.buffers), page.encoding};
  const std::scoped_lock lock(mutex_);
  columns_[page.column].push_back(std::move(entry));
}

size_t FileWriter::AddGlobalBuffer(std::string_view bytes) {
  Extents extents = WriteAligned({{bytes}});
  const std::scoped_lock lock(mutex_);
  global_buffers_.push_back(std::move(extents));
  return global_buffers_.size();
}

// Equal neighbours without buffers become one page. In 2.0 a struct must not have more than one.
Proto FileWriter::DescribeColumn(std::vector<PageEntry>& pages) {
  std::ranges::sort(pages, {}, &PageEntry::first_row);
  const Proto plain_values = AnyOf("/lance.encodings.ColumnEncoding", Proto().Message(1, {}));
  Proto column = Proto().Message(1, Direct(plain_values));
  for (auto next = pages.begin(); next != pages.end();) {
    PageEntry& page = *next++;
    for (; next != pages.end() && page.buffers.sizes.empty() && next->encoding.Wire() == page.encoding.Wire(); ++next) {
      page.length += next->length;
    }
    Proto entry = Proto().Packed(kBufferOffsets, page.buffers.offsets).Packed(kBufferSizes, page.buffers.sizes);
    column.Message(
        2, entry.Int(kLength, page.length).Message(kEncoding, Direct(page.encoding)).Int(kFirstRow, page.first_row));
  }
  return column;
}

uint64_t FileWriter::Finish(uint64_t rows, const Metadata& schema_metadata) {
  Proto schema;
  SerializeSchema(layout_.FileSchema(), 1, schema);
  SerializeMetadata(schema_metadata, 5, schema);
  std::string tail = Proto().Message(1, schema).Int(2, rows).Wire();
  global_buffers_.insert(global_buffers_.begin(), Extents{{size_}, {tail.size()}});
  const auto position = [&]() -> uint64_t { return size_ + tail.size(); };

  const uint64_t columns_start = position();
  std::string column_table;
  for (auto& pages : columns_) {
    const Proto column = DescribeColumn(pages);
    AppendValue(column_table, position());
    AppendValue<uint64_t>(column_table, column.Wire().size());
    tail += column.Wire();
  }
  const uint64_t column_table_start = position();
  tail += column_table;
  const uint64_t global_table_start = position();
  for (const Extents& buffer : global_buffers_) {
    AppendValue(tail, buffer.offsets.front());
    AppendValue(tail, buffer.sizes.front());
  }

  for (const uint64_t start : {columns_start, column_table_start, global_table_start}) {
    AppendValue(tail, start);
  }
  AppendValue<uint32_t>(tail, global_buffers_.size());
  AppendValue<uint32_t>(tail, columns_.size());
  const auto [major, minor] = FooterVersion(layout_.Version());
  AppendValue(tail, major);
  AppendValue(tail, minor);
  object_->Append(tail + "LANC");
  return object_->Finish();
}

}  // namespace lakeferry::lance

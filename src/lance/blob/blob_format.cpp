// The descriptors form a full-zip page. Buffer 0 has, for each row:
//
//   u8 1 for NULL, or else
//   u8 0, u32 size of the rest, u8 kind, u64 position, u64 size, u32 file id, u32 size of the URI, the URI
//
// The first byte is left out where the field is not nullable. Buffer 1 holds rows + 1 offsets into buffer 0.
#include "lance/blob/blob_format.hpp"

#include "base/error.hpp"
#include "lance/encoding/messages.hpp"

namespace lakeferry::lance {
namespace {

constexpr uint32_t kDescriptorBytes = 25;
constexpr size_t kRowBytes = 1 + sizeof(uint32_t) + kDescriptorBytes + sizeof(uint32_t);

// So many descriptors stay in the cache between being filled and being written.
constexpr size_t kRowsPerStep = 4096;

// Returns the end.
char* WriteDescriptor(const BlobDescriptor& blob, char* out) {
  const auto put = [&](auto value) {
    StoreAt(out, value);
    out += sizeof(value);
  };
  const uint32_t uri_bytes = blob.uri.size();
  put(kDescriptorBytes + uri_bytes);
  put(blob.kind);
  put(blob.position);
  put(blob.size);
  put(blob.file_id);
  put(uri_bytes);
  return std::ranges::copy(blob.uri, out).out;
}

bool IsInline(uint64_t size, const BlobLimits& limits) {
  return size <= std::min(limits.inline_bytes, limits.packed_bytes);
}

class BlobsInColumn final : public BlobSource {
 public:
  // Neighbours that stay inline are written in one call.
  void Store(const Column& column, Range rows, uint64_t /*first_row*/, const BlobLimits& limits, BlobFiles& files,
             std::span<BlobDescriptor> descriptors) const override {
    const Values blobs = column.ValuesOf(rows);
    for (size_t first = 0, end = 0; first < blobs.count; first = end + 1) {
      for (end = first; end < blobs.count && IsInline(blobs[end].size(), limits);) {
        ++end;
      }
      const uint64_t position = files.AddInline(blobs.Slice(first, end - first).Bytes()).position;
      for (size_t row = first; row < end; ++row) {
        descriptors[row].position = position + blobs.StartOf(row) - blobs.StartOf(first);
        descriptors[row].size = blobs[row].size();
      }
      if (end < blobs.count) {
        descriptors[end] = StoreBlob(blobs[end], limits, files);
      }
    }
  }
};

Proto DescribePage(size_t rows, bool is_nullable) {
  enum : uint32_t { kValue = 1, kBitsPerValue, kBitsPerLength, kVariablePackedStruct = 13 };
  enum Layer : uint8_t { kAllValid = 1, kNullable = 3 };
  Proto parts;
  for (const size_t bits : {8, 64, 64, 32}) {
    parts.Message(1, Proto().Message(kValue, message::Flat(bits)).Int(kBitsPerValue, bits));
  }
  parts.Message(1, Proto().Message(kValue, message::Variable(sizeof(uint32_t))).Int(kBitsPerLength, 32));
  Proto layout = Proto().Int(message::kDefinitionBits, is_nullable ? 1 : 0).Int(message::kOffsetBits, 32);
  layout.Int(message::kEntries, rows).Int(message::kSlots, rows);
  layout.Message(message::kValues, Proto().Message(kVariablePackedStruct, parts));
  layout.Packed(message::kLayers, std::array{is_nullable ? kNullable : kAllValid});
  return message::PageLayout(message::Layout::kFullZip, layout);
}

class BlobFormat final : public ColumnFormat {
 public:
  BlobFormat(const Field& field, std::shared_ptr<const BlobSource> source, size_t file_column)
      : field(field), limits(BlobLimits::Of(field)), source(std::move(source)), file_column(file_column) {}

  size_t RawBytes(const Column& column, Range rows) const override {
    return source->RawBytes(column, rows, limits) + rows.size() * kRowBytes;
  }

  std::unique_ptr<ColumnEncoder> MakeEncoder(uint64_t first_row, PageSink sink) const override;

  const Field& field;
  const BlobLimits limits;
  const std::shared_ptr<const BlobSource> source;
  const size_t file_column;
};

class BlobEncoder final : public ColumnEncoder {
 public:
  BlobEncoder(const BlobFormat& format, uint64_t first_row, PageSink sink)
      : format_(format), sink_(std::move(sink)), first_row_(first_row) {}

  void Add(const Column& column, Range rows) override {
    if (!format_.field.nullable && column.HasNulls(rows)) {
      Fail(ErrorKind::kInvalidInput, "The column '{}' allows no NULL in the dataset; filter such rows out",
           format_.field.name);
    }
    for (size_t begin = rows.begin; begin < rows.end; begin += kRowsPerStep) {
      const Range step{begin, std::min(begin + kRowsPerStep, rows.end)};
      std::vector<BlobDescriptor> descriptors(step.size());
      format_.source->Store(column, step, sink_.rows_before_file + first_row_ + row_starts_.size(), format_.limits,
                            *sink_.blobs, descriptors);
      Zip(column, step, descriptors);
    }
  }

  void Flush() override {
    const size_t rows = row_starts_.size();
    if (rows == 0) {
      return;
    }
    row_starts_.Push(zipped_.size());
    Page page{format_.file_column, first_row_, rows, DescribePage(rows, format_.field.nullable)};
    page.AddBuffer(zipped_.Bytes());
    page.AddBuffer(row_starts_.Bytes());
    sink_(page);
    first_row_ += rows;
    zipped_.Clear();
    row_starts_.Clear();
  }

  // Only what is in the data file counts towards its size.
  size_t EncodedBytes() const override { return file_bytes_; }

 private:
  void Zip(const Column& column, Range rows, std::span<const BlobDescriptor> blobs) {
    size_t most_bytes = rows.size() * kRowBytes;
    for (const BlobDescriptor& blob : blobs) {
      most_bytes += blob.uri.size();
      file_bytes_ += blob.kind == BlobDescriptor::Kind::kInline ? blob.size : 0;
    }
    const size_t earlier_bytes = zipped_.size();
    char* out = zipped_.Extend(most_bytes);
    uint32_t* starts = row_starts_.Extend(rows.size());
    for (size_t index = 0; index < rows.size(); ++index) {
      const bool is_valid = column.IsValid(rows.begin + index);
      starts[index] = out - zipped_.data();
      if (format_.field.nullable) {
        *out++ = is_valid ? '\0' : '\1';
      }
      if (is_valid) {
        out = WriteDescriptor(blobs[index], out);
      }
    }
    zipped_.Resize(out - zipped_.data());
    file_bytes_ += zipped_.size() - earlier_bytes + rows.size() * sizeof(uint32_t);
  }

  const BlobFormat& format_;
  const PageSink sink_;
  uint64_t first_row_;
  ByteBuffer zipped_;
  Buffer<uint32_t> row_starts_;
  size_t file_bytes_ = 0;
};

std::unique_ptr<ColumnEncoder> BlobFormat::MakeEncoder(uint64_t first_row, PageSink sink) const {
  return std::make_unique<BlobEncoder>(*this, first_row, std::move(sink));
}

}  // namespace

BlobDescriptor StoreBlob(std::string_view bytes, const BlobLimits& limits, BlobFiles& files) {
  if (bytes.size() > limits.packed_bytes) {
    return files.AddDedicated([&](store::ObjectWriter& object) { object.Append(bytes); });
  }
  return IsInline(bytes.size(), limits) ? files.AddInline(bytes) : files.AddPacked(bytes, limits.pack_file_bytes);
}

std::unique_ptr<ColumnFormat> MakeBlobFormat(const Field& field, std::shared_ptr<const BlobSource> source,
                                             size_t file_column) {
  return std::make_unique<BlobFormat>(field, source ? std::move(source) : std::make_shared<BlobsInColumn>(),
                                      file_column);
}

}  // namespace lakeferry::lance

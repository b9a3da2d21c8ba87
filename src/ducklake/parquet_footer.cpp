#include "ducklake/parquet_footer.hpp"

#include <cstring>

#include "duckdb/common/file_system.hpp"
#include "duckdb/common/types/value.hpp"

#include "base/error.hpp"
#include "ducklake/autoload_turn.hpp"
#include "ducklake/duckdb_versions.hpp"
#include "parquet_reader.hpp"
#include "thrift/protocol/TCompactProtocol.h"
#include "thrift/transport/TVirtualTransport.h"

namespace lakeferry::ducklake {
namespace {

namespace thrift = duckdb_apache::thrift;
using duckdb_parquet::FileMetaData;

constexpr std::string_view kEncryptedMagic = "PARE";
constexpr size_t kTrailerSize = sizeof(uint32_t) + kParquetMagic.size();
// One request for nearly every footer. The fingerprints in catalogs cover these bytes, so the size must never change.
constexpr size_t kTailSize = 64 << 10;
constexpr size_t kMaxFooterSize = 1 << 30;
constexpr size_t kMaxDepth = 200;
constexpr int16_t kSchemaField = 2;

// DuckDB leaves Thrift's own memory transport out.
class MemoryTransport final : public thrift::transport::TVirtualTransport<MemoryTransport> {
 public:
  explicit MemoryTransport(std::string_view bytes) : rest_(bytes) {}

  std::string_view Rest() const { return rest_; }

  // Thrift overrides by shadowing.
  // NOLINTNEXTLINE(readability-identifier-naming,bugprone-derived-method-shadowing-base-method)
  uint32_t readAll(uint8_t* target, uint32_t size) {
    if (size > rest_.size()) {
      Fail(ErrorKind::kCorrupt, "its footer ends too early");
    }
    std::memcpy(target, rest_.data(), size);
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

class FooterDecoder {
 public:
  // No text or list can be longer than the footer, which keeps a damaged length from taking all memory.
  explicit FooterDecoder(std::string_view bytes)
      : transport_(std::make_shared<MemoryTransport>(bytes)),
        protocol_(transport_, static_cast<int32_t>(bytes.size()), static_cast<int32_t>(bytes.size())) {}

  void Read(FileMetaData& metadata) { metadata.read(&protocol_); }

  std::string_view ReadSchemaBytes() {
    std::string name;
    protocol_.readStructBegin(name);
    for (int16_t field = 0;;) {
      thrift::protocol::TType type{};
      protocol_.readFieldBegin(name, type, field);
      const std::string_view start = transport_->Rest();
      protocol_.skip(type);
      if (field == kSchemaField) {
        return start.substr(0, start.size() - transport_->Rest().size());
      }
    }
  }

 private:
  std::shared_ptr<MemoryTransport> transport_;
  thrift::protocol::TCompactProtocolT<MemoryTransport> protocol_;
};

std::string ReadBefore(duckdb::FileHandle& handle, size_t end, size_t count) {
  std::string bytes(count, '\0');
  if (count > 0) {
    handle.Read(bytes.data(), count, end - count);
  }
  return bytes;
}

size_t ReadFooterSize(std::string_view tail, size_t file_size) {
  if (tail.ends_with(kEncryptedMagic)) {
    Fail(ErrorKind::kNotSupported, "it is encrypted");
  }
  if (tail.size() < kParquetMagic.size() + kTrailerSize || !tail.ends_with(kParquetMagic)) {
    Fail(ErrorKind::kCorrupt, "it is in another format, or was not written to its end");
  }
  const size_t size = duckdb::Load<uint32_t>(duckdb::const_data_ptr_cast(&tail[tail.size() - kTrailerSize]));
  if (size == 0 || size > std::min(kMaxFooterSize, file_size - kParquetMagic.size() - kTrailerSize)) {
    Fail(ErrorKind::kCorrupt, "the length of its footer is wrong");
  }
  return size;
}

}  // namespace

ParquetFooter::ParquetFooter(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file)
    : metadata_(std::make_unique<FileMetaData>()) {
  const auto turn = TakeAutoloadTurn(context, file.path);
  const auto handle = duckdb::FileSystem::GetFileSystem(context).OpenFile(file, kReadInPlace);
  file_size_ = handle->GetFileSize();
  tail_ = ReadBefore(*handle, file_size_, std::min(file_size_, kTailSize));
  const size_t size = ReadFooterSize(tail_, file_size_);
  if (size + kTrailerSize > tail_.size()) {
    tail_.insert(0, ReadBefore(*handle, file_size_ - tail_.size(), size + kTrailerSize - tail_.size()));
  }
  footer_ = Tail().substr(tail_.size() - kTrailerSize - size, size);
  FooterDecoder(footer_).Read(*metadata_);
  if (metadata_->__isset.encryption_algorithm) {
    Fail(ErrorKind::kNotSupported, "it is encrypted");
  }
}

ParquetFooter::~ParquetFooter() = default;

std::string_view ParquetFooter::SchemaBytes() const {
  return FooterDecoder(footer_).ReadSchemaBytes();
}

void CheckSchema(const FileMetaData& metadata) {
  std::vector<int32_t> children_left;
  for (const duckdb_parquet::SchemaElement& element : metadata.schema) {
    if (!duckdb::Value::StringIsValid(element.name) || element.name.find('\0') != std::string::npos) {
      Fail(ErrorKind::kCorrupt, "the name of a column is not UTF-8 text");
    }
    while (!children_left.empty() && children_left.back()-- <= 0) {
      children_left.pop_back();
    }
    children_left.push_back(element.num_children);
    if (children_left.size() > kMaxDepth) {
      Fail(ErrorKind::kNotSupported, "its columns are nested more than {} levels deep", kMaxDepth);
    }
  }
}

std::unique_ptr<duckdb::ParquetReader> OpenReader(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file,
                                                  const FileMetaData& metadata) {
  CheckSchema(metadata);
  auto files = duckdb::CachingFileSystem::Get(context);
  auto parsed = compat::CacheFooter<duckdb::ParquetFileMetadataCache>(
      duckdb::make_uniq<FileMetaData>(metadata), *files.OpenFile(context, file, duckdb::FileFlags::FILE_FLAGS_READ),
      duckdb::GeoParquetFileMetadata::TryRead(metadata, context));
  parsed->crypto_metadata = duckdb::make_uniq<duckdb_parquet::FileCryptoMetaData>();  // A scan expects one.
  // Default options, because other clients will not share this session's settings.
  return std::make_unique<duckdb::ParquetReader>(context, file, duckdb::ParquetOptions(), std::move(parsed));
}

}  // namespace lakeferry::ducklake

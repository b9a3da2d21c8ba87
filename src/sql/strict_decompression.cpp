#include "sql/strict_decompression.hpp"

#include "duckdb/common/gzip_file_system.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "sql/common/errors.hpp"
#include "sql/common/query_runtime.hpp"
#include "sql/read_warc/paths.hpp"
#include "warc/stream.hpp"
#include "zstd_file_system.hpp"

namespace lakeferry::sql {
namespace {

using duckdb::ClientContext;
using duckdb::FileCompressionType;
using duckdb::FileHandle;
using Handle = duckdb::unique_ptr<FileHandle>;

constexpr const char* kSetting = "lakeferry_strict_decompression";

class HandleReader final : public store::ObjectReader {
 public:
  explicit HandleReader(FileHandle& file) : file_(file), size_(file.GetFileSize()) {}

  uint64_t Size() const override { return size_; }
  void ReadAt(uint64_t offset, std::span<char> target) override { file_.Read(target.data(), target.size(), offset); }

 private:
  FileHandle& file_;
  uint64_t size_;
};

class StrictFile final : public duckdb::CompressedFile {
 public:
  StrictFile(ClientContext& client, duckdb::CompressedFileSystem& files, FileCompressionType type,
             const std::string& location, Handle file)
      : CompressedFile(files, std::move(file), location),
        type_(type),
        pool_(std::make_shared<warc::BlockPool>(std::make_shared<QueryRuntime>(client))),
        archive_(warc::OpenArchive({read_warc::PublicName(location), std::make_unique<HandleReader>(*child_handle),
                                    duckdb::FileSystem::IsRemoteFile(location)},
                                   *pool_)),
        stream_(archive_, *pool_, {.begin = 0, .end = archive_.reader->Size()}, archive_.reader->Size()) {}

  // Fills `target`, unless the file ends first.
  size_t Decode(std::span<char> target) {
    size_t filled = 0;
    while (filled < target.size() && !stream_.AtEnd()) {
      filled += stream_.Read(target.subspan(filled));
    }
    progress_ = stream_.Position();
    return filled;
  }

  void Rewind() { stream_.Seek(0); }

  duckdb::idx_t GetProgress() override { return progress_; }
  FileCompressionType GetFileCompressionType() override { return type_; }

 private:
  FileCompressionType type_;
  std::shared_ptr<warc::BlockPool> pool_;
  warc::Archive archive_;
  warc::Stream stream_;
  std::atomic<uint64_t> progress_ = 0;
};

bool IsStrict(duckdb::QueryContext query) {
  duckdb::Value value;
  return query.Valid() && query.GetClientContext()->TryGetCurrentSetting(kSetting, value) &&
         value == duckdb::Value(true);
}

// Leaves writing, and connections without the setting, to DuckDB's own.
template <typename Original>
class StrictFiles final : public Original {
 public:
  explicit StrictFiles(FileCompressionType type) : type_(type) {}

  Handle OpenCompressedFile(duckdb::QueryContext query, Handle file, bool write) override {
    if (write || !IsStrict(query)) {
      return Original::OpenCompressedFile(query, std::move(file), write);
    }
    static StrictFiles outlives_files(type_);
    const std::string location = file->path;
    return TranslatingErrors([&] {
      return duckdb::make_uniq<StrictFile>(*query.GetClientContext(), outlives_files, type_, location, std::move(file));
    });
  }

  using Original::Read;
  int64_t Read(FileHandle& file, void* buffer, int64_t size) override {
    const std::span target(static_cast<char*>(buffer), static_cast<size_t>(size));
    return static_cast<int64_t>(TranslatingErrors([&] { return file.Cast<StrictFile>().Decode(target); }));
  }

  void Reset(FileHandle& file) override { file.Cast<StrictFile>().Rewind(); }

 private:
  FileCompressionType type_;
};

template <typename Original>
void Replace(ClientContext& context, const FileCompressionType& type) {
  compat::RegisterCompression(context.db->GetFileSystem(), type, duckdb::make_uniq<StrictFiles<Original>>(type));
}

// A database keeps DuckDB's own decoders until the setting is first used.
template <typename ZstdFiles>
void OnSet(ClientContext& context, duckdb::SetScope /*scope*/, duckdb::Value& /*value*/) {
  Replace<duckdb::GZipFileSystem>(context, FileCompressionType::GZIP);
  Replace<ZstdFiles>(context, FileCompressionType::ZSTD);
}

}  // namespace

void RegisterStrictDecompression(duckdb::ExtensionLoader& loader) {
  if constexpr (compat::kShowsBundledReaders) {
    duckdb::DBConfig::GetConfig(loader.GetDatabaseInstance())
        .AddExtensionOption(kSetting, "Whether reading a gzip or zstd file fails if it is cut off or damaged",
                            duckdb::LogicalTypeId::BOOLEAN, duckdb::Value::BOOLEAN(false),
                            OnSet<duckdb::ZStdFileSystem>);
  }
}

}  // namespace lakeferry::sql

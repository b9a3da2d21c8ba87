// A Parquet file ends in: footer (Thrift), its length (4 bytes, little-endian), "PAR1".
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "duckdb/common/file_open_flags.hpp"

namespace duckdb {
class ClientContext;
class ParquetReader;
struct OpenFileInfo;
}  // namespace duckdb

namespace duckdb_parquet {
class FileMetaData;
}

namespace lakeferry::ducklake {

constexpr std::string_view kParquetMagic = "PAR1";

// Keeps remote file systems from reading ahead.
constexpr duckdb::idx_t kReadInPlace =
    duckdb::FileOpenFlags::FILE_FLAGS_READ | duckdb::FileOpenFlags::FILE_FLAGS_PARALLEL_ACCESS;

class ParquetFooter {
 public:
  // Safe from any thread. Failures give the reason alone, as in "it is encrypted", for the caller to name the file.
  ParquetFooter(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file);
  ParquetFooter(const ParquetFooter&) = delete;
  ParquetFooter& operator=(const ParquetFooter&) = delete;
  ~ParquetFooter();

  size_t FileSize() const { return file_size_; }
  size_t Size() const { return footer_.size(); }
  const duckdb_parquet::FileMetaData& Metadata() const { return *metadata_; }

  // The end of the file, which holds all of the footer.
  std::string_view Tail() const { return tail_; }

  // Equal only for files of equal schema.
  std::string_view SchemaBytes() const;

 private:
  size_t file_size_ = 0;
  std::string tail_;
  std::string_view footer_;
  std::unique_ptr<duckdb_parquet::FileMetaData> metadata_;
};

// Fails for names that are not text, and for more nesting than a recursive reader can bear.
void CheckSchema(const duckdb_parquet::FileMetaData& metadata);

// DuckDB's reader, which takes `metadata` for the file's footer.
std::unique_ptr<duckdb::ParquetReader> OpenReader(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file,
                                                  const duckdb_parquet::FileMetaData& metadata);

}  // namespace lakeferry::ducklake

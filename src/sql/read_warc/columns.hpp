// The columns of read_warc, and how records become their values.
#pragma once

#include "duckdb/common/table_column.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "warc/payload.hpp"
#include "warc/record_reader.hpp"

namespace lakeferry::sql::read_warc {

// A column below warc::kFieldCount shows the field with that number. These follow.
enum Column : duckdb::column_t {
  kBody = warc::kFieldCount,
  kHttpStatus,
  kHttpHeaders,
  kHttpContentType,
  kPayload,
  // Virtual columns, which SELECT * leaves out.
  kWarcHeaders = 1ULL << 63U,
  kSourceFile,
  kRecordOffset,
};

std::vector<duckdb::TableColumn> ListColumns(bool parse_http);
duckdb::virtual_column_map_t ListVirtualColumns();

bool NeedsBlocks(const std::vector<duckdb::column_t>& columns);

struct PayloadOptions {
  size_t max_bytes = 256 * kMiB;
  bool ignore_errors = false;
};

// Fills chunks with the chosen columns. Values point into the batch's memory wherever they can. Not thread-safe.
class ChunkWriter {
 public:
  ChunkWriter(duckdb::ClientContext& context, Runtime& runtime, std::vector<duckdb::column_t> columns,
              PayloadOptions options);

  // Writes records from `first` on, until the chunk is full.
  void Write(const warc::Batch& batch, size_t first, const std::string& file, duckdb::DataChunk& chunk);

 private:
  const std::optional<warc::HttpMessage>& ParseNextMessage(const std::string& file);
  size_t WritePayloads(const std::string& file, duckdb::Vector& target);
  std::optional<std::string_view> DecodePayload(const std::string& file, const warc::Record& record,
                                                const warc::HttpMessage& message);
  void WriteValue(duckdb::column_t column, size_t row, duckdb::Vector& target) const;
  void WriteHttpValue(duckdb::column_t column, size_t row, duckdb::Vector& target) const;
  void ReportLimit(const std::string& file, const warc::Record& record, std::string_view problem) const;

  duckdb::ClientContext& context_;
  const std::vector<duckdb::column_t> columns_;
  const PayloadOptions options_;
  warc::PayloadDecoder decoder_;
  std::span<const warc::Record> records_;
  std::vector<std::optional<warc::HttpMessage>> messages_;
};

void LogSkipped(duckdb::ClientContext& context, const std::string& message);

}  // namespace lakeferry::sql::read_warc

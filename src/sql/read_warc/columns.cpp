#include "sql/read_warc/columns.hpp"

#include "duckdb/logging/logger.hpp"

#include "sql/read_warc/header_text.hpp"
#include "warc/field_text.hpp"

namespace lakeferry::sql::read_warc {
namespace {

using duckdb::FlatVector;
using duckdb::LogicalType;
using warc::FieldId;

// Decoded payloads are copies, so a chunk ends early once it holds this many of their bytes.
constexpr size_t kChunkPayloadBytes = 8 * kMiB;

LogicalType HeaderMapType() {
  return LogicalType::MAP(LogicalType::VARCHAR, LogicalType::VARCHAR);
}

bool IsHttpColumn(duckdb::column_t column) {
  return column >= kHttpStatus && column <= kPayload;
}

template <typename T>
void SetOrNull(duckdb::Vector& target, size_t row, const std::optional<T>& value) {
  if (value) {
    compat::Cells<T>(target)[row] = *value;
  } else {
    FlatVector::SetNull(target, row, true);
  }
}

duckdb::string_t Borrow(std::string_view bytes) {
  return {bytes.data(), static_cast<uint32_t>(bytes.size())};
}

void WriteField(const warc::Record& record, FieldId field, size_t row, duckdb::Vector& target) {
  if (field == FieldId::kDate) {
    compat::Cells<int64_t>(target)[row] = record.date_ms;
  } else if (target.GetType().id() == duckdb::LogicalTypeId::UBIGINT) {
    SetOrNull(target, row, warc::ParseNumber(record[field]));
  } else if (field == FieldId::kConcurrentTo && record.repeats_concurrent_to) {
    const auto fields = warc::MergeFields(record.field_lines);
    const auto merged = std::ranges::find(fields, "warc-concurrent-to", [](const auto& pair) { return pair.first; });
    compat::Cells<duckdb::string_t>(target)[row] = CopyText(merged->second, target);
  } else if (field == FieldId::kFilename && record.Has(field)) {
    compat::Cells<duckdb::string_t>(target)[row] = CopyText(warc::DecodeWords(warc::Unquote(record[field])), target);
  } else if (warc::MayHoldEncodedWords(record[field])) {
    compat::Cells<duckdb::string_t>(target)[row] = CopyText(warc::DecodeWords(record[field]), target);
  } else {
    WriteHeaderValue(record[field], row, target);
  }
}

std::string Describe(const std::string& file, const warc::Record& record, std::string_view problem) {
  return fmt::format("Cannot read '{}' at offset {}: {}", file, record.location.offset, problem);
}

}  // namespace

std::vector<duckdb::TableColumn> ListColumns(bool parse_http) {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType number = LogicalType::UBIGINT;
  std::vector<duckdb::TableColumn> columns{
      {"id", text},
      {"content_length", number},
      {"date", LogicalType::TIMESTAMP_MS},
      {"type", text},
      {"content_type", text},
      {"concurrent_to", text},
      {"block_digest", text},
      {"payload_digest", text},
      {"ip_address", text},
      {"refers_to", text},
      {"target_uri", text},
      {"truncated", text},
      {"warc_info_id", text},
      {"filename", text},
      {"profile", text},
      {"identified_payload_type", text},
      {"segment_number", number},
      {"segment_origin_id", text},
      {"segment_total_length", number},
      {"body", LogicalType::BLOB},
  };
  if (parse_http) {
    columns.insert(columns.end(), {{"http_status", LogicalType::INTEGER},
                                   {"http_headers", HeaderMapType()},
                                   {"http_content_type", text},
                                   {"payload", LogicalType::BLOB}});
  }
  return columns;
}

duckdb::virtual_column_map_t ListVirtualColumns() {
  return {{kWarcHeaders, {"warc_headers", HeaderMapType()}},
          {kSourceFile, {"source_file", LogicalType::VARCHAR}},
          {kRecordOffset, {"record_offset", LogicalType::UBIGINT}}};
}

bool NeedsBlocks(const std::vector<duckdb::column_t>& columns) {
  return std::ranges::any_of(columns, [](duckdb::column_t column) { return column == kBody || IsHttpColumn(column); });
}

void LogSkipped(duckdb::ClientContext& context, const std::string& message) {
  using namespace duckdb;  // The macro names DuckDB's types without it.
  DUCKDB_LOG_WARNING(context, "read_warc: " + message);
}

ChunkWriter::ChunkWriter(duckdb::ClientContext& context, Runtime& runtime, std::vector<duckdb::column_t> columns,
                         PayloadOptions options)
    : context_(context), columns_(std::move(columns)), options_(options), decoder_(runtime, options.max_bytes) {}

void ChunkWriter::Write(const warc::Batch& batch, size_t first, const std::string& file, duckdb::DataChunk& chunk) {
  records_ =
      std::span(batch.records).subspan(first, std::min<size_t>(batch.records.size() - first, STANDARD_VECTOR_SIZE));
  messages_.clear();
  if (const auto payload = std::ranges::find(columns_, kPayload); payload != columns_.end()) {
    records_ = records_.first(WritePayloads(file, chunk.data[payload - columns_.begin()]));
  } else if (std::ranges::any_of(columns_, IsHttpColumn)) {
    while (messages_.size() < records_.size()) {
      ParseNextMessage(file);
    }
  }
  const auto memory = std::make_shared<decltype(batch.memory)>(batch.memory);
  for (size_t index = 0; index < columns_.size(); ++index) {
    duckdb::Vector& target = chunk.data[index];
    if (columns_[index] == kSourceFile) {
      compat::SetConstant(target, duckdb::Value(file));
      continue;
    }
    if (target.GetType().InternalType() == duckdb::PhysicalType::VARCHAR) {
      compat::KeepAlive(target, memory);
    }
    for (size_t row = 0; row < records_.size() && columns_[index] != kPayload; ++row) {
      WriteValue(columns_[index], row, target);
    }
  }
  compat::SetRowCount(chunk, records_.size());
}

const std::optional<warc::HttpMessage>& ChunkWriter::ParseNextMessage(const std::string& file) {
  const warc::Record& record = records_[messages_.size()];
  const auto& message = messages_.emplace_back(warc::ParseHttp(record));
  if (message && message->is_header_too_large) {
    ReportLimit(file, record, "the HTTP header is above the limit of 1 MiB");
  }
  return message;
}

// Returns how many rows the chunk has room for.
size_t ChunkWriter::WritePayloads(const std::string& file, duckdb::Vector& target) {
  size_t row = 0;
  for (size_t copied = 0; row < records_.size() && copied < kChunkPayloadBytes; ++row) {
    const warc::Record& record = records_[row];
    const auto& message = ParseNextMessage(file);
    const auto payload = message ? DecodePayload(file, record, *message) : record.block;
    if (!payload) {
      FlatVector::SetNull(target, row, true);
    } else if (!message || payload->data() == message->body.data()) {
      compat::Cells<duckdb::string_t>(target)[row] = Borrow(*payload);
    } else {
      compat::Cells<duckdb::string_t>(target)[row] = duckdb::StringVector::AddStringOrBlob(target, Borrow(*payload));
      copied += payload->size();
    }
  }
  return row;
}

// A server's broken coding is no damage to the archive, and every large crawl has some, so it does not end the query.
std::optional<std::string_view> ChunkWriter::DecodePayload(const std::string& file, const warc::Record& record,
                                                           const warc::HttpMessage& message) {
  if (message.is_header_too_large) {
    return std::nullopt;
  }
  const warc::Decoded payload = decoder_.Decode(message);
  if (payload.outcome == warc::Decoding::kComplete ||
      (payload.outcome == warc::Decoding::kCutOff && record.Has(FieldId::kTruncated))) {
    return payload.bytes;
  }
  if (payload.outcome == warc::Decoding::kTooLarge) {
    ReportLimit(file, record,
                fmt::format("the payload decodes to more than max_payload_bytes ({})", options_.max_bytes));
  } else {
    LogSkipped(context_, Describe(file, record, "the payload's coding is broken or unknown, so payload is NULL"));
  }
  return std::nullopt;
}

void ChunkWriter::WriteValue(duckdb::column_t column, size_t row, duckdb::Vector& target) const {
  const warc::Record& record = records_[row];
  if (column < kBody) {
    WriteField(record, static_cast<FieldId>(column), row, target);
  } else if (column == kBody) {
    compat::Cells<duckdb::string_t>(target)[row] = Borrow(record.block);
  } else if (column == kWarcHeaders) {
    WriteHeaderMap(warc::MergeFields(record.field_lines, warc::DecodeWords), row, target);
  } else if (column == kRecordOffset) {
    SetOrNull(target, row, record.location.is_exact ? std::optional(record.location.offset) : std::nullopt);
  } else {
    WriteHttpValue(column, row, target);
  }
}

void ChunkWriter::WriteHttpValue(duckdb::column_t column, size_t row, duckdb::Vector& target) const {
  const auto& message = messages_[row];
  if (!message || message->is_header_too_large) {
    FlatVector::SetNull(target, row, true);
  } else if (column == kHttpStatus) {
    SetOrNull(target, row, message->status);
  } else if (column == kHttpHeaders) {
    WriteHeaderMap(warc::MergeFields(message->field_lines), row, target);
  } else {
    WriteHeaderValue(message->content_type, row, target);
  }
}

void ChunkWriter::ReportLimit(const std::string& file, const warc::Record& record, std::string_view problem) const {
  if (!options_.ignore_errors) {
    Fail(ErrorKind::kInvalidInput, "{}. With ignore_errors := true it becomes NULL", Describe(file, record, problem));
  }
  LogSkipped(context_, Describe(file, record, problem) + ", so it is NULL");
}

}  // namespace lakeferry::sql::read_warc

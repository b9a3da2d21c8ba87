#include "lance/index/vector/vector_files.hpp"

#include <numeric>

#include "lance/index/existing_file.hpp"
#include "lance/index/number_rows.hpp"

namespace lakeferry::lance {
namespace {

using enum VectorIndexType;
using nlohmann::json;

enum IvfField : uint32_t { kOffsets = 2, kLengths = 3, kCentroids = 4 };
enum TensorField : uint32_t { kItemType = 1, kShape = 2, kData = 3 };

constexpr const char* kCentroidFile = "index.idx";
constexpr const char* kRowFile = "auxiliary.idx";
constexpr const char* kIvfBufferKey = "lance:ivf";
constexpr const char* kStorageKey = "storage_metadata";

// By VectorIndexType.
constexpr std::array kTypeNames = {"IVF_FLAT", "IVF_PQ", "IVF_SQ"};
constexpr std::array kCodeColumns = {"flat", "__pq_code", "__sq_code"};

std::string MetricName(const VectorSpec& spec) {
  return std::string(kMetricNames[static_cast<size_t>(spec.metric)]);
}

Proto Tensor(const VectorSpec& spec, std::string_view data) {
  const std::array shape{data.size() / spec.VectorBytes(), spec.dimensions};
  return Proto().Int(kItemType, spec.items->tensor_type).Packed(kShape, shape).Bytes(kData, data);
}

Proto PartitionTable(const std::vector<uint64_t>& lengths) {
  std::vector<uint64_t> offsets(lengths.size());
  std::exclusive_scan(lengths.begin(), lengths.end(), offsets.begin(), uint64_t{0});
  return Proto().Packed(kOffsets, offsets).Packed(kLengths, lengths);
}

Metadata WriteCentroids(const VectorSpec& spec, const Model& model, TableFile& file) {
  const Proto ivf =
      PartitionTable(std::vector<uint64_t>(model.partitions)).Message(kCentroids, Tensor(spec, model.centroids));
  const json index{{"type", kTypeNames[static_cast<size_t>(spec.type)]}, {"distance_type", MetricName(spec)}};
  return {{kIvfBufferKey, std::to_string(file.AddGlobalBuffer(ivf.Wire()))},
          {"lance:index", index.dump()},
          {"lance:flat", json(model.partitions, "").dump()}};
}

json WriteQuantizer(const VectorSpec& spec, const Model& model, TableFile& file) {
  if (spec.type == kFlat) {
    return {{"dim", spec.dimensions}};
  }
  if (spec.type == kScalarQuantized) {
    const json bounds{{"start", model.bounds.low}, {"end", model.bounds.high}};
    return {{"dim", spec.dimensions}, {"num_bits", kCodeBits}, {"bounds", bounds}};
  }
  return {{"codebook_position", file.AddGlobalBuffer(Tensor(spec, model.codebook).Wire())},
          {"nbits", kCodeBits},
          {"num_sub_vectors", spec.sub_vectors},
          {"dimension", spec.dimensions},
          {"codebook_tensor", json::array()},
          {"transposed", true}};
}

Schema RowSchema(const VectorSpec& spec) {
  const std::string type = spec.type == kFlat ? fmt::format("fixed_size_list:{}:{}", spec.items->name, spec.dimensions)
                                              : fmt::format("fixed_size_list:uint8:{}", spec.CodeBytes());
  return {{"_rowid", "uint64"}, {kCodeColumns[static_cast<size_t>(spec.type)], type}};
}

class RowWriter {
 public:
  RowWriter(const VectorSegment& segment, size_t block_bytes, TableFile& file, Runtime& runtime)
      : ids_(segment.ids),
        code_bytes_(segment.spec.CodeBytes()),
        is_transposed_(segment.spec.type == kProductQuantized),
        block_rows_(CeilDiv(block_bytes, code_bytes_ + sizeof(uint64_t))),
        file_(file),
        block_(file.NewBlock()),
        memory_(runtime),
        lengths_(segment.model.partitions) {}

  void Add(const Record& record) {
    if (record.partition != partition_) {
      EndPartition();
      partition_ = record.partition;
    }
    if (RowIdColumn().length >= block_rows_ && (!is_transposed_ || lengths_[partition_] == 0)) {
      Flush();
    }
    ++lengths_[partition_];
    Push(RowIdColumn(), ids_.RowId(record.address));
    Codes().Append(record.Payload(), code_bytes_);
  }

  // Returns the rows in each partition.
  std::vector<uint64_t> Finish() {
    EndPartition();
    Flush();
    return lengths_;
  }

 private:
  Column& RowIdColumn() { return block_.columns[0]; }
  ByteBuffer& Codes() { return block_.columns[1].children.front().values; }

  // Within a partition, product-quantized codes are stored sub-vector after sub-vector.
  void EndPartition() {
    const size_t rows = lengths_[partition_];
    if (!is_transposed_ || rows == 0) {
      return;
    }
    char* const codes = Codes().end() - rows * code_bytes_;
    const std::string by_row(codes, rows * code_bytes_);
    constexpr size_t kRowsPerStep = 256;
    for (size_t first = 0; first < rows; first += kRowsPerStep) {
      for (size_t code = 0, width = code_bytes_; code < width; ++code) {
        for (size_t row = first; row < std::min(first + kRowsPerStep, rows); ++row) {
          codes[code * rows + row] = by_row[row * width + code];
        }
      }
    }
  }

  void Flush() {
    Column& codes = block_.columns[1];
    codes.length = RowIdColumn().length;
    codes.children.front().length = codes.length * codes.width;
    memory_.Resize(RowIdColumn().values.size() + Codes().size());
    file_.Add(block_);
    std::ranges::for_each(block_.columns, &Column::Clear);
  }

  const RowIds& ids_;
  const size_t code_bytes_;
  const bool is_transposed_;
  const size_t block_rows_;
  TableFile& file_;
  RowBlock block_;
  MemoryReservation memory_;
  std::vector<uint64_t> lengths_;
  uint32_t partition_ = 0;
};

Metadata WriteRows(const VectorSegment& segment, size_t block_bytes, TableFile& file, Runtime& runtime) {
  RowWriter rows(segment, block_bytes, file, runtime);
  MergeRuns(segment.runs, runtime, [&](const Record& record) { rows.Add(record); });
  const size_t ivf_buffer = file.AddGlobalBuffer(PartitionTable(rows.Finish()).Wire());
  return {{kIvfBufferKey, std::to_string(ivf_buffer)},
          {"distance_type", MetricName(segment.spec)},
          {kStorageKey, json::array({WriteQuantizer(segment.spec, segment.model, file).dump()}).dump()}};
}

std::string ReadIvf(const FileTail& file) {
  return file.GlobalBuffer(json::parse(file.SchemaMetadata()[kIvfBufferKey]).get<size_t>());
}

void ReadQuantizer(const FileTail& file, const VectorSpec& spec, Model& model) {
  const json storage = json::parse(json::parse(file.SchemaMetadata()[kStorageKey]).at(0).get<std::string>());
  if (spec.type == kScalarQuantized) {
    model.bounds = {storage.at("bounds").at("start"), storage.at("bounds").at("end")};
  } else if (spec.type == kProductQuantized) {
    const std::string tensor = file.GlobalBuffer(storage.at("codebook_position"));
    model.codebook = ProtoView(tensor).Bytes(kData);
  }
}

uint64_t RowFileBytes(const IndexSegment& segment) {
  const auto file = std::ranges::find(segment.files, kRowFile, &IndexSegment::File::name);
  return file == segment.files.end() ? 0 : file->bytes;
}

}  // namespace

void WriteVectorFiles(const VectorSegment& segment, size_t block_bytes, SegmentFiles& files, Runtime& runtime) {
  files.Write(kCentroidFile, {{"__flat_marker", "uint64", false}},
              [&](TableFile& file) { return WriteCentroids(segment.spec, segment.model, file); });
  files.Write(kRowFile, RowSchema(segment.spec),
              [&](TableFile& file) { return WriteRows(segment, block_bytes, file, runtime); });
}

std::optional<ExistingModel> ReadExistingModel(const IndexContext& context, const VectorSpec& spec) {
  for (const IndexSegment& segment : context.existing) {
    if (!segment.files.empty() && RowFileBytes(segment) == 0) {
      Fail(ErrorKind::kNotSupported,
           "the index '{}' has Lance's legacy layout, with which it cannot merge a new segment; rebuild it, or append "
           "without this option and run Lance's optimize_indices",
           segment.name);
    }
  }
  const auto largest = std::ranges::max_element(context.existing, {}, RowFileBytes);
  if (largest == context.existing.end() || RowFileBytes(*largest) == 0) {
    return std::nullopt;
  }
  ExistingModel existing;
  Model& model = existing.model;
  const auto read_centroids = [&](const FileTail& file) {
    const std::string ivf = ReadIvf(file);
    model.centroids = ProtoView(ivf).Message(kCentroids).Bytes(kData);
  };
  const auto read_rows = [&](const FileTail& file) {
    const std::string ivf = ReadIvf(file);
    const std::vector<uint64_t> lengths = ProtoView(ivf).Packed(kLengths);
    model.partitions = lengths.size();
    existing.rows = std::reduce(lengths.begin(), lengths.end());
    ReadQuantizer(file, spec, model);
  };
  const bool is_usable =
      ReadExistingFile(context.store, *largest, kCentroidFile, read_centroids) &&
      ReadExistingFile(context.store, *largest, kRowFile, read_rows) &&
      model.centroids.size() == model.partitions * spec.VectorBytes() &&
      model.codebook.size() == (spec.type == kProductQuantized ? kCodeCount * spec.VectorBytes() : 0);
  return is_usable ? std::optional(std::move(existing)) : std::nullopt;
}

}  // namespace lakeferry::lance

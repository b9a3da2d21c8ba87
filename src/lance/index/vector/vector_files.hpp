// The two files of an IVF segment. `index.idx` has the centroids. `auxiliary.idx` has the row ids and codes, partition
// after partition, and the quantizer.
#pragma once

#include "lance/index/vector/model.hpp"

namespace lakeferry::lance {

struct VectorSegment {
  const VectorSpec& spec;
  const Model& model;
  std::span<const RecordRun> runs;
  const RowIds& ids;
};

// Holds about `block_bytes` of rows at a time, or one partition of product-quantized codes if that is more.
void WriteVectorFiles(const VectorSegment& segment, size_t block_bytes, SegmentFiles& files, Runtime& runtime);

struct ExistingModel {
  Model model;
  size_t rows = 0;
};

// Of the largest existing segment, if there is one with files. Fails for a layout that ours cannot join.
std::optional<ExistingModel> ReadExistingModel(const IndexContext& context, const VectorSpec& spec);

}  // namespace lakeferry::lance

// The indexes that one write builds.
#pragma once

#include "lance/index/index_kinds.hpp"
#include "lance/table/dataset_update.hpp"

namespace lakeferry::lance {

struct IndexRequest {
  const IndexKind* kind;
  size_t column;
};

class IndexSet {
 public:
  // Fails for a column or a setting that cannot be indexed. Writes nothing.
  IndexSet(const FileLayout& layout, std::span<const IndexRequest> requests, const IndexSettings& settings,
           DatasetUpdate& update, Runtime& runtime);

  size_t Count() const { return indexes_.size(); }
  bool Reads(size_t column) const { return std::ranges::find(indexes_, column, &Index::column) != indexes_.end(); }

  // Feeds one of the indexes. Safe from any thread.
  void Add(size_t index, const RowBlock& block, Range rows, uint64_t first_address) const;

  // Writes a segment of each index for fragments that have their ids, and removes those of an earlier call.
  std::vector<IndexSegment> Write(std::span<const Fragment> fragments);

 private:
  struct Index {
    size_t column;
    std::string name;
    std::unique_ptr<const IndexContext> context;
    std::unique_ptr<IndexBuilder> builder;
  };

  NewFiles& files_;
  Runtime& runtime_;
  const FileVersion version_;
  std::vector<Index> indexes_;
  std::vector<IndexSegment> written_;
};

}  // namespace lakeferry::lance

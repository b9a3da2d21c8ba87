// The three page layouts of file versions 2.1 and 2.2, behind one interface.
#pragma once

#include <memory>

#include "lance/encoding/levels.hpp"
#include "lance/encoding/page.hpp"
#include "lance/encoding/value_transform.hpp"

namespace lakeferry::lance {

// Some whole rows of one leaf.
struct LeafBatch {
  Levels levels;
  const Column& leaf;
  Range slots;
};

struct PageScratch {
  ValueTransform::Scratch transform;
  ByteBuffer staged;
  ByteBuffer uncompressed;
};

class PageBuilder {
 public:
  virtual ~PageBuilder() = default;

  virtual bool Accepts(const LeafBatch& batch) const = 0;
  virtual void Add(const LeafBatch& batch, PageScratch& scratch) = 0;
  virtual size_t Bytes() const = 0;

  // Fills in the encoding and the buffers, which live as long as the builder. At least one batch was added.
  virtual void Finish(Page& page, PageScratch& scratch) = 0;

  // Whether the page points into the columns it was given, and must be finished while they exist.
  virtual bool BorrowsInput() const { return false; }

  // Whether the page has a dictionary, and most of its values turned out to be distinct.
  virtual bool WastesDictionary() const { return false; }
};

struct PageSettings {
  const Field& field;
  const DataType& type;
  FileVersion version;
  const Layers& layers;
  EncodingContext& context;
};

// Rows that hold no value, or in 2.2 one value throughout. Null when `first` is no such batch.
std::unique_ptr<PageBuilder> TryConstantPage(const PageSettings& settings, const LeafBatch& first);

// Small values in chunks of a few KiB, each with its own levels.
std::unique_ptr<PageBuilder> MakeMiniBlockPage(const PageSettings& settings, ValuePlan plan, const LeafBatch& first);
bool FitsMiniBlocks(const PageSettings& settings, const Levels& levels);

// Each value with its levels in front, so that one row is one read.
std::unique_ptr<PageBuilder> MakeFullZipPage(const PageSettings& settings, ValuePlan plan, const LeafBatch& first,
                                             bool may_borrow);

}  // namespace lakeferry::lance

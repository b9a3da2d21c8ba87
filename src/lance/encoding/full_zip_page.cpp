// A full-zip page interleaves levels and values. Buffer 0 has, for each entry:
//
//   control word   repetition << definition_bits | definition, in 0, 1 or 2 bytes
//   value          fixed width: its bytes, also when null; variable: its length and bytes, nothing when null
//
// Where rows differ in size, buffer 1 holds rows + 1 offsets into buffer 0.
#include "base/error.hpp"
#include "lance/encoding/messages.hpp"
#include "lance/encoding/page_builder.hpp"

namespace lakeferry::lance {
namespace {

using enum message::FullZipLayout;

// Longer values go straight to the page; shorter ones are gathered first.
constexpr size_t kDirectValueBytes = 1024;

class FullZipPage final : public PageBuilder {
 public:
  FullZipPage(const PageSettings& settings, ValuePlan plan, const LeafBatch& first, bool may_borrow)
      : layers_(settings.layers),
        transform_(settings.field, settings.type, std::move(plan), first.leaf, settings.context.runtime),
        repetition_bits_(std::bit_width(layers_.MaxRepetition())),
        definition_bits_(std::bit_width(layers_.MaxDefinition())),
        control_bytes_(CeilDiv(repetition_bits_ + definition_bits_, 8)),
        borrows_(may_borrow && IsBare() && transform_.Width() == first.leaf.ValuesOf(first.slots).width),
        zipped_(settings.context.slabs) {}

  bool Accepts(const LeafBatch& batch) const override { return transform_.Accepts(batch.leaf, batch.slots); }

  void Add(const LeafBatch& batch, PageScratch& scratch) override {
    const Values values = transform_.Apply(batch.leaf, batch.slots, scratch.transform);
    entries_ += batch.levels.count;
    slots_ += values.count;
    if (borrows_) {
      zipped_.Borrow(values.Bytes());
    } else if (IsBare()) {
      zipped_.Append(values.Bytes());
    } else {
      Zip(batch.levels, values, scratch.staged);
    }
  }

  size_t Bytes() const override { return zipped_.size() + row_starts_.size() * sizeof(uint32_t); }
  bool BorrowsInput() const override { return borrows_; }

  void Finish(Page& page, PageScratch& /*scratch*/) override {
    page.AddBuffer(zipped_);
    if (NeedsRowStarts()) {
      row_starts_.Push(zipped_.size());
      AppendNarrowed(row_starts_, std::bit_ceil(CeilDiv(std::bit_width(zipped_.size()), 8)), row_index_);
      page.AddBuffer(row_index_.Bytes());
    }
    Proto layout = Proto().Int(kRepetitionBits, repetition_bits_).Int(kDefinitionBits, definition_bits_);
    IsVariable() ? layout.Int(kOffsetBits, 8 * transform_.Type().offset_width)
                 : layout.Int(kValueBits, 8 * transform_.Width());
    layout.Int(kEntries, entries_).Int(kSlots, slots_).Packed(kLayers, layers_.Codes());
    layout.Message(kValues, message::General(transform_.Plan().compression, transform_.Describe()));
    page.encoding = message::PageLayout(message::Layout::kFullZip, layout);
  }

 private:
  bool IsVariable() const { return transform_.Width() == 0; }
  bool IsBare() const { return control_bytes_ == 0 && !IsVariable(); }
  bool NeedsRowStarts() const { return repetition_bits_ > 0 || IsVariable(); }

  void Zip(const Levels& levels, const Values& values, ByteBuffer& staged) {
    staged.Clear();
    for (size_t entry = 0, slot = 0; entry < levels.count; ++entry) {
      const uint16_t repetition = levels.repetition != nullptr ? levels.repetition[entry] : 0;
      const uint16_t definition = levels.definition != nullptr ? levels.definition[entry] : 0;
      if (NeedsRowStarts() && repetition == layers_.MaxRepetition()) {
        row_starts_.Push(zipped_.size() + staged.size());
      }
      StoreAt<uint16_t>(staged.Extend(control_bytes_), repetition << definition_bits_ | definition);
      if (definition > layers_.MaxSlotDefinition()) {
        continue;
      }
      const std::string_view value = values[slot++];
      if (IsVariable()) {
        if (definition != 0) {
          continue;
        }
        StoreAt<uint64_t>(staged.Extend(transform_.Type().offset_width), value.size());
      }
      if (value.size() < kDirectValueBytes) {
        staged.Append(value);
      } else {
        zipped_.Append(staged.Bytes());
        zipped_.Append(value);
        staged.Clear();
      }
    }
    zipped_.Append(staged.Bytes());
  }

  const Layers layers_;
  ValueTransform transform_;
  const size_t repetition_bits_;
  const size_t definition_bits_;
  const size_t control_bytes_;
  const bool borrows_;
  ByteChain zipped_;
  Buffer<uint64_t> row_starts_;
  ByteBuffer row_index_;
  size_t entries_ = 0;
  size_t slots_ = 0;
};

}  // namespace

std::unique_ptr<PageBuilder> MakeFullZipPage(const PageSettings& settings, ValuePlan plan, const LeafBatch& first,
                                             bool may_borrow) {
  if (plan.dictionary) {
    Fail(
        ErrorKind::kNotSupported,
        "A row has thousands of empty lists in a row above the ENUM '{}', which Lance cannot store; cast it to VARCHAR",
        settings.field.name);
  }
  return std::make_unique<FullZipPage>(settings, std::move(plan), first, may_borrow);
}

}  // namespace lakeferry::lance

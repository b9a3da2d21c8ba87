// Decides where pages end and which layout each has. A page is planned from the first rows it gets and lasts until
// rows arrive that it cannot hold, or holds badly: readers pay for every page, so fewer are better.
#include "lance/encoding/leaf_encoder.hpp"

#include "lance/encoding/page_builder.hpp"

namespace lakeferry::lance {
namespace {

// A batch and everything made from it stay in the cache.
constexpr size_t kBatchRows = 2048;
constexpr size_t kBatchBytes = 128 * kKiB;

// From this size on, values that need no encoding are written straight from their column as a page of their own.
constexpr size_t kMinBorrowedBytes = kMiB;

class LeafFormat final : public ColumnFormat {
 public:
  LeafFormat(const Field& field, LeafPath path, size_t file_column, FileVersion version, EncodingContext& context)
      : field(field),
        type(field.Type()),
        path(std::move(path)),
        planner(type, EncodingHints::Of(field)),
        file_column(file_column),
        version(version),
        context(context) {}

  bool TakesKeyedColumns() const override { return true; }

  size_t RawBytes(const Column& column, Range rows) const override {
    const auto [leaf, slots] = path.Descend(column, rows);
    const size_t value_bytes = leaf->kind == Column::Kind::kFixed ? slots.size() * type.width : leaf->ByteSize(slots);
    return value_bytes + (path.steps.size() > 1 ? rows.size() : 0);
  }

  std::unique_ptr<ColumnEncoder> MakeEncoder(uint64_t first_row, PageSink sink) const override;

  const Field& field;
  const DataType type;
  const LeafPath path;
  const ValuePlanner planner;
  const size_t file_column;
  const FileVersion version;
  EncodingContext& context;
};

class LeafEncoder final : public ColumnEncoder {
 public:
  LeafEncoder(const LeafFormat& format, uint64_t first_row, PageSink sink)
      : format_(format), sink_(std::move(sink)), layers_(format.path), page_first_row_(first_row) {}

  void Add(const Column& column, Range rows) override {
    if (!gathered_ && Encode(column, rows, MayGather(column, rows))) {
      return;
    }
    if (!gathered_) {
      gathered_.emplace(column.EmptyCopy());
    }
    gathered_->Append(column, rows);
    if (!MayGather(*gathered_, {0, gathered_->length})) {
      EncodeGathered();
    }
  }

  void Flush() override {
    EncodeGathered();
    PageScratch scratch;
    FinishPage(scratch);
  }

  size_t EncodedBytes() const override {
    return emitted_bytes_ + (page_ ? page_->Bytes() : 0) +
           (gathered_ ? format_.RawBytes(*gathered_, {0, gathered_->length}) : 0);
  }

 private:
  // Fewer rows than a batch are the end of the input.
  bool MayGather(const Column& column, Range rows) const {
    return rows.size() >= kBatchRows && format_.path.Descend(column, rows).second.size() < kEnoughValuesToPlan &&
           column.ByteSize(rows) < std::min(format_.context.max_page_bytes, sink_.max_gathered_bytes);
  }

  void EncodeGathered() {
    if (const std::optional<Column> column = std::exchange(gathered_, std::nullopt)) {
      Encode(*column, {0, column->length}, false);
    }
  }

  // With `may_decline`, it takes no row and returns false if they are too few to plan a page well.
  bool Encode(const Column& column, Range rows, bool may_decline) {
    PageScratch scratch;
    const size_t raw_bytes = format_.RawBytes(column, rows);
    const Layers layers = layers_.Including(column, rows);
    if (layers != layers_ || PlanIsOutdated(rows)) {
      FinishPage(scratch);
      layers_ = layers;
    }

    const size_t earlier_bytes = EncodedBytes();
    const bool continues_page = page_ != nullptr;
    Shredder shredder;
    const size_t batch_rows = std::clamp<size_t>(kBatchBytes * rows.size() / (raw_bytes + 1), 1, kBatchRows);
    for (size_t begin = rows.begin; begin < rows.end; begin += batch_rows) {
      format_.context.runtime.CheckCancelled();
      const Range batch_range{begin, std::min(begin + batch_rows, rows.end)};
      const auto [leaf, slots] = format_.path.Descend(column, batch_range);
      const LeafBatch batch{shredder.Shred(layers_, column, batch_range), *leaf, slots};
      if (page_ && !page_->Accepts(batch)) {
        FinishPage(scratch);
      }
      if (!page_) {
        OpenPage(batch, format_.path.Descend(column, rows).second, raw_bytes, may_decline && begin == rows.begin);
        if (!page_) {
          return false;
        }
        planned_rows_ = rows.size();
      }
      page_->Add(batch, scratch);
      page_rows_ += batch_range.size();
    }

    const size_t added_bytes = std::max(EncodedBytes(), earlier_bytes) - earlier_bytes;
    latest_ratio_ = static_cast<double>(added_bytes) / static_cast<double>(raw_bytes + 1);
    if (!continues_page || page_rows_ <= rows.size()) {
      planned_ratio_ = latest_ratio_;
    }
    // Callers cut where readers like a page to end, so it ends here if as many rows again would overfill it.
    if (page_ && (page_->BorrowsInput() || page_->Bytes() + added_bytes > format_.context.max_page_bytes)) {
      FinishPage(scratch);
    }
    return true;
  }

  // The plan came from too few rows to trust, or the data has since changed its nature.
  bool PlanIsOutdated(Range next_rows) const {
    return (planned_rows_ < kBatchRows && next_rows.size() >= 4 * planned_rows_) ||
           latest_ratio_ > 1.5 * planned_ratio_ + 0.05;
  }

  void OpenPage(const LeafBatch& first, Range sample, size_t raw_bytes, bool may_decline) {
    const PageSettings settings{format_.field, format_.type, format_.version, layers_, format_.context};
    page_ = TryConstantPage(settings, first);
    if (page_) {
      return;
    }
    const ValuePlanner::Limits limits{!FitsMiniBlocks(settings, first.levels), avoid_dictionary_};
    ValuePlan plan = format_.planner.Plan(first.leaf, sample, limits);
    if (plan.wants_more_values && may_decline) {
      return;
    }
    page_ = plan.full_zip ? MakeFullZipPage(settings, std::move(plan), first, raw_bytes >= kMinBorrowedBytes)
                          : MakeMiniBlockPage(settings, std::move(plan), first);
  }

  void FinishPage(PageScratch& scratch) {
    if (!page_) {
      return;
    }
    Page page{format_.file_column, page_first_row_, page_rows_};
    page_->Finish(page, scratch);
    emitted_bytes_ += page.Bytes();
    avoid_dictionary_ |= page_->WastesDictionary();
    if (!page_->BorrowsInput()) {
      page.owner = std::move(page_);
    }
    sink_(page);
    page_.reset();
    page_first_row_ += page_rows_;
    page_rows_ = 0;
  }

  const LeafFormat& format_;
  const PageSink sink_;
  Layers layers_;

  std::optional<Column> gathered_;  // Rows that wait for more, to be planned together.
  std::unique_ptr<PageBuilder> page_;
  uint64_t page_first_row_;
  size_t page_rows_ = 0;
  size_t emitted_bytes_ = 0;

  size_t planned_rows_ = 0;
  bool avoid_dictionary_ = false;
  double planned_ratio_ = 0;
  double latest_ratio_ = 0;
};

std::unique_ptr<ColumnEncoder> LeafFormat::MakeEncoder(uint64_t first_row, PageSink sink) const {
  return std::make_unique<LeafEncoder>(*this, first_row, std::move(sink));
}

}  // namespace

std::unique_ptr<ColumnFormat> MakeLeafFormat(const Field& leaf, LeafPath path, size_t file_column, FileVersion version,
                                             EncodingContext& context) {
  return std::make_unique<LeafFormat>(leaf, std::move(path), file_column, version, context);
}

}  // namespace lakeferry::lance

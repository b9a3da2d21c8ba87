// A mini-block page has these buffers, where W is u32 in 2.2 and u16 in 2.1:
//
//   chunk words        W per chunk: (bytes / 8 - 1) << 4 | log2(slots); the last chunk has 0 for any number of slots
//   chunks             u16 level count, u16 size per level stream, W size per value buffer; then those parts
//   dictionary         if the chunks hold keys
//   repetition index   with lists, per chunk: u64 rows that end in it, u64 levels of a row that continues
//
// A chunk's header and each of its parts are padded to 8 bytes. Chunks ignore the borders of batches: what does not
// fill one waits for the next batch.
#include "lance/encoding/chunk_codec.hpp"
#include "lance/encoding/kernels.hpp"
#include "lance/encoding/level_codec.hpp"
#include "lance/encoding/messages.hpp"
#include "lance/encoding/page_builder.hpp"

namespace lakeferry::lance {
namespace {

enum MiniBlockLayout : uint32_t {
  kRepetition = 1,
  kDefinition = 2,
  kValues = 3,
  kDictionary = 4,
  kDictionaryEntries = 5,
  kLayers = 6,
  kBufferCount = 7,
  kRepetitionIndexDepth = 8,
  kSlots = 9,
  kHasLargeChunks = 10,
};

constexpr size_t kPartAlignment = 8;
constexpr size_t kMinCompressedDictionaryBytes = 1024;

// Keeps each level stream within its u16 size, and a 2.1 chunk within 32 KiB.
size_t MaxChunkLevels(const Layers& layers) {
  const size_t bits = std::bit_width(layers.MaxRepetition()) + std::bit_width(layers.MaxDefinition());
  return 12 * kKiB * 8 / std::max<size_t>(bits, 6);
}

// A chunk needs two slots, which may have a gap of slotless entries before, between and after them.
size_t MaxGap(const Layers& layers) {
  return MaxChunkLevels(layers) / 4;
}

// The longest run of entries without a slot, counting `gap` more before the first. `gap` becomes the run at the end.
size_t LongestGap(const Levels& levels, const Layers& layers, size_t& gap) {
  size_t longest = 0;
  for (size_t entry = 0; entry < levels.count; ++entry) {
    gap = levels.definition[entry] > layers.MaxSlotDefinition() ? gap + 1 : 0;
    longest = std::max(longest, gap);
  }
  return longest;
}

bool HasGaps(const Layers& layers) {
  return layers.MaxDefinition() > layers.MaxSlotDefinition();
}

void Pad(ByteBuffer& out) {
  const size_t padding = RoundUp(out.size(), kPartAlignment) - out.size();
  StoreAt<uint64_t>(out.Extend(padding), 0);
}

class MiniBlockPage final : public PageBuilder {
 public:
  MiniBlockPage(const PageSettings& settings, ValuePlan plan, const LeafBatch& first)
      : layers_(settings.layers),
        is_v22_(settings.version == FileVersion::kV22),
        transform_(settings.field, settings.type, std::move(plan), first.leaf, settings.context.runtime),
        codec_(transform_),
        repetition_codec_(ChooseCodec(layers_.MaxRepetition(), first.levels.repetition, first.levels.count)),
        definition_codec_(ChooseCodec(layers_.MaxDefinition(), first.levels.definition, first.levels.count)),
        waiting_values_(transform_.Width() == 0 ? Column::Kind::kVariable : Column::Kind::kFixed, transform_.Width()),
        chunks_(settings.context.slabs) {}

  bool Accepts(const LeafBatch& batch) const override {
    size_t gap = trailing_gap_;
    const bool few_gaps = gap + batch.levels.count - batch.slots.size() <= MaxGap(layers_);
    return (few_gaps || LongestGap(batch.levels, layers_, gap) <= MaxGap(layers_)) &&
           transform_.Accepts(batch.leaf, batch.slots);
  }

  void Add(const LeafBatch& batch, PageScratch& scratch) override {
    Values values = transform_.Apply(batch.leaf, batch.slots, scratch.transform);
    Levels levels = batch.levels;
    slots_ += values.count;
    TrackTrailingGap(levels);
    const bool joins_waiting = waiting_values_.length > 0;
    if (joins_waiting) {
      waiting_values_.AppendValues(values);
      waiting_levels_.Append(levels);
      values = waiting_values_.AllValues();
      levels = waiting_levels_.View();
    }
    const size_t available = values.count;
    WriteChunks(levels, values, false, scratch);
    if (!joins_waiting || values.count < available) {
      waiting_levels_.Assign(levels);
      joins_waiting ? waiting_values_.DropFirstValues(available - values.count) : waiting_values_.AppendValues(values);
    }
  }

  size_t Bytes() const override { return chunks_.size() + transform_.DictionaryBytes(); }

  bool WastesDictionary() const override {
    const Column* entries = transform_.DictionaryEntries();
    return entries != nullptr && entries->length > slots_ / 2;
  }

  void Finish(Page& page, PageScratch& scratch) override {
    Levels levels = waiting_levels_.View();
    Values values = waiting_values_.AllValues();
    WriteChunks(levels, values, true, scratch);
    chunk_words_[chunk_words_.size() - WordBytes()] &= static_cast<char>(0xf0);
    page.AddBuffer(chunk_words_.Bytes());
    page.AddBuffer(chunks_);

    Proto layout = Proto().Message(kValues, codec_.Describe()).Packed(kLayers, layers_.Codes());
    layout.Int(kBufferCount, codec_.BufferCount()).Int(kSlots, slots_).Int(kHasLargeChunks, is_v22_ ? 1 : 0);
    if (const Column* entries = transform_.DictionaryEntries()) {
      layout.Message(kDictionary, EncodeDictionary(entries->AllValues(), scratch.uncompressed));
      layout.Int(kDictionaryEntries, entries->length);
      page.AddBuffer(dictionary_.Bytes());
    }
    if (HasLists()) {
      layout.Message(kRepetition, repetition_codec_.Describe()).Int(kRepetitionIndexDepth, 1);
      page.AddBuffer(repetition_index_.Bytes());
    }
    if (layers_.MaxDefinition() > 0) {
      layout.Message(kDefinition, definition_codec_.Describe());
    }
    page.encoding = message::PageLayout(message::Layout::kMiniBlock, layout);
  }

 private:
  bool HasLists() const { return layers_.MaxRepetition() > 0; }
  size_t WordBytes() const { return is_v22_ ? sizeof(uint32_t) : sizeof(uint16_t); }

  // Some readers of 2.1 crash on levels as runs.
  LevelCodec ChooseCodec(uint16_t max_level, const uint16_t* levels, size_t count) const {
    return is_v22_ && levels != nullptr ? LevelCodec::Smallest(max_level, {levels, count})
                                        : LevelCodec::Bitpacked(max_level);
  }

  void TrackTrailingGap(const Levels& levels) {
    size_t end = levels.count;
    while (HasGaps(layers_) && end > 0 && levels.definition[end - 1] > layers_.MaxSlotDefinition()) {
      --end;
    }
    trailing_gap_ = (end == 0 ? trailing_gap_ : 0) + levels.count - end;
  }

  // The entries up to and including the given number of slots.
  size_t LevelsOfSlots(const Levels& levels, size_t slots) const {
    size_t entries = slots;
    for (size_t counted = 0; HasGaps(layers_) && counted < entries;) {
      const size_t start = std::exchange(counted, entries);
      entries += CountGreater(levels.definition + start, entries - start, layers_.MaxSlotDefinition());
    }
    return entries;
  }

  // Leaves what was not written in `levels` and `values`.
  void WriteChunks(Levels& levels, Values& values, bool ends_page, PageScratch& scratch) {
    const size_t max_levels = MaxChunkLevels(layers_);
    // With lists, one slot stays behind for the slotless entries that may end the page.
    const size_t held_back = HasLists() ? 1 : 0;
    while (values.count > 0) {
      const size_t full = codec_.FullChunk(values);
      size_t slots = values.count;
      size_t entries = levels.count;
      if (values.count >= full + held_back || levels.count > max_levels) {
        slots = std::bit_floor(std::min(full, values.count - held_back));
        while ((entries = LevelsOfSlots(levels, slots)) > max_levels) {
          slots /= 2;
        }
      } else if (!ends_page) {
        return;
      }
      WriteChunk(levels.Slice(0, entries), values.Slice(0, slots), scratch);
      if (HasLists()) {
        IndexChunk(levels, entries);
      }
      levels = levels.Slice(entries, levels.count - entries);
      values = values.Slice(slots, values.count - slots);
    }
  }

  void WriteChunk(const Levels& levels, const Values& values, PageScratch& scratch) {
    const size_t streams = (HasLists() ? 1 : 0) + (layers_.MaxDefinition() > 0 ? 1 : 0);
    ByteBuffer& out = scratch.staged;
    out.Clear();
    out.Fill(RoundUp((1 + streams) * sizeof(uint16_t) + codec_.BufferCount() * WordBytes(), kPartAlignment), 0);
    StoreAt<uint16_t>(out.data(), streams > 0 ? levels.count : 0);

    size_t header_end = sizeof(uint16_t);
    size_t part_start = out.size();
    const auto end_part = [&](size_t size_bytes) {
      const uint64_t size = out.size() - part_start;
      std::memcpy(&out[header_end], &size, size_bytes);
      header_end += size_bytes;
      Pad(out);
      part_start = out.size();
    };
    if (HasLists()) {
      repetition_codec_.Encode({levels.repetition, levels.count}, out);
      end_part(sizeof(uint16_t));
    }
    if (layers_.MaxDefinition() > 0) {
      definition_codec_.Encode({levels.definition, levels.count}, out);
      end_part(sizeof(uint16_t));
    }
    const std::string_view second_buffer = codec_.Encode(values, out, scratch.uncompressed);
    end_part(WordBytes());
    if (codec_.BufferCount() > 1) {
      out.Append(second_buffer);
      end_part(WordBytes());
    }
    chunks_.Append(out.Bytes());
    const size_t word = (out.size() / kPartAlignment - 1) << 4 | (std::bit_width(values.count) - 1);
    StoreAt<uint32_t>(chunk_words_.Extend(WordBytes()), word);
  }

  // `levels` starts with the chunk's entries and goes on to whatever follows.
  void IndexChunk(const Levels& levels, size_t entries) {
    const uint16_t row_start = layers_.MaxRepetition();
    const bool row_continues = entries < levels.count && levels.repetition[entries] != row_start;
    size_t last_row = row_continues ? entries - 1 : entries;
    while (row_continues && last_row > 0 && levels.repetition[last_row] != row_start) {
      --last_row;
    }
    repetition_index_.Push(CountGreater(levels.repetition + 1, entries - 1, row_start - 1) + (row_continues ? 0 : 1));
    repetition_index_.Push(entries - last_row);
  }

  Proto EncodeDictionary(const Values& entries, ByteBuffer& scratch) {
    const DataType& type = transform_.Type();
    scratch.Clear();
    SerializeDictionary(entries, type.width, type.offset_width, scratch);
    Compression compression;
    if (is_v22_ && scratch.size() >= kMinCompressedDictionaryBytes) {
      compression =
          transform_.Plan().compression ? transform_.Plan().compression : Compression{Compression::Codec::kLz4};
    }
    Compress(compression, scratch.Bytes(), dictionary_);
    return message::General(
        compression, entries.IsVariable() ? message::Variable(type.offset_width) : message::Flat(8 * type.width));
  }

  const Layers layers_;
  const bool is_v22_;
  ValueTransform transform_;
  ChunkCodec codec_;
  const LevelCodec repetition_codec_;
  const LevelCodec definition_codec_;

  Column waiting_values_;
  LevelBuffer waiting_levels_;
  size_t trailing_gap_ = 0;
  size_t slots_ = 0;

  ByteBuffer chunk_words_;
  ByteChain chunks_;
  ByteBuffer dictionary_;
  Buffer<uint64_t> repetition_index_;
};

}  // namespace

bool FitsMiniBlocks(const PageSettings& settings, const Levels& levels) {
  size_t gap = 0;
  return !HasGaps(settings.layers) || LongestGap(levels, settings.layers, gap) <= MaxGap(settings.layers);
}

std::unique_ptr<PageBuilder> MakeMiniBlockPage(const PageSettings& settings, ValuePlan plan, const LeafBatch& first) {
  return std::make_unique<MiniBlockPage>(settings, std::move(plan), first);
}

}  // namespace lakeferry::lance

#include "lance/encoding/levels.hpp"

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

// Stands in for the level of a null that the schema forbids.
constexpr uint16_t kForbiddenNull = UINT16_MAX;

// Calls visit(depth, column, rows) for each node of the path, top first.
template <typename Visit>
void Walk(const LeafPath& path, const Column& top, Range rows, Visit visit) {
  const Column* column = &top;
  for (size_t depth = 0; depth < path.steps.size(); ++depth) {
    if (depth > 0) {
      rows = column->ChildRange(rows);
      column = &column->children[path.steps[depth].child];
    }
    visit(depth, *column, rows);
  }
}

bool HasEmptyList(const Column& list, Range rows) {
  for (size_t row = rows.begin; row < rows.end; ++row) {
    if (list.offsets[row] == list.offsets[row + 1] && list.IsValid(row)) {
      return true;
    }
  }
  return false;
}

void ResetToZeros(Buffer<uint16_t>& levels, size_t count) {
  levels.Clear();
  levels.Fill(count, 0);
}

}  // namespace

std::pair<const Column*, Range> LeafPath::Descend(const Column& top, Range rows) const {
  std::pair<const Column*, Range> leaf;
  Walk(*this, top, rows, [&](size_t /*depth*/, const Column& column, Range range) { leaf = {&column, range}; });
  return leaf;
}

// `levels` may be the end of this buffer's own content.
void LevelBuffer::Assign(const Levels& levels) {
  repetition_.Clear();
  definition_.Clear();
  count_ = 0;
  Append(levels);
}

void LevelBuffer::Append(const Levels& levels) {
  for (auto [source, target] :
       {std::pair(levels.repetition, &repetition_), std::pair(levels.definition, &definition_)}) {
    if (source != nullptr) {
      std::memmove(target->Extend(levels.count), source, levels.count * sizeof(uint16_t));
    }
  }
  count_ += levels.count;
}

Levels LevelBuffer::View() const {
  return {repetition_.data(), definition_.data(), count_};
}

Layers::Layers(const LeafPath& path) : path_(&path), layers_(path.steps.size()) {
  Renumber();
}

Layers Layers::Including(const Column& top, Range rows) const {
  Layers wider = *this;
  Walk(*path_, top, rows, [&](size_t depth, const Column& column, Range range) {
    const LeafPath::Step& step = path_->steps[depth];
    Layer& layer = wider.layers_[depth];
    if (layer.null_level == 0 && step.nullable && column.HasNulls(range)) {
      layer.null_level = 1;
    }
    if (layer.empty_level == 0 && step.is_list && HasEmptyList(column, range)) {
      layer.empty_level = 1;
    }
  });
  wider.Renumber();
  return wider;
}

void Layers::Renumber() {
  max_repetition_ = max_definition_ = 0;
  for (size_t depth = layers_.size(); depth-- > 0;) {
    Layer& layer = layers_[depth];
    layer.highest_inner_level = max_definition_;
    max_repetition_ += path_->steps[depth].is_list ? 1 : 0;
    for (uint16_t* level : {&layer.null_level, &layer.empty_level}) {
      *level = *level != 0 ? ++max_definition_ : 0;
    }
    if (max_repetition_ == 0) {
      max_slot_definition_ = max_definition_;
    }
  }
}

std::vector<int> Layers::Codes() const {
  enum Code { kValidItem = 1, kValidList, kNullableItem, kNullableList, kEmptyableList, kNullAndEmptyList };
  std::vector<int> codes;
  for (size_t depth = layers_.size(); depth-- > 0;) {
    const bool has_nulls = layers_[depth].null_level != 0;
    if (!path_->steps[depth].is_list) {
      codes.push_back(has_nulls ? kNullableItem : kValidItem);
    } else if (layers_[depth].empty_level != 0) {
      codes.push_back(has_nulls ? kNullAndEmptyList : kEmptyableList);
    } else {
      codes.push_back(has_nulls ? kNullableList : kValidList);
    }
  }
  return codes;
}

Levels Shredder::Shred(const Layers& layers, const Column& top, Range rows) {
  const LeafPath& path = *layers.path_;
  if (path.steps.size() == 1 && layers.MaxDefinition() == 0 && !top.HasNulls(rows)) {
    return {nullptr, nullptr, rows.size()};
  }
  ResetToZeros(definition_, rows.size());
  ResetToZeros(repetition_, layers.MaxRepetition() > 0 ? rows.size() : 0);
  max_row_definition_ = layers.MaxDefinition();
  Walk(path, top, rows, [&](size_t depth, const Column& column, Range range) {
    const Layers::Layer& layer = layers.layers_[depth];
    if (column.HasNulls(range)) {
      const bool nullable = path.steps[depth].nullable;
      MarkNulls(&column.validity[range.begin], range.size(), nullable ? layer.null_level : kForbiddenNull);
      if (!nullable && std::ranges::find(definition_, kForbiddenNull) != definition_.end()) {
        Fail(ErrorKind::kInvalidInput, "The column '{}' is declared NOT NULL but holds NULL; filter or replace those",
             path.name);
      }
    }
    if (path.steps[depth].is_list) {
      ExpandLists(&column.offsets[range.begin], range.size(), layer.empty_level);
      max_row_definition_ = layer.highest_inner_level;
    }
  });
  return {layers.MaxRepetition() > 0 ? repetition_.data() : nullptr,
          layers.MaxDefinition() > 0 ? definition_.data() : nullptr, definition_.size()};
}

// The outermost null decides an entry's level, so entries that already have one keep it.
void Shredder::MarkNulls(const uint8_t* __restrict validity, size_t rows, uint16_t null_level) {
  uint16_t* __restrict definition = definition_.data();
  const size_t entries = definition_.size();
  if (entries == rows) {
    for (size_t entry = 0; entry < entries; ++entry) {
      definition[entry] = (definition[entry] | validity[entry]) != 0 ? definition[entry] : null_level;
    }
    return;
  }
  const uint16_t max_row_definition = max_row_definition_;
  for (size_t entry = 0, row = 0; entry < entries; ++entry) {
    const uint16_t level = definition[entry];
    definition[entry] = level | (null_level & -static_cast<uint16_t>((level | validity[row]) == 0));
    row += level <= max_row_definition ? 1 : 0;
  }
}

// Each entry becomes one per item of its list, or stays alone. All but the first of a list have level 0 in both
// streams.
void Shredder::ExpandLists(const uint32_t* offsets, size_t rows, uint16_t empty_level) {
  const size_t entries = definition_.size();
  const size_t most = entries + (offsets[rows] - offsets[0]);
  ResetToZeros(expanded_repetition_, most);
  ResetToZeros(expanded_definition_, most);
  const uint16_t max_row_definition = max_row_definition_;
  size_t position = 0;
  const auto expand = [&](auto has_row) {
    for (size_t entry = 0, row = 0; entry < entries; ++entry) {
      const uint16_t level = definition_[entry];
      const size_t next_row = row + (has_row(level) ? 1 : 0);
      const uint32_t items = offsets[next_row] - offsets[row];
      expanded_repetition_[position] = repetition_[entry] + 1;
      expanded_definition_[position] = level | (empty_level & -static_cast<uint16_t>((level | items) == 0));
      position += std::max<uint32_t>(items, 1);
      row = next_row;
    }
  };
  entries == rows ? expand([](uint16_t /*level*/) { return true; })
                  : expand([=](uint16_t level) { return level <= max_row_definition; });
  expanded_repetition_.Resize(position);
  expanded_definition_.Resize(position);
  std::swap(repetition_, expanded_repetition_);
  std::swap(definition_, expanded_definition_);
}

}  // namespace lakeferry::lance

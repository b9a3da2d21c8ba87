#include "base/column.hpp"

#include <limits>
#include <memory>
#include <stdexcept>

#include "base/error.hpp"

namespace lakeferry {
namespace {

void CheckOffsetFits(size_t offset) {
  if (offset > std::numeric_limits<uint32_t>::max()) {
    Fail(ErrorKind::kNotSupported, "More than 4 GiB of one column met in a page; store values this large as blobs");
  }
}

// Continues `target` with the lengths that `count` + 1 offsets describe.
void AppendOffsets(Buffer<uint32_t>& target, const uint32_t* source, size_t count) {
  const uint32_t last = target[target.size() - 1];
  CheckOffsetFits(size_t{last} + source[count] - source[0]);
  const uint32_t shift = last - source[0];
  uint32_t* added = target.Extend(count);
  for (size_t index = 0; index < count; ++index) {
    added[index] = source[index + 1] + shift;
  }
}

void AppendLeafValues(Column& target, const Values& source) {
  if (source.IsVariable()) {
    AppendOffsets(target.offsets, source.offsets, source.count);
  }
  target.values.Append(source.Bytes());
}

void AppendEntries(Column& target, const Values& entries, std::span<const uint32_t> keys) {
  constexpr size_t kShortCopy = 32;
  size_t end = target.values.size();
  uint32_t* ends = target.offsets.Extend(keys.size());
  for (const uint32_t key : keys) {
    *ends++ = static_cast<uint32_t>(end += entries.offsets[key + 1] - entries.offsets[key]);
  }
  CheckOffsetFits(end);
  char* next = target.values.Extend(end - target.values.size());
  for (const uint32_t key : keys) {
    const char* start = entries.data + entries.offsets[key];
    const size_t length = entries.offsets[key + 1] - entries.offsets[key];
    length <= kShortCopy ? std::memcpy(next, start, kShortCopy) : std::memcpy(next, start, length);
    next += length;
  }
}

}  // namespace

Column::Column(Kind kind, size_t width, std::vector<Column> children)
    : kind(kind), width(width), children(std::move(children)) {
  values.Reserve(0);
  Clear();
}

Column Column::EmptyCopy() const {
  Column copy(kind, width);
  copy.takes_keys = takes_keys;
  std::ranges::transform(children, std::back_inserter(copy.children), &Column::EmptyCopy);
  return copy;
}

bool Column::HasNulls(Range rows) const {
  return !validity.empty() && std::memchr(validity.data() + rows.begin, 0, rows.size()) != nullptr;
}

Range Column::ChildRange(Range rows) const {
  switch (kind) {
    case Kind::kList:
      return {offsets[rows.begin], offsets[rows.end]};
    case Kind::kArray:
      return {rows.begin * width, rows.end * width};
    default:
      return rows;
  }
}

Values Column::ValuesOf(Range rows) const {
  if (IsKeyed()) {
    throw std::logic_error("A keyed column has no run of values");
  }
  if (kind == Kind::kVariable) {
    return Entries().Slice(rows.begin, rows.size());
  }
  if (kind == Kind::kArray) {
    const Values items = children.front().ValuesOf(ChildRange(rows));
    return {items.data, nullptr, items.width * width, rows.size()};
  }
  return {values.data() + rows.begin * width, nullptr, width, rows.size()};
}

void Column::RemoveKeys() {
  if (IsKeyed()) {
    Column plain(kind);
    AppendEntries(plain, Entries(), keys);
    offsets = std::move(plain.offsets);
    values = std::move(plain.values);
    keys.Clear();
  }
}

size_t Column::ByteSize(Range rows) const {
  size_t bytes = offsets.empty() ? 0 : rows.size() * sizeof(uint32_t);
  if (IsKeyed()) {
    bytes += rows.size() * CeilDiv(values.size(), Entries().count);
  } else if (children.empty()) {
    bytes += ValuesOf(rows).ByteSize();
  }
  for (const Column& child : children) {
    bytes += child.ByteSize(ChildRange(rows));
  }
  return bytes;
}

size_t Column::CapacityBytes() const {
  size_t bytes = validity.CapacityBytes() + offsets.CapacityBytes() + values.CapacityBytes() + keys.CapacityBytes();
  for (const Column& child : children) {
    bytes += child.CapacityBytes();
  }
  return bytes;
}

uint8_t* Column::AddRows(size_t count, bool has_nulls) {
  const size_t earlier = std::exchange(length, length + count);
  if (has_nulls) {
    validity.Fill(earlier - validity.size(), 1);
    return validity.Extend(count);
  }
  if (!validity.empty()) {
    validity.Fill(count, 1);
  }
  return nullptr;
}

void Column::Append(const Column& source, Range rows) {
  RemoveKeys();
  if (uint8_t* valid = AddRows(rows.size(), source.HasNulls(rows))) {
    std::copy_n(source.validity.data() + rows.begin, rows.size(), valid);
  }
  if (source.IsKeyed()) {
    AppendEntries(*this, source.Entries(), {&source.keys[rows.begin], rows.size()});
  } else if (children.empty()) {
    AppendLeafValues(*this, source.ValuesOf(rows));
  } else if (kind == Kind::kList) {
    AppendOffsets(offsets, source.offsets.data() + rows.begin, rows.size());
  }
  for (size_t index = 0; index < children.size(); ++index) {
    children[index].Append(source.children[index], source.ChildRange(rows));
  }
}

void Column::AppendValues(const Values& source) {
  RemoveKeys();
  AddRows(source.count, false);
  AppendLeafValues(*this, source);
}

void Column::AppendValue(std::string_view bytes) {
  RemoveKeys();
  AddRows(1, false);
  if (kind == Kind::kVariable) {
    CheckOffsetFits(values.size() + bytes.size());
    offsets.Push(static_cast<uint32_t>(values.size() + bytes.size()));
  }
  values.Append(bytes.data(), kind == Kind::kVariable ? bytes.size() : width);
}

void Column::AppendNull() {
  RemoveKeys();
  *AddRows(1, true) = 0;
  if (!offsets.empty()) {
    offsets.Push(offsets[length - 1]);
  } else if (kind == Kind::kStruct) {
    std::ranges::for_each(children, &Column::AppendNull);
  } else {
    Column* items = this;
    size_t count = 1;
    for (; items->kind == Kind::kArray; items = &items->children.front()) {
      count *= items->width;
      items->children.front().AddRows(count, false);
    }
    items->values.Fill(count * items->width, 0);
  }
}

void Column::DropFirstValues(size_t count) {
  const std::string_view kept = ValuesOf({count, length}).Bytes();
  const auto dropped_bytes = static_cast<uint32_t>(kept.data() - values.data());
  std::memmove(values.data(), kept.data(), kept.size());
  values.Resize(kept.size());
  length -= count;
  if (kind == Kind::kVariable) {
    std::transform(offsets.begin() + count, offsets.end(), offsets.begin(),
                   [&](uint32_t offset) { return offset - dropped_bytes; });
    offsets.Resize(length + 1);
  }
}

void Column::Clear() {
  length = 0;
  validity.Clear();
  offsets.Clear();
  values.Clear();
  keys.Clear();
  if (kind == Kind::kVariable || kind == Kind::kList) {
    offsets.Push(0);
  }
  std::ranges::for_each(children, &Column::Clear);
}

}  // namespace lakeferry

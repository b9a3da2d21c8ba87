#include "ducklake/register/facts.hpp"

#include <fmt/core.h>

#include <cmath>

#include "ducklake/sql_text.hpp"

namespace lakeferry::ducklake::registration {
namespace {

using duckdb::Value;
using From = MappedLeaf::From;

Facts FromFooter(const Footer& footer, size_t leaf) {
  const LeafStatistics& statistics = footer.leaves[leaf];
  Facts facts{.bytes = statistics.bytes, .entries = statistics.entries, .nulls = statistics.nulls};
  if (statistics.has_bounds) {
    facts.min = footer.layout->Decode(leaf, statistics.min);
    facts.max = footer.layout->Decode(leaf, statistics.max);
    if (facts.min.IsNull() || facts.max.IsNull() || facts.max < facts.min) {
      facts.min = facts.max = Value();
    }
  }
  facts.may_hold_nan = footer.layout->LeafType(leaf).IsFloating() && !facts.IsAllNull() &&
                       (facts.min.IsNull() || !footer.bounds_rule_out_nan);
  return facts;
}

Facts FromConstant(const Value& value, int64_t rows) {
  Facts facts{.entries = rows, .nulls = value.IsNull() ? rows : 0};
  if (!value.IsNull() && HasBounds(value.type())) {
    facts.may_hold_nan = value.type().IsFloating() && std::isnan(value.GetValue<double>());
    if (!facts.may_hold_nan && value.ToString().find('\0') == std::string::npos) {
      facts.min = facts.max = value;
    }
  }
  return facts;
}

}  // namespace

Facts FindFacts(const MappedLeaf& leaf, const PlannedFile& file) {
  const Footer& footer = file.source->footer;
  switch (leaf.from) {
    case From::kFile:
      return FromFooter(footer, leaf.position);
    case From::kFolder:
      return FromConstant(file.folder_values[leaf.position], footer.rows);
    case From::kConstant:
      return FromConstant(leaf.constant, footer.rows);
    default:
      return {.entries = footer.rows, .may_hold_nan = leaf.type.IsFloating()};
  }
}

const duckdb::LogicalType& BoundType(const MappedLeaf& leaf, const PlannedFile& file) {
  return leaf.from == From::kFile ? file.source->footer.layout->LeafType(leaf.position) : leaf.type;
}

std::string ScanOf(const PlannedFile& file) {
  return ReadParquet(file.source->Path());
}

std::string ColumnInScan(const Group& group, const MappedLeaf& leaf) {
  return QuoteIdentifier(group.mapping.names.at(leaf.top->id).name);
}

}  // namespace lakeferry::ducklake::registration

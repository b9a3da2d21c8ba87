// JSONB, the big-endian binary form in which Lance stores a `json` column. A container is:
//
//   u32 kind << 28 | count       2: one scalar, with count 0; 4: object; 8: array
//   u32 type << 28 | size        per entry; an object lists its sorted keys, then its values
//   the entries' bytes
#pragma once

#include "base/column.hpp"

namespace lakeferry::lance {

// Adds one value to a variable-width column. False for what JSONB cannot hold: text that is no JSON, repeats a key,
// or is too large or too deep.
bool AppendJsonb(std::string_view json, Column& out);

}  // namespace lakeferry::lance

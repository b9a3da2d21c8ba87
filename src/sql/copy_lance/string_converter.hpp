// Copies strings and blobs, each distinct one only once where the column allows that and it pays.
#pragma once

#include "sql/copy_lance/converter.hpp"

namespace lakeferry::sql {

// Fails when one row has more than `max_bytes`.
ConverterPtr CopyStrings(size_t max_bytes, std::string path);

}  // namespace lakeferry::sql

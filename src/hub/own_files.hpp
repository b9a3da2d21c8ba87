// Finds the files of a split in the repository itself, by the rules of the `datasets` library: the card's `data_files`,
// or else the names of files and folders.
#pragma once

#include "hub/split.hpp"

namespace lakeferry::hub {

// Sets `problem` unless the split's files are Parquet. Fails if the card keeps only some of their rows or columns.
SplitFiles FindOwnFiles(const Client& client, const Revision& source, const SplitRequest& request);

}  // namespace lakeferry::hub

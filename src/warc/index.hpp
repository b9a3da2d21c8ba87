// An index of the byte ranges to read.
#pragma once

#include <vector>

#include "warc/stream.hpp"

namespace lakeferry::warc {

// Reads a JSON-lines, CDXJ or CDX index, and returns the sorted extents that it lists for each of `archives`.
std::vector<std::vector<Extent>> ReadIndex(Source index, const std::vector<std::string>& archives,
                                           std::shared_ptr<Runtime> runtime);

}  // namespace lakeferry::warc

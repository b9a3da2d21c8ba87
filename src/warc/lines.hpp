// Text files that say what to read, such as an index or a list of paths. They may be compressed.
#pragma once

#include <functional>

#include "warc/archive.hpp"

namespace lakeferry::warc {

// Visits each line that is not blank, trimmed, with its number.
void ForEachLine(Source source, std::shared_ptr<Runtime> runtime,
                 const std::function<void(std::string_view line, size_t number)>& visit);

}  // namespace lakeferry::warc

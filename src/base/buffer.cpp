#include "base/buffer.hpp"

#include <sys/mman.h>

#include <new>

namespace lakeferry {

void* Reallocate(void* memory, size_t bytes) {
  constexpr size_t kPage = 4 * kKiB;
  char* grown = static_cast<char*>(std::realloc(memory, bytes));
  if (grown == nullptr) {
    throw std::bad_alloc();
  }
  // The advice covers all of it, since a mapping in parts cannot grow in place.
  if (bytes >= kHugePageBytes) {
    const size_t lead = reinterpret_cast<uintptr_t>(grown) % kPage;
    madvise(grown - lead, lead + bytes, MADV_HUGEPAGE);
  }
  return grown;
}

Region AllocateRegion(size_t bytes) {
  if (bytes < kHugePageBytes / 2) {
    return Region(static_cast<char*>(Reallocate(nullptr, bytes)));
  }
  const size_t rounded = RoundUp(bytes, kHugePageBytes);
  Region pages(static_cast<char*>(std::aligned_alloc(kHugePageBytes, rounded)));
  if (!pages) {
    throw std::bad_alloc();
  }
  madvise(pages.get(), rounded, MADV_HUGEPAGE);
  return pages;
}

}  // namespace lakeferry

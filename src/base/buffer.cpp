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
  if (bytes < kHugePageBytes) {
    return Region(static_cast<char*>(Reallocate(nullptr, bytes)));
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, kHugePageBytes, bytes) != 0) {
    throw std::bad_alloc();
  }
  madvise(memory, bytes, MADV_HUGEPAGE);
  return Region(static_cast<char*>(memory));
}

}  // namespace lakeferry

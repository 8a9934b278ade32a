#include "cli/heap.hpp"

#include <cstdint>
#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace symshape::cli {

void use_huge_pages() {
#ifdef __GLIBC__
  constexpr std::uintptr_t kHugePage = 2 << 20;
  constexpr int kRoom = 30 << 20;
  // Large blocks come from the heap too, and what is freed is used again.
  mallopt(M_TOP_PAD, kRoom);
  mallopt(M_MMAP_THRESHOLD, kRoom);
  mallopt(M_TRIM_THRESHOLD, 2 * kRoom);

  // This grows the heap, and is then cut so that what comes next starts a huge page.
  char* const skipped = static_cast<char*>(std::malloc(2 * kHugePage));
  if (skipped == nullptr) return;
  const std::uintptr_t gap = kHugePage - reinterpret_cast<std::uintptr_t>(skipped) % kHugePage;
  madvise(skipped + gap, kRoom, MADV_HUGEPAGE);
  [[maybe_unused]] static void* const volatile kKept = std::realloc(skipped, gap);
#endif
}

}  // namespace symshape::cli

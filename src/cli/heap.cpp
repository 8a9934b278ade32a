#include "cli/heap.hpp"

#include <cstdint>
#include <cstdlib>
#include <limits>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#endif

namespace symshape::cli {

void use_huge_pages() {
#ifdef __GLIBC__
  constexpr std::size_t kHugePage = 2 << 20;
  constexpr int kRoom = 512 << 20;
  constexpr int kUsualPad = 128 << 10;
  // Over what the heap has left, so that it grows by all the room at once.
  constexpr std::size_t kFirstBlock = 2 * kUsualPad;
  mallopt(M_MMAP_THRESHOLD, 2 * kFirstBlock);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  mallopt(M_TOP_PAD, kRoom);
  char* const skipped = static_cast<char*>(std::malloc(kFirstBlock));
  mallopt(M_TOP_PAD, kUsualPad);
  if (skipped == nullptr) return;

  // A stretch that has been written to stays in small pages, so the block takes the rest of its
  // own.
  const std::size_t gap =
      kFirstBlock + kHugePage - reinterpret_cast<std::uintptr_t>(skipped + kFirstBlock) % kHugePage;
  madvise(skipped + gap, kRoom - kHugePage, MADV_HUGEPAGE);
  [[maybe_unused]] static void* const volatile kKept = std::realloc(skipped, gap);
#endif
}

}  // namespace symshape::cli

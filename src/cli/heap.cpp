#include "cli/heap.hpp"

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <limits>

#ifdef __GLIBC__
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#endif

namespace symshape::cli {

void use_huge_pages() {
#ifdef __GLIBC__
  // Under `ulimit`, room that is set aside would be missing for Z3 and its thread.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY) return;
  }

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

  // A stretch that has been written to stays in small pages, so this block fills its stretch.
  const std::size_t gap =
      kFirstBlock + kHugePage - reinterpret_cast<std::uintptr_t>(skipped + kFirstBlock) % kHugePage;
  madvise(skipped + gap, kRoom - kHugePage, MADV_HUGEPAGE);
  [[maybe_unused]] static void* const volatile kKept = std::realloc(skipped, gap);
#endif
}

}  // namespace symshape::cli

#pragma once

#include <ctime>

namespace symshape::cli {

/// Seconds on a clock that never jumps.
inline double seconds_now() {
  std::timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

}  // namespace symshape::cli

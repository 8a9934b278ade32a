#pragma once

#include <doctest/doctest.h>
#include <pthread.h>

#include <cstddef>
#include <functional>

namespace symshape::test {

// Sanitizers make frames larger: AddressSanitizer puts red zones around every local variable.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr std::size_t kFrameGrowth = 8;
#elif defined(__has_feature)
inline constexpr std::size_t kFrameGrowth =
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer) ? 8 : 1;
#else
inline constexpr std::size_t kFrameGrowth = 1;
#endif

/// Runs `action` on a thread with a stack of 512 KB.
inline void on_a_small_stack(std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{512} * 1024 * kFrameGrowth);
  const auto run = [](void* argument) -> void* {
    CHECK_NOTHROW((*static_cast<std::function<void()>*>(argument))());
    return nullptr;
  };
  pthread_t thread{};
  REQUIRE(pthread_create(&thread, &attributes, run, &action) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace symshape::test

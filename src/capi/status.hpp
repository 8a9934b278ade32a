#pragma once

#include <symshape/symshape.h>

#include <span>
#include <string_view>

namespace symshape::capi {

/// The status of the exception that is being handled. Keeps its message for the thread.
symshape_status current_status() noexcept;
/// Throws what a callback's status stands for, unless that is success.
void throw_status(symshape_status status);
[[noreturn]] void throw_null();

/// Every entry point runs in this, so that no exception leaves it.
template <class Body>
symshape_status guarded(Body body) noexcept {
  try {
    body();
    return SYMSHAPE_OK;
  } catch (...) {
    return current_status();
  }
}

template <class T>
T& need(T* pointer) {
  if (pointer == nullptr) throw_null();
  return *pointer;
}

inline std::string_view text_of(const char* text) { return &need(text); }

template <class T>
std::span<T> items_of(T* first, std::size_t count) {
  if (count > 0) need(first);
  return {first, count};
}

/// A copy for `symshape_text_free`.
char* new_text(std::string_view text);

}  // namespace symshape::capi

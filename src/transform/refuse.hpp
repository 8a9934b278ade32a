#pragma once

#include <initializer_list>
#include <string_view>
#include <symshape/error.hpp>
#include <symshape/value.hpp>

namespace symshape::transform {

/// Throws, with each `{}` of `message` filled from `parts`.
[[noreturn, gnu::cold]] void raise(ErrorKind kind, std::string_view message,
                                   std::initializer_list<Value> parts = {});

/// Refuses what eager PyTorch refuses.
[[noreturn]] inline void refuse(std::string_view message, std::initializer_list<Value> parts = {}) {
  raise(ErrorKind::invalid_argument, message, parts);
}

}  // namespace symshape::transform

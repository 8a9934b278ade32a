#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

namespace symshape::detail {

/// The enumerator at the place of `name` in `names`.
template <class Enum, std::size_t kCount>
std::optional<Enum> find_name(const std::array<std::string_view, kCount>& names,
                              std::string_view name) {
  for (std::size_t i = 0; i < kCount; ++i) {
    if (names[i] == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace symshape::detail

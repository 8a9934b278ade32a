#pragma once

#include <algorithm>
#include <string_view>

namespace symshape::detail {

/// Whether `word` is one of `words`, which spaces separate.
inline bool is_among(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    const std::size_t end = std::min(words.find(' '), words.size());
    if (words.substr(0, end) == word) return true;
    words.remove_prefix(std::min(end + 1, words.size()));
  }
  return false;
}

}  // namespace symshape::detail

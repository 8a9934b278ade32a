#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "expr/parse.hpp"

namespace symshape::detail {

/// The bracketed groups and calls last read from one text. Printed expressions repeat their parts,
/// and comparing a group's bytes is far cheaper than parsing them again.
class GroupMemo {
 public:
  struct Group {
    const char* text;
    std::size_t size;
    Parsed meaning;
  };
  static constexpr std::size_t kShortest = sizeof(std::uint64_t);

  /// The group that `rest` starts with, or null. No group is the start of another.
  const Group* find(std::string_view rest) const {
    if (rest.size() < kShortest) return nullptr;
    const std::uint64_t head = head_of(rest);
    for (std::size_t i = std::min(count_, kCapacity); i-- > 0;) {
      const Group& group = groups_[i];
      if (heads_[i] == head && rest.starts_with(std::string_view(group.text, group.size)))
        return &group;
    }
    return nullptr;
  }

  /// `text` has at least `kShortest` bytes.
  void add(std::string_view text, Parsed meaning) {
    const std::size_t slot = count_++ % kCapacity;
    heads_[slot] = head_of(text);
    groups_[slot] = {text.data(), text.size(), meaning};
  }

 private:
  static constexpr std::size_t kCapacity = 32;

  static std::uint64_t head_of(std::string_view text) {
    std::uint64_t head = 0;
    std::memcpy(&head, text.data(), sizeof head);
    return head;
  }

  // Only the first `count_` are set, so that an unused memo costs nothing.
  std::array<std::uint64_t, kCapacity> heads_;
  std::array<Group, kCapacity> groups_;
  std::size_t count_ = 0;
};

}  // namespace symshape::detail

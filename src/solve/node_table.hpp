#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

/// A value for each node, made on first use. References stay valid while the table grows, and only
/// the pages that are touched cost memory.
template <class Value>
class NodeTable {
 public:
  Value& operator[](Expr node) {
    const std::size_t page = node->id / kPageSize;
    if (page >= pages_.size() || !pages_[page]) [[unlikely]]
      add(page);
    return (*pages_[page])[node->id % kPageSize];
  }

 private:
  static constexpr std::size_t kPageSize = 16;
  using Page = std::array<Value, kPageSize>;

  [[gnu::noinline]] void add(std::size_t page) {
    if (page >= pages_.size()) pages_.resize(2 * page + 8);
    pages_[page] = std::make_unique<Page>();
  }

  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace symshape::detail

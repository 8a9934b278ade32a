#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <symshape/costs.hpp>
#include <utility>
#include <vector>

// What is gathered from an inference. Every later question is answered from this alone.

namespace symshape::analysis {

/// None if it is not known.
using Amount = std::optional<SymInt>;

inline Amount sum(const Amount& a, const Amount& b) { return a && b ? Amount(*a + *b) : Amount(); }

/// One node as it runs. The nodes of a region come before the node that holds it.
struct Step {
  const Node* node = nullptr;
  Amount flops = 0;
  Amount weight_bytes = 0;
};

/// A storage that the graph makes, and the steps during which it is held.
struct Block {
  Amount bytes;
  std::size_t first = 0;
  std::size_t last = 0;
  ValueId value = -1;
};

/// Reasons why a figure is not exact, each with the first node that it applies to.
class Notes {
 public:
  void add(const std::string& reason, const Node* node) {
    if (std::ranges::find(reasons_, reason) != reasons_.end()) return;
    reasons_.push_back(reason);
    texts_.push_back(node != nullptr ? "node " + node->location.name + ": " + reason : reason);
  }
  const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::vector<std::string> reasons_;
  std::vector<std::string> texts_;
};

struct Tally {
  ShapeEnv& env;
  Graph graph;
  std::vector<Step> steps;
  std::vector<Block> blocks;
  /// Each value that lies on a block, with the block's place.
  std::vector<std::pair<ValueId, std::size_t>> members;
  std::int64_t largest_item = 1;

  CostFigures total;
  Amount input_bytes = 0;
  std::vector<MemoryPeak> peaks;
  Notes flops_notes;
  Notes memory_notes;

  /// Throws `unsupported`, with the notes, unless all counts of bytes are known.
  void require_known_memory() const;
};

}  // namespace symshape::analysis

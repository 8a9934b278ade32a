#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "io/json.hpp"

namespace symshape::io {

/// Holds a document's values while it is parsed, and afterwards.
///
/// They lie in small blocks. An allocator hands those on to the work that follows, whereas one
/// large block goes back to the system, and that work then pays for fresh pages.
class JsonStore {
 public:
  void clear();

  /// The values whose containers are still open, in reading order. Adding one moves them.
  std::span<JsonNode> pending() { return {pending_.data(), pending_count_}; }
  /// The caller sets all that its kind has.
  JsonNode& add() {
    if (pending_count_ == pending_.size()) grow();
    return pending_[pending_count_++];
  }
  /// Makes the values after the pending container at `place` its children.
  void close(std::size_t place);

 private:
  static constexpr std::size_t kBlockSize = 1024;

  const JsonNode* keep_wide(std::size_t first);
  void open_block();
  void grow();

  std::vector<JsonNode> pending_;
  std::size_t pending_count_ = 0;
  std::vector<std::unique_ptr<JsonNode[]>> blocks_;
  std::size_t used_blocks_ = 0;
  /// What is left of the last block in use.
  std::span<JsonNode> room_;
  /// Each has the children of one container, which are too many to share a block.
  std::vector<std::vector<JsonNode>> wide_;
};

}  // namespace symshape::io

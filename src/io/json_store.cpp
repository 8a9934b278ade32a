#include "io/json_store.hpp"

#include <cstdint>
#include <utility>

namespace symshape::io {

void JsonStore::clear() {
  pending_.clear();
  for (Block& block : blocks_) block.clear();
  current_ = 0;
  wide_.clear();
}

void JsonStore::close(std::size_t place) {
  pending_[place].size = static_cast<std::uint32_t>(pending_.size() - place - 1);
  const JsonNode* children = keep_from(place + 1);
  pending_.resize(place + 1);
  pending_[place].children = children;
}

const JsonNode* JsonStore::keep_from(std::size_t first) {
  const std::span<const JsonNode> values = pending().subspan(first);
  if (values.size() > kBlockSize) {
    // Only the shorter part is copied.
    if (values.size() <= first) return wide_.emplace_back(values.begin(), values.end()).data();
    wide_.push_back(std::exchange(pending_, Block(pending_.data(), pending_.data() + first)));
    return values.data();
  }
  if (current_ < blocks_.size() && blocks_[current_].size() + values.size() > kBlockSize)
    ++current_;
  if (current_ == blocks_.size()) blocks_.emplace_back().reserve(kBlockSize);
  Block& block = blocks_[current_];
  for (const JsonNode& value : values) block.push_back(value);
  return block.data() + (block.size() - values.size());
}

}  // namespace symshape::io

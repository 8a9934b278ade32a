#include "io/json_store.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace symshape::io {

void JsonStore::clear() {
  pending_.clear();
  used_blocks_ = 0;
  room_ = {};
  wide_.clear();
}

void JsonStore::close(std::size_t place) {
  const std::span<const JsonNode> values = pending().subspan(place + 1);
  const JsonNode* children = nullptr;
  if (values.size() > kBlockSize) {
    children = keep_wide(place + 1);
  } else {
    if (values.size() > room_.size()) open_block();
    children = room_.data();
    std::copy(values.begin(), values.end(), room_.begin());
    room_ = room_.subspan(values.size());
  }
  pending_.erase(pending_.begin() + static_cast<std::ptrdiff_t>(place + 1), pending_.end());
  pending_.back().children = children;
  pending_.back().size = static_cast<std::uint32_t>(values.size());
}

const JsonNode* JsonStore::keep_wide(std::size_t first) {
  const std::span<const JsonNode> values = pending().subspan(first);
  // Only the shorter part is copied.
  if (values.size() <= first) return wide_.emplace_back(values.begin(), values.end()).data();
  wide_.push_back(std::exchange(pending_, std::vector(pending_.data(), pending_.data() + first)));
  return values.data();
}

void JsonStore::open_block() {
  if (used_blocks_ == blocks_.size()) {
    blocks_.push_back(std::make_unique_for_overwrite<JsonNode[]>(kBlockSize));
  }
  room_ = {blocks_[used_blocks_++].get(), kBlockSize};
}

}  // namespace symshape::io

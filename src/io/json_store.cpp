#include "io/json_store.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace symshape::io {

void JsonStore::clear() {
  pending_count_ = 0;
  used_blocks_ = 0;
  room_ = {};
  // The next document is likely to be as wide.
  if (!wide_.empty() && wide_.back().size() > pending_.size()) pending_ = std::move(wide_.back());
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
    // Most containers hold one value, for which a call of `memmove` is slow.
    if (values.size() == 1) {
      room_[0] = values[0];
    } else {
      std::copy(values.begin(), values.end(), room_.begin());
    }
    room_ = room_.subspan(values.size());
  }
  pending_count_ = place + 1;
  pending_[place].children = children;
  pending_[place].size = static_cast<std::uint32_t>(values.size());
}

void JsonStore::grow() { pending_.resize(pending_.size() + 64); }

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

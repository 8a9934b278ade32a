#include "env/handles.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <utility>

#include "expr/relocation.hpp"

namespace symshape::detail {

Handles::Handles() {
  constexpr std::size_t kFirstSlots = 32;
  slots_.reserve(kFirstSlots);
  slots_.emplace_back();
}

Handles::Key Handles::hand_out(Expr node) {
  if (node->handle == 0) {
    static_assert(kMaxStoreBytes / sizeof(Node) < kPlaceMask);
    if (free_.empty()) {
      slots_.emplace_back();
      node->handle = static_cast<std::uint32_t>(slots_.size() - 1);
    } else {
      node->handle = free_.back();
      free_.pop_back();
    }
    slots_[node->handle] = {kUndone | ++serial_ << kPlaceBits | node->handle, node};
  }
  Slot& slot = slots_[node->handle];
  slot.order = std::exchange(last_live_, node->handle);
  ++live_count_;
  return slot.key &= ~kUndone;
}

Expr Handles::revive(Key key) {
  const Slot& slot = slots_[key & kPlaceMask];
  if (slot.key != (key | kUndone)) {
    throw Error(ErrorKind::misuse,
                "a symbolic value was made in a transaction that was rolled back, and is gone");
  }
  hand_out(slot.node);
  return slot.node;
}

void Handles::undo(std::size_t mark) noexcept {
  if (mark >= live_count_) return;
  undone_count_ += live_count_ - mark;
  for (std::uint64_t time = undone_count_; live_count_ > mark; --live_count_) {
    Slot& slot = slots_[last_live_];
    slot.key |= kUndone;
    last_live_ = std::exchange(slot.order, time--);
  }
}

std::vector<Expr> Handles::live() const {
  std::vector<Expr> nodes;
  nodes.reserve(live_count_);
  for (std::size_t place = last_live_; place != 0; place = slots_[place].order) {
    nodes.push_back(slots_[place].node);
  }
  return nodes;
}

std::vector<Expr> Handles::undone() const {
  std::vector<Slot> slots = slots_;
  std::erase_if(slots, [](const Slot& slot) { return !slot.node || (slot.key & kUndone) == 0; });
  std::sort(slots.begin(), slots.end(),
            [](const Slot& a, const Slot& b) { return a.order > b.order; });
  std::vector<Expr> nodes;
  nodes.reserve(slots.size());
  for (const Slot& slot : slots) nodes.push_back(slot.node);
  return nodes;
}

Handles Handles::relocated(const Relocation& moved) const {
  Handles copy = *this;
  for (std::uint32_t place = 1; place < slots_.size(); ++place) {
    Slot& slot = copy.slots_[place];
    if (slot.node == nullptr) continue;
    slot.node = moved(slot.node);
    if (slot.node != nullptr) {
      slot.node->handle = place;
    } else {
      slot = {};
      copy.free_.push_back(place);
    }
  }
  return copy;
}

}  // namespace symshape::detail

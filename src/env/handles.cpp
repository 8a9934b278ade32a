#include "env/handles.hpp"

#include <symshape/error.hpp>

namespace symshape::detail {

Handles::Handles() {
  constexpr std::size_t kFirstSlots = 32;
  slots_.reserve(kFirstSlots);
  live_.reserve(kFirstSlots);
  slots_.emplace_back();
}

Handles::Key Handles::hand_out(Expr node) {
  if (node->handle == 0) {
    slots_.push_back({kUndone | ++serial_ << kPlaceBits | slots_.size(), node});
    node->handle = static_cast<std::uint32_t>(slots_.size() - 1);
  }
  live_.push_back(node->handle);
  return slots_[node->handle].key &= ~kUndone;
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
  for (; live_.size() > mark; live_.pop_back()) {
    Slot& slot = slots_[live_.back()];
    slot.key |= kUndone;
    slot.undone_at = ++undone_count_;
  }
}

}  // namespace symshape::detail

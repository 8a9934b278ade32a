#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "expr/node.hpp"

namespace symshape::detail {

class Relocation;

/// The nodes that symbolic values name. A value holds a key and no pointer, so that its node can
/// move, and so that a value whose node is gone is refused.
///
/// A key is a slot's place below a serial number that is never given twice.
class Handles {
 public:
  using Key = std::uint64_t;

  Handles();

  Key key_of(Expr node) {
    const Key key = slots_[node->handle].key;
    return (key & kUndone) == 0 ? key : hand_out(node);
  }
  /// Throws `misuse` if the node is gone.
  Expr node_of(Key key) {
    const Slot& slot = slots_[key & kPlaceMask];
    return slot.key == key ? slot.node : revive(key);
  }

  /// `undo(mark())` lets go of the nodes that were first used in between. They stay for a while,
  /// and the next use keeps them.
  std::size_t mark() const { return live_count_; }
  void undo(std::size_t mark) noexcept;

  std::vector<Expr> live() const;
  /// The latest first.
  std::vector<Expr> undone() const;
  /// With the same keys, for the nodes that were kept.
  Handles relocated(const Relocation& moved) const;

  /// That of the newest key.
  std::uint64_t serial() const { return serial_; }
  static std::uint64_t serial_of(Key key) { return key >> kPlaceBits; }

 private:
  static constexpr int kPlaceBits = 23;
  static constexpr Key kPlaceMask = (Key{1} << kPlaceBits) - 1;
  static constexpr Key kUndone = Key{1} << 63;

  struct Slot {
    Key key = kUndone;
    Expr node = nullptr;
    /// While it is live, the place of the slot that went live before it. Else when it was undone.
    std::uint64_t order = 0;
  };

  Key hand_out(Expr node);
  Expr revive(Key key);

  std::vector<Slot> slots_;  // The first stays empty, for the nodes that have none.
  std::vector<std::uint32_t> free_;
  std::size_t last_live_ = 0;
  std::size_t live_count_ = 0;
  std::uint64_t serial_ = 0;
  std::uint64_t undone_count_ = 0;
};

}  // namespace symshape::detail

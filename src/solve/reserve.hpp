#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "expr/arena.hpp"

namespace symshape::detail {

/// Work is counted and not timed, so that answers repeat. A tick is roughly ten nanoseconds.
using Ticks = std::int64_t;

/// What a call as a whole may spend.
inline constexpr Ticks kCallTicks = 60'000'000;
/// What each question adds to the reserve, which is several times what most cost.
inline constexpr Ticks kQuestionTicks = 10'000;

/// The work that a solver may still do. Every tier draws on it, and once it is spent they all leave
/// things as they are: questions stay open, and facts are kept without drawing conclusions.
///
/// Questions that come one by one, as in a trace, share a reserve that each of them tops up. So a
/// few can be hard, and any number of hard ones cost no more than `kQuestionTicks` apiece.
class Reserve {
 public:
  explicit Reserve(const Arena& arena) : arena_(arena), end_(kCallTicks + built()) {}

  /// Building expressions is charged without this.
  void charge(std::size_t ticks) { end_ -= static_cast<Ticks>(ticks); }
  Ticks left() const { return end_ - built(); }
  bool is_spent() const { return left() <= 0; }
  /// Gives back the cost of a modest search that ended in an answer, unless it is part of a `Call`.
  void reward() { end_ += is_shared_ ? 5 * kQuestionTicks : 0; }

  /// Draws on the shared reserve while it lives. Inside another, or inside a `Call`, it is nothing.
  class Question {
   public:
    explicit Question(Reserve& reserve) : reserve_(reserve.is_open_ ? nullptr : &reserve) {
      if (reserve_) reserve.open(std::min(reserve.shared_ + kQuestionTicks, kCallTicks), true);
    }
    Question(const Question&) = delete;
    Question& operator=(const Question&) = delete;
    ~Question() {
      if (!reserve_) return;
      reserve_->shared_ = std::max<Ticks>(reserve_->left(), 0);
      reserve_->is_open_ = false;
    }

   private:
    Reserve* reserve_;
  };

  /// While it lives, all questions together have `ticks`, whatever earlier ones spent. Inside
  /// another, or inside a `Question`, it is nothing.
  class Call {
   public:
    explicit Call(Reserve& reserve, Ticks ticks = kCallTicks)
        : reserve_(reserve.is_open_ ? nullptr : &reserve) {
      if (reserve_) reserve.open(ticks, false);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      if (reserve_) reserve_->is_open_ = false;
    }

   private:
    Reserve* reserve_;
  };

 private:
  Ticks built() const { return 2 * static_cast<Ticks>(arena_.work()); }
  void open(Ticks ticks, bool is_shared) {
    end_ = built() + ticks;
    is_open_ = true;
    is_shared_ = is_shared;
  }

  const Arena& arena_;
  Ticks end_;
  Ticks shared_ = kCallTicks;
  bool is_open_ = false;
  bool is_shared_ = false;
};

}  // namespace symshape::detail

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <symshape/operator.hpp>
#include <vector>

#include "crossref/dice.hpp"

namespace symshape::test {

/// What all sizes are made from: symbols, or the numbers that stand in for them.
using Sizes = std::array<SymInt, 5>;

/// A call whose arguments follow from seeds and the operator's schema. No choice looks at the value
/// of a size, so the same call can be made on symbols and on any numbers.
class RandomCall {
 public:
  RandomCall(const Operator& op, Dice& dice);

  /// Makes the arguments those of the operator's example, if it has one, in random layouts. Each
  /// stays so until it is drawn again.
  void follow_example();

  const Operator& op() const { return *op_; }
  /// Draws one seed again, so most arguments stay as they are.
  void mutate(Dice& dice);
  /// The bound arguments. A defined `subject` is the first tensor among them, and the others are
  /// fitted to it.
  Values arguments(const Sizes& sizes, const Tensor& subject) const;

  struct Seeds {
    std::uint64_t value = 0;
    std::uint64_t dtype = 0;
    std::uint64_t layout = 0;
    /// The example that the argument follows, if any.
    std::string_view example;
  };

 private:
  const Operator* op_;
  Seeds theme_;
  std::vector<Seeds> parameters_;
};

}  // namespace symshape::test

#pragma once

#include <optional>

#include "runtime/program.hpp"

// An integer past `kMaxIntegerBits`, such as `1 << 20000`, cannot be held. But most guards on one
// depend only on its sign, and come out the same with any other large number in its place.

namespace symshape::runtime {

struct Number {
  Integer value;
  /// Whether `value` only stands in for a far larger number of its sign.
  bool is_huge = false;
};

/// Whether a stand-in is far larger than `value`, and so compares with it as the true number does.
bool is_below_huge(const Integer& value);
/// Whether `instruction` gives the true result from these operands, or else a large one of its
/// sign.
bool tolerates_huge(const Instruction& instruction, const Number& a, const Number& b);
/// The result that an instruction gave from a stand-in.
Number from_stand_in(Integer result);
/// The stand-in for a result that passed the limit, or nothing if its sign is not plain.
std::optional<Number> past_the_limit(const Instruction& instruction, const Integer& a,
                                     const Integer& b);

}  // namespace symshape::runtime

#pragma once

#include <vector>

#include "ops/rule.hpp"

namespace symshape::ops {

/// An `einsum` equation with its labels numbered: first those of the result, in its order, and
/// then those that are summed.
struct Equation {
  /// For each operand, the label of each of its dimensions.
  std::vector<Ints> operands;
  int64_t result_rank = 0;
  int64_t label_count = 0;
};

/// Reads `text` for these operands. Each dimension of an ellipsis becomes a label of its own.
Equation parse_equation(OpContext& op, std::string_view text, const Tensors& operands);

}  // namespace symshape::ops

#pragma once

#include <string_view>

#include "graph/program.hpp"

namespace symshape::graph {

/// `_operator.add`, `math.trunc`, `torch.sym_max` and their kin. Null for any other target.
const Builtin* find_scalar_operator(std::string_view target);
/// `cond`, the loops and the wrappers that set a mode. Null for any other target.
const Builtin* find_higher_order_operator(std::string_view target);

}  // namespace symshape::graph

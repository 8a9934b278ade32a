#pragma once

#include "graph/infer/evaluator.hpp"

// Hands a graph's control flow to the interpreters, with its regions as functions.

namespace symshape::graph {

inline bool is_transformed(const Evaluator& evaluator) {
  return !evaluator.context().stack().empty();
}

/// `predicate` is a tensor, or a boolean that the facts leave open.
Value transformed_cond(Evaluator& evaluator, const Node& node, const Value& predicate,
                       const Values& operands);
Value transformed_while_loop(Evaluator& evaluator, const Node& node, Arguments arguments);
/// `arguments` has the tensors to go through along `dim`, then the operands.
Value transformed_scan(Evaluator& evaluator, const Node& node, Values carried, Arguments arguments,
                       std::int64_t dim);

}  // namespace symshape::graph

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "graph/infer/evaluator.hpp"

// What the operators that run regions share.

namespace symshape::graph {

void require_of_regions(ShapeEnv& env, SymBool condition, const std::string& message);
/// For a node whose results are made where no interpreter sees them.
void refuse_transforms(const Evaluator& evaluator, const std::string& what);
/// The tensors and numbers in `arguments`, which a graph may group in lists.
Values flat_operands(Arguments arguments);
Values concatenated(Values first, const Values& second);

Values run_assuming(Evaluator& evaluator, SymBool condition, const Region& body, Arguments inputs);
/// Runs a body that data may skip. Its guards must hold whatever the data. Its run-time assertions
/// hold only if it runs, so a body that has any is inferred under the condition that `runs` makes.
Values run_perhaps(Evaluator& evaluator, const Region& body, Arguments inputs,
                   const std::function<SymBool()>& runs);

/// What the two regions of a choice by data give.
struct Branches {
  /// That the first is taken. There is none unless a run-time assertion needs it.
  std::optional<SymBool> condition;
  Values then;
  Values otherwise;
};
Branches run_branches_on_data(Evaluator& evaluator, const Node& node, Arguments inputs);

/// Whether it is an error that the hints take a branch which cannot run.
enum class Hints : std::uint8_t { ignored, binding };
/// Runs `body` under `condition`. Nothing if it cannot run at all; the caller then rules it out.
std::optional<Values> try_branch(Evaluator& evaluator, SymBool condition, const Region& body,
                                 Arguments inputs, Hints hints);

Value run_cond(Evaluator& evaluator, const Node& node, Arguments arguments);
Value run_while_loop(Evaluator& evaluator, const Node& node, Arguments arguments);
Value run_map(Evaluator& evaluator, const Node& node, Arguments arguments);
Value run_scan(Evaluator& evaluator, const Node& node, Arguments arguments);

}  // namespace symshape::graph

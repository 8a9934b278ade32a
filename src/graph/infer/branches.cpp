// `cond`. Each branch is inferred under its condition, and what it requires holds only there.

#include <symshape/arithmetic.hpp>
#include <symshape/contents.hpp>

#include "graph/infer/merge.hpp"
#include "graph/infer/regions.hpp"
#include "graph/infer/transformed_control.hpp"

namespace symshape::graph {
namespace {

/// `before` is how many values were defined before the branches ran.
Value merge_all(Evaluator& evaluator, std::size_t before, const std::optional<SymBool>& condition,
                const Values& then, const Values& otherwise) {
  ShapeEnv& env = evaluator.env();
  require_of_regions(env, then.size() == otherwise.size(),
                     "the paths must give equally many values");
  Values merged;
  for (std::size_t i = 0; i < then.size(); ++i) {
    merged.push_back(merge(env, condition, then[i], otherwise[i]));
    for (const Values* path : {&then, &otherwise})
      evaluator.stand_ins().note(merged[i], (*path)[i], before);
  }
  return merged;
}

Value cond_on_data(Evaluator& evaluator, const Node& node, const Tensor& flag,
                   const Values& inputs) {
  ShapeEnv& env = evaluator.env();
  require_of_regions(env, flag.numel() == 1,
                     "the predicate must have one element, but is " + flag.str());
  const std::size_t before = evaluator.definitions();
  const auto [condition, then, otherwise] = run_branches_on_data(evaluator, node, inputs);
  return merge_all(evaluator, before, condition, then, otherwise);
}

/// Nothing if the branch cannot run at all and the hints do not take it; then a guard avoids it.
std::optional<Values> run_branch(Evaluator& evaluator, SymBool condition, const Region& body,
                                 const Values& inputs) {
  std::optional<Values> results = try_branch(evaluator, condition, body, inputs, Hints::binding);
  if (!results) evaluator.env().check(!condition);
  return results;
}

}  // namespace

Branches run_branches_on_data(Evaluator& evaluator, const Node& node, Arguments inputs) {
  Branches branches;
  const auto taken = [&] {
    if (!branches.condition)
      branches.condition = unknown_number(evaluator.env(), Value::Kind::boolean).as_bool();
    return *branches.condition;
  };
  branches.then = run_perhaps(evaluator, node.regions[0], inputs, taken);
  branches.otherwise = run_perhaps(evaluator, node.regions[1], inputs, [&] { return !taken(); });
  evaluator.note_branches(node, std::nullopt);
  return branches;
}

std::optional<Values> try_branch(Evaluator& evaluator, SymBool condition, const Region& body,
                                 Arguments inputs, Hints hints) {
  try {
    Evaluator::Attempt attempt(evaluator);
    Values results = run_assuming(evaluator, condition, body, inputs);
    attempt.commit();
    return results;
  } catch (const Error& error) {
    const bool fails =
        error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::contradiction;
    if (!fails || (hints == Hints::binding && evaluator.env().hint(condition) == true)) throw;
    return std::nullopt;
  }
}

Value run_cond(Evaluator& evaluator, const Node& node, Arguments arguments) {
  const Values inputs = flat_operands(arguments.subspan(1));
  Value flag = arguments[0];
  if (flag.is_tensor()) {
    const std::optional<Values> known = contents(flag.as_tensor());
    if (!known || known->size() != 1 || known->front().is_none()) {
      if (is_transformed(evaluator)) return transformed_cond(evaluator, node, flag, inputs);
      return cond_on_data(evaluator, node, flag.as_tensor(), inputs);
    }
    flag = known->front();
  }
  ShapeEnv& env = evaluator.env();
  const SymBool condition = truth(flag);
  if (const Truth taken = env.known(condition); taken != Truth::unknown) {
    return evaluator.run(node.regions[taken == Truth::yes ? 0 : 1], inputs);
  }
  if (is_transformed(evaluator)) return transformed_cond(evaluator, node, condition, inputs);
  const std::size_t before = evaluator.definitions();
  const std::optional<Values> then = run_branch(evaluator, condition, node.regions[0], inputs);
  if (!then) return evaluator.run(node.regions[1], inputs);
  const std::optional<Values> otherwise =
      run_branch(evaluator, !condition, node.regions[1], inputs);
  evaluator.note_branches(node, condition);
  return otherwise ? merge_all(evaluator, before, condition, *then, *otherwise) : Value(*then);
}

}  // namespace symshape::graph

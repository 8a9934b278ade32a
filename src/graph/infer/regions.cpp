#include "graph/infer/regions.hpp"

#include <array>
#include <symshape/counters.hpp>

namespace symshape::graph {

void require_of_regions(ShapeEnv& env, SymBool condition, const std::string& message) {
  if (!env.try_check(condition)) throw Error(ErrorKind::invalid_argument, message);
}

void refuse_transforms(const Evaluator& evaluator, const std::string& what) {
  if (!evaluator.context().stack().empty()) {
    throw Error(ErrorKind::unsupported, what + " is not modelled under a transform");
  }
}

Values flat_operands(Arguments arguments) {
  return flatten(Value(Values(arguments.begin(), arguments.end())));
}

Values concatenated(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Values run_assuming(Evaluator& evaluator, SymBool condition, const Region& body, Arguments inputs) {
  const ShapeEnv::Assume assume(evaluator.env(), condition);
  return evaluator.run_enclosed(body, inputs);
}

Values run_perhaps(Evaluator& evaluator, const Region& body, Arguments inputs,
                   const std::function<SymBool()>& runs) {
  ShapeEnv& env = evaluator.env();
  // Trying it without the condition each time would double the work at each level of nesting.
  if (evaluator.asserting_regions().contains(&body))
    return run_assuming(evaluator, runs(), body, inputs);
  const std::size_t asserts = env.counters().asserts_recorded;
  Evaluator::Attempt attempt(evaluator);
  Values results = evaluator.run_enclosed(body, inputs);
  if (env.counters().asserts_recorded != asserts) {
    evaluator.asserting_regions().insert(&body);
    attempt.roll_back();
    results = run_assuming(evaluator, runs(), body, inputs);
  }
  attempt.commit();
  return results;
}

std::span<const Builtin> control_flow_builtins() {
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"higher_order.cond", 1, 2, run_cond},
      {"higher_order.while_loop", 1, 2, run_while_loop},
      {"higher_order.map_impl", 1, 1, run_map},
      {"higher_order.scan", 2, 1, run_scan},
  });
  return kBuiltins;
}

}  // namespace symshape::graph

#include <algorithm>

#include "frontend/trace_state.hpp"

namespace symshape::frontend {
namespace {

void require_dynamic(ShapeEnv& env, const MarkedSize& marked) {
  const Bounds left = env.bounds(marked.size);
  const auto fail = [&](const std::string& what) {
    throw Error(ErrorKind::constraint_violation,
                "`" + marked.source.str() + "` is marked dynamic, but the trace " + what);
  };
  if (left.min && left.min == left.max) fail("fixes it at " + std::to_string(*left.min));
  const auto [min, max] = marked.range;
  // Sizes 0 and 1 are specialised by policy, and not by the trace.
  if (min && left.min > std::max<std::int64_t>(*min, 2))
    fail("needs at least " + std::to_string(left.min.value_or(0)));
  if (max && left.max && *left.max < *max) fail("needs at most " + std::to_string(*left.max));
}

Effect with_recipes(TraceState& state, const PendingEffect& pending) {
  Effect effect{pending.kind, pending.name, {}, pending.keywords};
  for (const Var operand : pending.operands) effect.operands.push_back(state.recipe(operand));
  return effect;
}

}  // namespace

Recipe TraceState::output(Operand operand) {
  std::vector<Operand>& outputs = rebuilding.value().outputs;
  outputs.push_back(std::move(operand));
  return {.kind = Recipe::Kind::output, .output = outputs.size() - 1};
}

std::size_t TraceState::recipe(Var value) {
  if (!rebuilding) throw Error(ErrorKind::misuse, "recipes are made only by `finish`");
  Rebuilding& work = *rebuilding;
  Variable& variable = unbuilt(value);
  const auto [place, is_new] = work.places.try_emplace(&variable);
  if (const std::optional<std::size_t> made = place->second) return *made;
  if (!is_new || ++work.depth > kMaxNesting) {
    throw Break(BreakReason::not_rebuildable, variable.source(),
                "a new container holds itself, or nests more than 200 deep");
  }
  Recipe made = variable.recipe();
  --work.depth;
  work.recipes.push_back(std::move(made));
  work.places[&variable] = work.recipes.size() - 1;
  return work.recipes.size() - 1;
}

Compiled Trace::finish(Var result) {
  TraceState& state = *state_;
  if (state.graph.block() != 0)
    throw Error(ErrorKind::misuse, "a trace cannot finish inside a subgraph");
  for (const MarkedSize& marked : state.marked) require_dynamic(env(), marked);
  for (const ShownTensor& shown : state.shown) {
    if (!state.has_changed(shown)) continue;
    throw Break(BreakReason::side_effect, {},
                "a tensor is written to after it was printed or formatted");
  }

  Rebuilding& work = state.rebuilding.emplace();
  Compiled compiled{.env = state.env};
  compiled.result = state.recipe(result);
  std::vector<Effect> traced;
  for (const PendingEffect& effect : state.effects) traced.push_back(with_recipes(state, effect));
  // Filling one new object may reach others.
  for (std::size_t i = 0; i < work.effects.size(); ++i) {
    const PendingEffect filling = work.effects[i];
    compiled.effects.push_back(with_recipes(state, filling));
  }
  compiled.effects.insert(compiled.effects.end(), traced.begin(), traced.end());
  for (const PendingEffect& effect : work.last_effects)
    compiled.effects.push_back(with_recipes(state, effect));
  compiled.recipes = std::move(work.recipes);
  state.graph.finish(std::move(work.outputs), state.guards.frame.modes, compiled);
  state.rebuilding.reset();
  return compiled;
}

}  // namespace symshape::frontend

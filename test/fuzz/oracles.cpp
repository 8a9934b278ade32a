#include "fuzz/oracles.hpp"

#include <algorithm>
#include <symshape/stored.hpp>

#include "fuzz/target.hpp"

namespace symshape::fuzz {
namespace {

/// All that an environment records only grows, so counts tell whether it has changed.
std::vector<std::size_t> recorded_counts(ShapeEnv& env) {
  return {env.symbols().size(), env.bindings().size(), env.recorded_guards().size(),
          env.recorded_asserts().size()};
}

}  // namespace

bool succeeds_or_leaves_no_trace(ShapeEnv& env, const std::function<void()>& call) {
  const std::vector<std::size_t> before = recorded_counts(env);
  if (succeeds(call)) return true;
  require(recorded_counts(env) == before, "a call that throws leaves its environment as it was");
  return false;
}

bool all_accept(const std::vector<Guard>& guards, const Assignment& at) {
  return std::all_of(guards.begin(), guards.end(),
                     [&](const Guard& guard) { return accepts(guard.condition, at); });
}

void require_guards_hold_at_hints(ShapeEnv& env) {
  Assignment hints;
  for (const SymbolInfo& symbol : env.symbols()) {
    if (symbol.spec.hint) hints.push_back({symbol.name, *symbol.spec.hint});
    if (symbol.float_spec.hint) hints.push_back({symbol.name, *symbol.float_spec.hint});
  }
  for (const Guard& guard : env.guards()) {
    require(accepts(guard.condition, hints), "the guards hold at the hints", guard.text);
  }
}

void require_stored_form_loads(ShapeEnv& env) {
  const std::string stored = to_stored(env);
  try {
    require(to_stored(*from_stored(stored)) == stored, "loading keeps the stored form", stored);
  } catch (const Error& error) {
    require(false, "a stored form loads", stored + error.what());
  }
}

}  // namespace symshape::fuzz

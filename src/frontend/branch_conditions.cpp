#include "frontend/branch_conditions.hpp"

#include <algorithm>
#include <symshape/arithmetic.hpp>
#include <symshape/inspect.hpp>

namespace symshape::frontend {

BranchConditions::BranchConditions(ShapeEnv& env, const Value& predicate, std::size_t branches)
    : env_(env), last_(static_cast<std::int64_t>(branches) - 1) {
  if (predicate.is_number()) condition_ = truth(predicate);
}

void BranchConditions::run(std::size_t branch, const std::function<void()>& trace) {
  const std::size_t first_assertion = env_.recorded_asserts().size();
  const std::int64_t place = last_ - static_cast<std::int64_t>(branch);
  if (condition_) {
    const SymBool taken = place == 1 ? *condition_ : !*condition_;
    // A branch that never runs is traced under a condition that never holds, but is not known to.
    const bool is_dead = env_.known(taken) == Truth::no;
    const SymBool assumed = is_dead ? env_.unbacked("", {.min = 0, .max = 1}) == 1 : taken;
    {
      const ShapeEnv::Assume assume(env_, assumed);
      trace();
    }
    if (is_dead) env_.promise(!assumed);
    return;
  }
  if (!choice_) choice_ = env_.unbacked("", {.min = 0, .max = std::max<std::int64_t>(last_, 1)});
  {
    const ShapeEnv::Assume assume(env_, *choice_ == place);
    trace();
  }
  guard_what_needs_no_data(first_assertion, place);
}

// The trace of a branch is right only where its guards hold, whatever the data.
void BranchConditions::guard_what_needs_no_data(std::size_t first_assertion, SymInt place) {
  const std::vector<Guard> assertions = env_.recorded_asserts();
  for (std::size_t i = first_assertion; i < assertions.size(); ++i) {
    const SymBool needed = substitute(assertions[i].condition, {{*choice_, place}});
    const ShapeEnv::Origin origin(env_, assertions[i].origin);
    if (env_.hint(needed) != true || !env_.try_check(needed)) asserted_ = true;
  }
}

}  // namespace symshape::frontend

#include <symshape/branch.hpp>

#include "env/access.hpp"

namespace symshape {

Branch::Branch(ShapeEnv& env, SymBool condition)
    : env_(&detail::SymAccess::env(env)),
      is_dead_(!env_->begin_branch(detail::SymAccess::holds(*env_, condition))) {}

Branch::~Branch() {
  env_->end_assumption();
  env_->collect_if_due();
}

}  // namespace symshape

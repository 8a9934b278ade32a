#pragma once

#include "guards/check_plan.hpp"
#include "runtime/program.hpp"

namespace symshape::detail {

/// The program for `plan`, without predicates.
runtime::Program lower(Env& env, const Signature& signature, const CheckPlan& plan);

}  // namespace symshape::detail

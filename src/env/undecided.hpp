#pragma once

#include <string>
#include <symshape/data_dependent.hpp>

#include "env/env.hpp"

// The words for a question that has no answer, or the wrong one.

namespace symshape::detail {

DataDependentError undecided_condition(Env& env, Expr condition);
/// `example` is a constant that `value` can be, or null if none is known.
DataDependentError undecided_number(Env& env, Expr value, Expr example);
/// To follow a quoted `condition`: who asked, and that it fails at the hints or by the facts.
std::string why_false(Env& env, Expr condition);

}  // namespace symshape::detail

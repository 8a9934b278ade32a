#pragma once

#include <string>
#include <string_view>
#include <symshape/compile.hpp>

#include "guards/check_plan.hpp"

// What the emitters share. Users' text reaches emitted code only through `describe`.

namespace symshape::detail {

/// Throws `invalid_argument` unless `name` can name an emitted function.
void require_function_name(std::string_view name);
/// Comment lines, each starting with `marker`, that list the inputs and the guards.
std::string describe(Env& env, const Signature& signature, const CheckPlan& plan,
                     std::string_view marker);

}  // namespace symshape::detail

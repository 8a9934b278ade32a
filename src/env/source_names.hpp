#pragma once

#include <string_view>

#include "env/env.hpp"

namespace symshape::detail {

/// The symbol of this name, or the value that is read from or bound to this source, or null.
Expr value_named(Env& env, std::string_view text);

}  // namespace symshape::detail

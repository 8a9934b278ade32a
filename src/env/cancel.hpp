#pragma once

#include <symshape/shape_env.hpp>

namespace symshape::detail {

/// For a long loop that may ask the environment nothing. Throwing ends the cancellation.
void throw_if_cancelled(ShapeEnv& env);

}  // namespace symshape::detail

#pragma once

#include <optional>
#include <symshape/shape_env.hpp>
#include <symshape/value.hpp>

namespace symshape::graph {

/// A number of the kind of `like` about which nothing is known.
Value unknown_number(ShapeEnv& env, Value::Kind like);

/// The value that is `then` where `condition` holds, and else `otherwise`. Without a condition the
/// choice depends on data, and what differs becomes a new unbacked symbol.
/// Throws `invalid_argument` if the two differ in kind, dtype, device or rank.
Value merge(ShapeEnv& env, const std::optional<SymBool>& condition, const Value& then,
            const Value& otherwise);

}  // namespace symshape::graph

#pragma once

// What every file of built-in rules includes.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/op_context.hpp>
#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

namespace symshape::ops {

using std::int64_t;
/// A number whose type or value the rule reads.
using Scalar = const Value&;
/// A parameter that the rule does not read.
using Unused = const Value&;

/// What a kernel that iterates over its operands and its result together lets them share.
inline constexpr OverlapCheck kIterated{.apart_or_same = "*"};
/// The same, for one that does not resize its `out` beforehand.
inline constexpr OverlapCheck kElementwise{.apart_or_same = "*", .before_resizing = true};
inline constexpr OverlapCheck kApart{.apart = "*"};

inline constexpr Traits kPointwise{.batching = Batching::pointwise, .overlap = kElementwise};

}  // namespace symshape::ops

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

}  // namespace symshape::ops

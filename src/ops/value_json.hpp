#pragma once

#include <optional>
#include <symshape/value.hpp>

#include "io/json.hpp"

namespace symshape::detail {

/// A number, or the name of one that JSON lacks, which may be tagged as `float`.
double read_real(io::Json value);

/// The constant that a member such as `"dtype": "int64"` or `"float": "inf"` stands for. Nothing if
/// its key is none of `float`, `complex`, `dtype`, `device`, `layout` and `memory_format`.
std::optional<Value> read_tagged_constant(io::Json member);

}  // namespace symshape::detail

#pragma once

#include <string_view>

// The fixed parts of emitted C.

namespace symshape::detail {

/// The includes and the type of a tensor record.
std::string_view c_preamble();
/// `symshape_step`, for the rarer operations on 64 bits, and `symshape_exact`, which runs a table
/// of instructions on wider integers.
std::string_view c_exact_support();

}  // namespace symshape::detail

#pragma once

#include <string>
#include <string_view>

#include "runtime/program.hpp"

// The instructions of a guard program in C, on 64 bits. Register i is `r[i]`.

namespace symshape::detail {

/// The parts are evaluated in this order, and an empty one is left out. One of them gives the
/// result.
struct CStep {
  /// True where Python raises an error.
  std::string has_no_value;
  /// True where 64 bits are not enough.
  std::string is_too_large;
  std::string value;
};

CStep c_step(const runtime::Instruction& instruction, runtime::Register index);
/// The functions that steps call. Their names start with `symshape_`.
std::string_view c_step_support();

std::string c_literal(std::int64_t value);
/// A size, a stride or the offset of a tensor.
std::string c_field(runtime::Op load, std::uint32_t tensor, std::uint32_t dim);

}  // namespace symshape::detail

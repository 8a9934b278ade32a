#pragma once

#include <string>
#include <string_view>

#include "runtime/program.hpp"

namespace symshape::detail {

/// The enumerator of the emitted C for an operation that has one.
std::string_view c_op_name(runtime::Op op);
/// Statements that answer for `program` through `symshape_exact`, once ranks and tags are checked.
std::string c_exact_path(const runtime::Program& program);

}  // namespace symshape::detail

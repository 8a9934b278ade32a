#pragma once

#include <cstddef>
#include <string_view>

namespace symshape::cli {

/// The operators in an expression as it is written. A call of n arguments counts as n - 1 of them,
/// and at least one; the sign of a number counts as none. `text` has been parsed before.
std::size_t written_operators(std::string_view text);

}  // namespace symshape::cli

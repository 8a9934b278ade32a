#pragma once

#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

/// The version of the library that is running, as in `0.1.0`. The text ends in a zero byte.
SYMSHAPE_API std::string_view version();

}  // namespace symshape

#pragma once

#include <string>
#include <string_view>

namespace symshape::graph {

/// The last frame of a Python traceback on one line, or the last line of any other.
std::string innermost_line(std::string_view trace);

}  // namespace symshape::graph

#pragma once

#include <vector>

#include "graph/program.hpp"
#include "io/json.hpp"

namespace symshape::graph {

/// Which of a graph module's `input_count` inputs are the user's, and where `forward` takes each.
std::vector<UserInput> decode_user_inputs(io::Json graph_module, std::size_t input_count);

}  // namespace symshape::graph

#pragma once

#include "cli/batch.hpp"
#include "io/json.hpp"

namespace symshape::cli {

/// Answers a record of `symshape simplify` that has `expr`: its cheapest form, and its bounds.
void simplify_index(io::Json record, Reply& reply);

}  // namespace symshape::cli

#pragma once

#include <symshape/counters.hpp>

#include "cli/batch.hpp"

namespace symshape::cli {

/// Adds the member `counters`, or a line for each counter.
void write_counters(Reply& reply, const Counters& counters);

}  // namespace symshape::cli

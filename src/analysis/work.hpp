#pragma once

#include "analysis/tally.hpp"
#include "graph/infer/evaluator.hpp"

namespace symshape::analysis {

/// Lists the steps of `tally` with their floating-point operations, and gives it their total.
void count_work(graph::Evaluator& evaluator, Tally& tally);

}  // namespace symshape::analysis

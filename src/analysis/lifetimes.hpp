#pragma once

#include "analysis/tally.hpp"
#include "graph/infer/evaluator.hpp"

namespace symshape::analysis {

/// Gives `tally`, which has its steps, its blocks and the bytes of its weights and inputs.
void find_lifetimes(const graph::Evaluator& evaluator, Tally& tally);

}  // namespace symshape::analysis

#pragma once

#include "analysis/tally.hpp"

namespace symshape::analysis {

/// See `Costs::fit`.
Fit fit(const Tally& tally, const FitQuestion& question);

/// The declared bounds of the inputs' symbols, against which guards are read.
std::vector<Guard> bounds_as_guards(ShapeEnv& env);

}  // namespace symshape::analysis

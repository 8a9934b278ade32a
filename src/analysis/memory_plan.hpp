#pragma once

#include "analysis/tally.hpp"

namespace symshape::analysis {

/// See `Costs::plan`.
MemoryPlan plan_memory(const Tally& tally, std::int64_t alignment);

}  // namespace symshape::analysis

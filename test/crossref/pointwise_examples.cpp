// Calls of samplers, optimisers, statistics, losses and primitives.

#include "crossref/example_calls.hpp"

namespace symshape::test {
namespace {

constexpr ExampleCall kPointwiseExamples[] = {
    {"_philox_key_split _philox_key_fold_in _philox_normal _philox_uniform",
     "self:f[a,b] key:@uint64[a,1,2] num_splits:3"},
    {"_sobol_engine_initialize_state _sobol_engine_scramble",
     "self:l[3,30] ltm:l[3,30,30] dimension:3"},
    {"_sobol_engine_draw _sobol_engine_ff",
     "self:l[3] quasi:l[3] n:4 sobolstate:l[3,30] dimension:3"},
};

}  // namespace

ExampleCalls pointwise_examples() { return kPointwiseExamples; }

}  // namespace symshape::test

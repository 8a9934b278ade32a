#pragma once

#include <symshape/inference.hpp>

namespace symshape::graph {

class Runner;

/// See `Inference::verify`.
Verification verify(const Runner& runner);

}  // namespace symshape::graph

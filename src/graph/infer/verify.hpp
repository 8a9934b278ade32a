#pragma once

#include <symshape/inference.hpp>

namespace symshape::graph {

class Evaluator;

/// See `Inference::verify`.
Verification verify(const Evaluator& evaluator);

}  // namespace symshape::graph

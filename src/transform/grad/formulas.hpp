#pragma once

#include <symshape/operator.hpp>
#include <vector>

#include "transform/grad/tape.hpp"

// The derivatives that an operator declares. They run as those of a custom function, whose inputs
// and outputs are the tensors in the call's arguments and result.

namespace symshape::transform {

inline bool has_formula(const Operator& op) {
  return op.has(OperatorPart::jvp) || op.has(OperatorPart::transpose);
}

/// A tensor that a formula may read, and how often it had been written when the call ran.
struct Primal {
  Tensor tensor;
  VersionCounter counter;
  std::int64_t version = 0;
};

/// One call, in tensors of the level below.
struct FormulaCall {
  const Operator* op = nullptr;
  Values arguments;
  Value result;
  std::vector<Primal> primals;
};

SharedFunction formula_function(FormulaCall call);

}  // namespace symshape::transform

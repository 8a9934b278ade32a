#pragma once

#include <vector>

#include "transform/grad/formulas.hpp"
#include "transform/grad/tracked.hpp"

namespace symshape::transform {

/// The derivative of a call of an operator. Its inputs are the call's active operands. A backward
/// pass needs just what the formula reads, and so refuses only writes to that.
class FormulaStep final : public Step {
 public:
  Tensors push(Context& context, const Tensors& tangents) const override;
  Tensors pull(Context& context, const Tensors& cotangents) const override;

  FormulaCall call;
  /// Its operands and results, as far as they belong to the level.
  std::vector<Saved> saved;
};

/// For each tensor among the arguments, whether the formula of `op` reads its elements when the
/// tensors at the places `active` have derivatives. It is found by a run that leaves no trace.
std::vector<bool> operands_read(Context& context, const Operator& op, Arguments arguments,
                                const std::vector<bool>& active, Mode mode);

}  // namespace symshape::transform

#pragma once

#include <symshape/op_context.hpp>

#include "ops/operator_impl.hpp"

namespace symshape::detail {

/// A decomposition that stands for the rule has given its results their contents already.
inline bool can_fold(const OperatorImpl& impl) {
  if (impl.part_bits == 0) return false;
  return impl.declares(OperatorPart::fold) ||
         (impl.declares(OperatorPart::decomposition) && (impl.typed.call != nullptr || impl.boxed));
}

/// Gives the new, small tensors in `results` the contents that the fold or the decomposition finds.
void fold_results(const OpContext& call, const Value& results);

}  // namespace symshape::detail

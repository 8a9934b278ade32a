#pragma once

#include <symshape/transforms.hpp>

namespace symshape::transform {

/// Refuses `argnums` unless it names distinct inputs that hold tensors alone.
void check_argnums(const GradOptions& options, const Values& inputs);

/// The outputs before the auxiliary ones. They must hold tensors alone.
Arguments differentiated_outputs(const GradOptions& options, const Values& outputs);

}  // namespace symshape::transform

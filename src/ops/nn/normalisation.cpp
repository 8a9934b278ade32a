#include "ops/nn/normalisation.hpp"

#include <symshape/aten.hpp>
#include <utility>

#include "ops/derivatives.hpp"
#include "ops/nn/layer_formulas.hpp"

namespace symshape::ops {
namespace {

Tensor averaged(FormulaContext& c, const Normalisation& given, const Tensor& tensor) {
  return aten::mean_dim(c, tensor, given.dims, true);
}

/// Zeros with the derivatives of `tensor`.
Tensor change_of(FormulaContext& c, const Tensor& tensor) {
  return aten::sub(c, tensor, aten::detach(c, tensor));
}

/// The Jacobian of `standardised`, which is symmetric, times `change`.
Tensor projected(FormulaContext& c, const Normalisation& given, const Tensor& standard,
                 const Tensor& change) {
  if (given.dims.empty()) return aten::mul(c, change, given.inverse_root);
  const Tensor slope = averaged(c, given, aten::mul(c, change, standard));
  Tensor rest = aten::sub(c, change, aten::mul(c, standard, slope));
  if (given.mean.defined()) rest = aten::sub(c, rest, averaged(c, given, change));
  return aten::mul(c, rest, given.inverse_root);
}

Tensor summed(FormulaContext& c, const Tensor& tensor, const Ints& dims) {
  return dims.empty() ? aten::clone(c, tensor) : aten::sum_dim_IntList(c, tensor, dims);
}

}  // namespace

Normalisation widened(FormulaContext& c, Normalisation given) {
  for (Tensor* part : {&given.input, &given.mean, &given.inverse_root, &given.weight}) {
    *part = widened(c, *part);
  }
  return given;
}

// The variance and its epsilon are `inverse_root ** -2` together.
Normalisation with_live_statistics(FormulaContext& c, Normalisation given) {
  if (given.dims.empty()) return given;
  const Tensors again = aten::var_mean_correction(c, given.input, given.dims, 0, true);
  given.mean = aten::add(c, given.mean, change_of(c, again[1]));
  const Tensor variance = aten::pow_Tensor_Scalar(c, given.inverse_root, -2);
  given.inverse_root = aten::rsqrt(c, aten::add(c, variance, change_of(c, again[0])));
  return given;
}

Tensor standardised(FormulaContext& c, const Normalisation& given) {
  const Tensor centred = given.mean.defined() ? aten::sub(c, given.input, given.mean) : given.input;
  return aten::mul(c, centred, given.inverse_root);
}

Tensors normalisation_tangents(FormulaContext& c, const Normalisation& given,
                               const Tensors& tangents, bool with_statistics) {
  const Tensor change = widened(c, tangents[0]);
  const bool needs_standard = tangents[1].defined() || (change.defined() && !given.dims.empty());
  const Tensor standard = needs_standard ? standardised(c, given) : Tensor();
  Tensors found(3);
  if (change.defined()) found[0] = times(c, projected(c, given, standard, change), given.weight);
  if (tangents[1].defined()) found[0] = plus(c, found[0], aten::mul(c, standard, tangents[1]));
  found[0] = plus(c, found[0], tangents[2]);
  if (!with_statistics || !change.defined()) return found;
  if (given.mean.defined()) found[1] = averaged(c, given, change);
  const Tensor slope = averaged(c, given, aten::mul(c, change, standard));
  found[2] = aten::neg(c, times(c, times(c, slope, given.inverse_root), given.inverse_root));
  return found;
}

Tensors normalisation_gradients(FormulaContext& c, const Normalisation& given,
                                const Tensor& gradient, const Ints& shared_dims, unsigned wanted) {
  const auto wants = [&](unsigned n) { return (wanted >> n & 1U) != 0; };
  const Tensor wide = widened(c, gradient);
  const bool needs_standard = wants(1) || (wants(0) && !given.dims.empty());
  const Tensor standard = needs_standard ? standardised(c, given) : Tensor();
  Tensors found(3);
  if (wants(0)) found[0] = projected(c, given, standard, times(c, wide, given.weight));
  if (wants(1)) found[1] = summed(c, aten::mul(c, wide, standard), shared_dims);
  if (wants(2)) found[2] = summed(c, wide, shared_dims);
  return found;
}

Tensor gradient_through_statistics(FormulaContext& c, const Normalisation& given,
                                   const Tensor& of_mean, const Tensor& of_inverse_root) {
  Tensor total = widened(c, of_mean);
  if (of_inverse_root.defined()) {
    const Tensor factor =
        times(c, times(c, widened(c, of_inverse_root), given.inverse_root), given.inverse_root);
    total = plus(c, total, aten::neg(c, aten::mul(c, standardised(c, given), factor)));
  }
  SymInt count = 1;
  for (const int64_t dim : given.dims) count *= given.input.size(dim);
  return broadcast_to(c, aten::div(c, total, count), given.input.sizes());
}

Tensor affine(FormulaContext& c, const Tensor& tensor, const Tensor& weight, const Tensor& bias) {
  return in_dtype(c, plus(c, times(c, tensor, weight), bias), tensor.dtype());
}

}  // namespace symshape::ops

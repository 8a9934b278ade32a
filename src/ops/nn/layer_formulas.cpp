#include "ops/nn/layer_formulas.hpp"

#include <symshape/aten.hpp>

#include "ops/argument_checks.hpp"

namespace symshape::ops {

Tensor tangent_if_any(JvpContext& c, const Tensor& operand) {
  return operand.defined() && c.has_tangent(operand) ? c.tangent(operand) : Tensor();
}

void give_each(VjpContext& c, Operands operands, const Tensors& gradients) {
  for (std::size_t n = 0; n < operands.size(); ++n) c.give(operands[n], gradients[n]);
}

Tensor widened(FormulaContext& c, const Tensor& tensor) {
  return tensor.defined() ? in_dtype(c, tensor, math_dtype(tensor.dtype())) : tensor;
}

Tensor in_sizes(FormulaContext& c, const Tensor& tensor, const Dims& sizes) {
  return tensor.defined() ? reshaped(c, tensor, sizes) : tensor;
}

Tensor broadcast_to(FormulaContext& c, const Tensor& tensor, const Dims& sizes) {
  return tensor.defined() ? stretched_to(c, tensor, sizes) : tensor;
}

Tensor times(FormulaContext& c, const Tensor& tensor, const Tensor& factor) {
  return tensor.defined() && factor.defined() ? aten::mul(c, tensor, factor) : tensor;
}

Ints dims_between(int64_t first, int64_t end) {
  Ints dims;
  for (int64_t dim = first; dim < end; ++dim) dims.push_back(dim);
  return dims;
}

Tensors written_to(FormulaContext& c, const Tensors& results, Operands outs) {
  for (std::size_t n = 0; n < outs.size(); ++n) {
    require_dtype(c, outs[n], "each `out`", results[n].dtype());
  }
  for (std::size_t n = 0; n < outs.size(); ++n) {
    const Dims& sizes = results[n].sizes();
    if (!c.guard(equal(outs[n].sizes(), sizes))) aten::resize_(c, outs[n], sizes);
    aten::copy_(c, outs[n], results[n]);
  }
  return {outs.begin(), outs.end()};
}

}  // namespace symshape::ops

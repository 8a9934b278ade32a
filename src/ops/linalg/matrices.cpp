#include "ops/linalg/matrices.hpp"

#include "ops/target/target.hpp"

namespace symshape::ops {

Arguments given_operands(const OpContext& op) {
  const std::size_t outs = op.called().form() == Form::out ? op.called().results().size() : 0;
  return op.arguments().first(op.arguments().size() - outs);
}

Tensors computed_in_outs(OpContext& op, Tensors results) {
  const Arguments outs = op.arguments().subspan(given_operands(op).size());
  for (std::size_t n = 0; n < outs.size(); ++n) {
    const Tensor& out = outs[n].as_tensor();
    const SymBool fits = is_empty(out.sizes()) || equal(out.sizes(), results[n].sizes());
    if (out.dtype() == results[n].dtype() && op.guard(fits)) continue;
    op.unsupported("writing {} to an `out` of {} is not modelled", results[n], out);
  }
  return results;
}

Dims matrix_batch(OpContext& op, const Tensor& matrices, std::string_view name,
                  std::optional<Domain> if_empty) {
  require_rank(op, matrices, name, 2, kAnyRank);
  const DType part = to_real(matrices.dtype());
  SymBool fits = part == DType::float32 || part == DType::float64;
  if (!fits.is(true) && if_empty && in_domain(matrices.dtype(), *if_empty)) {
    for (const Value& operand : given_operands(op)) {
      const bool is_matrix = operand.is_tensor() && operand.as_tensor().dtype() == matrices.dtype();
      if (is_matrix) fits = fits || is_empty(operand.as_tensor().sizes());
    }
  }
  op.require(fits, "{} must be floating or complex, in single or double precision, but is {}", name,
             matrices);
  return drop_last(matrices.sizes(), 2);
}

Dims square_batch(OpContext& op, const Tensor& matrices, std::string_view name,
                  std::optional<Domain> if_empty) {
  Dims batch = matrix_batch(op, matrices, name, if_empty);
  op.require(matrices.size(-2) == matrices.size(-1), "{} must be square, but is {}", name,
             matrices);
  return batch;
}

bool holds_vectors(OpContext& op, const Tensor& a, const Tensor& b) {
  return b.rank() == 1 || op.guard(equal(b.sizes(), drop_last(a.sizes(), 1)));
}

Tensor new_factor(OpContext& op, const Dims& sizes, DType dtype) {
  return op.empty_strided(target_of(op).factor_layout(sizes), dtype);
}

Tensor new_matrices(OpContext& op, const Tensor& like, SymInt rows, SymInt columns) {
  return new_factor(op, joined(drop_last(like.sizes(), 2), {rows, columns}), like.dtype());
}

}  // namespace symshape::ops

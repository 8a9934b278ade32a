#include "ops/linalg/matrices.hpp"

#include "ops/target/target.hpp"

namespace symshape::ops {

Arguments given_operands(const OpContext& op) {
  const std::size_t outs = op.called().form() == Form::out ? op.called().results().size() : 0;
  return op.arguments().first(op.arguments().size() - outs);
}

void refuse_converting_outs(OpContext& op, std::initializer_list<DType> dtypes) {
  const DType* dtype = dtypes.begin();
  for (const Value& out : op.arguments().subspan(given_operands(op).size())) {
    if (out.as_tensor().dtype() != *dtype++) op.unsupported("converting to {} is not modelled", out);
  }
}

Dims matrix_batch(OpContext& op, const Tensor& matrices, std::string_view name, std::optional<Domain> if_empty) {
  require_rank(op, matrices, name, 2, kAnyRank);
  const DType part = to_real(matrices.dtype());
  SymBool fits = part == DType::float32 || part == DType::float64;
  if (!fits.is(true) && if_empty && in_domain(matrices.dtype(), *if_empty)) {
    for (const Value& operand : given_operands(op)) {
      const bool is_matrix = operand.is_tensor() && operand.as_tensor().dtype() == matrices.dtype();
      if (is_matrix) fits = fits || is_empty(operand.as_tensor().sizes());
    }
  }
  op.require(fits,
             "{} must be floating or complex, in single or double precision, but is {}", name,
             matrices);
  return drop_last(matrices.sizes(), 2);
}

Dims square_batch(OpContext& op, const Tensor& matrices, std::string_view name, std::optional<Domain> if_empty) {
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

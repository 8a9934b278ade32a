#include "ops/onnx/products.hpp"

#include <utility>

#include "ops/linalg/einsum_equation.hpp"
#include "ops/onnx/costs.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Tensor matmul(OpContext& op, Input a, Input b) { return matmul_as(op, a, b, a.dtype()); }

Tensor einsum(OpContext& op, Inputs inputs, std::string_view text) {
  Tensors operands;
  for (int64_t i = 0; i < inputs.count(); ++i) {
    if (!inputs[i].ranked()) throw RankUnknown();
    operands.push_back(inputs[i].tensor());
  }
  const ops::Equation equation = ops::parse_equation(op, text, operands);
  Dims sizes(equation.label_count, 1);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    // A label that one operand repeats takes a diagonal, which does not broadcast.
    Entries own(equation.label_count);
    for (int64_t d = 0; d < operands[i].rank(); ++d) {
      std::optional<SymInt>& size = own[equation.operands[i][d]];
      size = same_size(op, size.value_or(operands[i].size(d)), operands[i].size(d),
                       "the sizes of a diagonal");
    }
    Dims spread;
    for (const std::optional<SymInt>& size : own) spread.push_back(size.value_or(1));
    sizes = broadcast(op, sizes, spread);
  }
  return tensor_of(sizes.slice(0, equation.result_rank), operands[0].dtype());
}

Tensor determinant(OpContext& op, Input x) {
  same_size(op, x.size(-2), x.size(-1), "the sides of a square matrix");
  return tensor_of(x.sizes().slice(0, x.rank() - 2), x.dtype());
}

}  // namespace

Dims matmul_sizes(OpContext& op, const Dims& a, const Dims& b) {
  op.require(!a.empty() && !b.empty(), "a scalar is no matrix");
  same_size(op, a.back(), b[b.size() == 1 ? 0 : b.size() - 2], "the inner sizes");
  Dims sizes = a.slice(0, a.size() - 1);
  if (b.size() > 2) {
    sizes = broadcast(op, a.slice(0, a.size() == 1 ? 0 : a.size() - 2), b.slice(0, b.size() - 2));
    if (a.size() > 1) sizes.push_back(a[a.size() - 2]);
  }
  if (b.size() > 1) sizes.push_back(b.back());
  return sizes;
}

Tensor matmul_as(OpContext& op, Input a, Input b, DType dtype) {
  if (!a.ranked() || !b.ranked()) return unranked(dtype);
  const Dims sizes = matmul_sizes(op, a.sizes(), b.sizes());
  return identical(sizes, a.sizes()) ? like(a, dtype) : tensor_of(sizes, dtype);
}

Tensor gemm(OpContext& op, Input a, Input b, Input c, int64_t transpose_a, int64_t transpose_b) {
  Dims left = sizes_of_rank(op, a, 2);
  Dims right = sizes_of_rank(op, b, 2);
  if (transpose_a != 0) std::swap(left[0], left[1]);
  if (transpose_b != 0) std::swap(right[0], right[1]);
  const Dims sizes = matmul_sizes(op, left, right);
  require_fits(op, c, sizes, "C");
  return tensor_of(sizes, a.dtype());
}

void define_products(Catalog& catalog) {
  catalog.def("MatMul(Tensor A, Tensor B) -> Tensor", matmul).cost(matmul_cost);
  catalog
      .def(
          "Gemm(Tensor A, Tensor B, Tensor? C=None, *, int transA=0, int transB=0, float "
          "alpha=1.0, "
          "float beta=1.0) -> Tensor",
          gemm)
      .cost(gemm_cost);
  catalog.def("Einsum(Tensor[] inputs, *, str equation) -> Tensor", einsum).cost(einsum_cost);
  catalog.def("Det(Tensor X) -> Tensor", determinant);
}

}  // namespace symshape::onnx

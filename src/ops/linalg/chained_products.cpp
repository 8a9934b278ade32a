// Products of three factors or more.

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/derivatives.hpp"
#include "ops/linalg/contraction_calls.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/linalg/product_formulas.hpp"
#include "ops/linalg/products.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

Tensor multi_dot(OpContext& op, const Tensors& tensors) {
  op.require(tensors.size() >= 2, "at least 2 tensors are needed");
  Dims sizes;
  for (const Tensor& factor : tensors) {
    op.require(factor.defined(), "tensors must not hold None");
    const bool first = &factor == &tensors.front();
    require_rank(op, factor, "a factor", first || &factor == &tensors.back() ? 1 : 2, 2);
    require_dtype(op, factor, "each factor", tensors.front().dtype());
    sizes = first ? factor.sizes() : matmul_sizes(op, sizes, factor.sizes());
  }
  return op.empty(sizes, tensors.front().dtype());
}

// Any order is right, so the hints choose it without a guard: the longest sum goes first.
Tensor multi_dot_calls(FormulaContext& c, Tensors factors) {
  const auto inner_size = [&](const Tensor& right) {
    return detail::hint_of(c, right.size(0)).value_or(0);
  };
  while (factors.size() > 1) {
    const auto right = std::ranges::max_element(factors.begin() + 1, factors.end(), {}, inner_size);
    right[-1] = matrix_product(c, right[-1], *right);
    factors.erase(right);
  }
  return factors.front();
}

Tensor chain_matmul(FormulaContext& c, const Tensors& matrices) {
  c.require(!matrices.empty(), "at least one matrix is needed");
  for (const Tensor& matrix : matrices) {
    c.require(matrix.defined(), "matrices must not hold None");
    require_rank(c, matrix, "a factor", 2);
  }
  return matrices.size() == 1 ? aten::clone(c, matrices[0]) : aten::linalg_multi_dot(c, matrices);
}

Tensor bilinear(OpContext& op, const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const Tensor& bias) {
  require_rank(op, input1, "input1", 1, kAnyRank);
  require_rank(op, weight, "weight", 3);
  require_factors(op, input1, weight);
  require_factors(op, input2, weight);
  const Dims batch = drop_last(input1.sizes(), 1);
  require_sizes(op, input1, "input1", joined(batch, {weight.size(1)}));
  require_sizes(op, input2, "input2", joined(batch, {weight.size(2)}));
  require_sizes(op, bias, "bias", {weight.size(0)});
  require_dtype(op, bias, "bias", weight.dtype());
  require_filled(op, weight, "weight", 1);
  return new_inexact(op, joined(batch, {weight.size(0)}), weight.dtype());
}

Tensor bilinear_calls(FormulaContext& c, const Tensor& input1, const Tensor& input2,
                      const Tensor& weight, const Tensor& bias) {
  const Tensor halfway = aten::tensordot(c, input1, weight, {-1}, {1});
  const Tensor columns = matrix_product(c, halfway, aten::unsqueeze(c, input2, -1));
  return plus(c, aten::squeeze_dim(c, columns, -1), bias);
}

/// `_trilinear` adds the dimensions `expand1` to its first operand, and so on. Each dimension that
/// they then have is a label.
Equation trilinear_equation(OpContext& op) {
  const auto dims_at = [&](std::size_t index) {
    return detail::unbox(op, op.arguments()[index], detail::As<Ints>{});
  };
  const int64_t rank = op.arguments()[0].as_tensor().rank() + dims_at(3).ssize();
  op.require(rank <= kMaxRank, "the operands would have too many dimensions");
  const AxisSet summed(op, dims_at(6), rank);
  Equation equation{.result_rank = rank - dims_at(6).ssize(), .label_count = rank};
  for (std::size_t n = 0; n < 3; ++n) {
    const AxisSet added(op, dims_at(3 + n), rank);
    Ints& labels = equation.operands.emplace_back();
    int64_t next[] = {0, equation.result_rank};
    for (int64_t dim = 0; dim < rank; ++dim) {
      const int64_t label = next[summed.contains(dim) ? 1 : 0]++;
      if (!added.contains(dim)) labels.push_back(label);
    }
    require_rank(op, op.arguments()[n].as_tensor(), "an operand", labels.ssize());
  }
  return equation;
}

Tensor trilinear(OpContext& op, const Tensor& i1, const Tensor& i2, const Tensor& i3, Unused,
                 Unused, const Ints& expand3, const Ints& sumdim, int64_t unroll_dim) {
  const Equation equation = trilinear_equation(op);
  op.require(unroll_dim >= 0 && unroll_dim < equation.label_count,
             "unroll_dim must be one of the {} dimensions, but is {}", equation.label_count,
             unroll_dim);
  // Eager multiplies the first two and then the third, by a matrix product if that step sums.
  const AxisSet lacked(op, expand3, equation.label_count);
  bool sums[2] = {};
  for (const int64_t given : sumdim) {
    const int64_t dim = op.axis(given, equation.label_count);
    if (dim != unroll_dim) sums[lacked.contains(dim) ? 0 : 1] = true;
  }
  const DType halfway = promote(i1.dtype(), i2.dtype());
  op.require((!sums[0] || i1.dtype() == i2.dtype()) && (!sums[1] || halfway == i3.dtype()) &&
                 can_cast(promote(halfway, i3.dtype()), i1.dtype()),
             "the dtypes of {}, {} and {} do not go together", i1, i2, i3);
  std::vector<std::optional<SymInt>> extents(equation.label_count);
  for (std::size_t n = 0; n < 3; ++n) {
    const Tensor& operand = op.arguments()[n].as_tensor();
    for (int64_t dim = 0; dim < operand.rank(); ++dim) {
      std::optional<SymInt>& extent = extents[equation.operands[n][dim]];
      const SymInt size = operand.size(dim);
      if (extent && !op.guard(*extent == size)) {
        op.require(*extent == 1 || size == 1, "operands have sizes {} and {} for one dimension",
                   *extent, size);
        op.unsupported("operands that broadcast along a dimension of their own are not modelled");
      }
      extent = size;
    }
  }
  Dims sizes;
  for (const std::optional<SymInt>& extent : extents) {
    if (!extent) op.unsupported("a dimension that is added to all operands is not modelled");
    sizes.push_back(*extent);
  }
  return new_inexact(op, sizes.slice(0, equation.result_rank), i1.dtype());
}

Tensor trilinear_calls(FormulaContext& c, const Tensor& i1, const Tensor& i2, const Tensor& i3) {
  Tensors factors{i1, i2, i3};
  for (Tensor& factor : factors) factor = in_dtype(c, factor, i1.dtype());
  return contract_by_calls(c, trilinear_equation(c), factors, i1.dtype());
}

}  // namespace

void register_chained_products(Registry& registry) {
  Family family(registry, "aten");
  family.def("linalg_multi_dot", multi_dot)
      .decomposition(multi_dot_calls)
      .cost(multi_dot_cost)
      .out_same_dtype();
  family.def("chain_matmul", chain_matmul).overlap(kIterated);
  family.def("bilinear", bilinear).decomposition(bilinear_calls);
  family.def("_trilinear", trilinear).decomposition(trilinear_calls);
}

}  // namespace symshape::ops

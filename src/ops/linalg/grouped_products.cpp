// Products of groups of matrices, as in a mixture of experts. A factor of rank 3 holds a matrix for
// each group. One of rank 2 is cut into groups, which end at `offs`.

#include "ops/linalg/grouped_products.hpp"

#include <utility>

#include "ops/derivatives.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/linalg/products.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

constexpr fn::Overload kGroupedMm{"aten._grouped_mm"};

/// The kernels move 16 bytes at a time.
int64_t row_alignment(DType dtype) { return 16 / item_size(dtype); }

SymInt aligned_length(SymInt length, DType dtype) {
  return ceildiv(length, row_alignment(dtype)) * row_alignment(dtype);
}

void require_aligned_lines(OpContext& op, const Tensor& factor) {
  const auto is_major = [&](int64_t inner, int64_t outer) {
    return factor.stride(inner) == 1 && factor.stride(outer) >= max(factor.size(inner), 1);
  };
  const int64_t step = row_alignment(factor.dtype());
  const SymBool by_columns = is_major(-2, -1);
  const SymBool fits = (by_columns && factor.stride(-1) % step == 0) ||
                       (!by_columns && is_major(-1, -2) && factor.stride(-2) % step == 0);
  detail::require_of_layouts(op, fits || !factor.layout().exact,
                             "the rows or the columns of {} must be dense, and a multiple of 16 "
                             "bytes apart",
                             factor);
}

Tensor grouped_mm(OpContext& op, const Tensor& self, const Tensor& mat2, const Tensor& offs,
                  const Tensor& bias, std::optional<DType> out_dtype) {
  require_factors(op, self, mat2);
  op.require(self.dtype() == DType::float32 || is_half_precision(self.dtype()),
             "the factors must have single or half precision, unlike {}", self);
  op.require(out_dtype.value_or(self.dtype()) == self.dtype(),
             "out_dtype must be that of the factors");
  return grouped_result(op, self, mat2, offs, bias, self.dtype());
}

/// The matrices `x`, copied so that the kernels take their rows whatever their length.
Term with_aligned_rows(In x) {
  const SymInt length = x->size(-1);
  const Term padded = mat::resized(x, {aligned_length(length, x->dtype())});
  return mat::first(fn::clone(padded, MemoryFormat::contiguous), -1, length);
}

void grouped_mm_vjp(VjpContext& c, In self, In mat2, In offs) {
  const Term grad = with_aligned_rows(cotangent(c));
  give(c, self, kGroupedMm(grad, mat::transposed(mat2), offs));
  give(c, mat2, kGroupedMm(mat::transposed(self), grad, offs));
}

Tensor grouped_mm_jvp(JvpContext& c, const Tensor& self, const Tensor& mat2) {
  const auto by = [&](std::size_t index, const Tensor& factor) {
    return along(c, factor, [&](const Tensor& tangent) {
      return call_with(c, index, with_aligned_rows(tangent).value(c)).as_tensor();
    });
  };
  const Tensor by_self = by(0, self);
  return plus(c, by_self, by(1, mat2));
}

/// A copy of the matrix `x` for each group, with zeros where dimension `dim` belongs to another.
Term split_into_groups(In x, int64_t dim, In offs) {
  const Term group =
      fn::searchsorted(offs, fn::cast(fn::positions(x->size(dim)), offs->dtype()), false, true);
  const Term along_dim = dim == 0 ? mat::per_row(group) : group;
  return fn::where(along_dim == fn::positions(offs->size(0), 0, 3), x, 0);
}

// Each group multiplies the whole of a matrix, so this is for `vmap` alone.
Value grouped_mm_calls(FormulaContext& c, In self, In mat2, In offs) {
  if (offs.is_none()) return mat::times(self, mat2).value(c);
  if (self->rank() == 3) {
    return fn::sum(mat::times(self, split_into_groups(mat2, 1, offs)), 0).value(c);
  }
  if (mat2->rank() == 2) return mat::times(split_into_groups(self, 1, offs), mat2).value(c);
  return fn::sum(mat::times(split_into_groups(self, 0, offs), mat2), 0).value(c);
}

Tensor experts_product(OpContext& op, const Tensor& input, const Tensor& weight,
                       const Tensor& offs) {
  require_rank(op, input, "input", 2);
  require_rank(op, weight, "weight", 3);
  require_factors(op, input, weight);
  require_sizes(op, offs, "offs", {weight.size(0)});
  require_index_dtype(op, offs, "offs");
  return op.empty(matmul_sizes(op, input.sizes(), take_last(weight.sizes(), 2)), input.dtype());
}

void experts_product_vjp(VjpContext& c, In input, In weight, In offs) {
  give(c, input, {"transformers.grouped_mm_fallback", {cotangent(c), mat::adjoint(weight), offs}});
  give(c, weight, mat::times(mat::adjoint(split_into_groups(input, 0, offs)), cotangent(c)));
}

}  // namespace

Tensor grouped_result(OpContext& op, const Tensor& left, const Tensor& right, const Tensor& offs,
                      const Tensor& bias, DType dtype) {
  op.require(!bias.defined(), "the kernels take no bias");
  for (const Tensor& factor : {left, right}) {
    require_rank(op, factor, "a factor", 2, 3);
    require_aligned_lines(op, factor);
  }
  op.require(offs.defined() == (left.rank() == 2 || right.rank() == 2),
             "offs must be given just if a factor has rank 2");
  require_rank(op, offs, "offs", 1);
  require_dtype(op, offs, "offs", DType::int32);
  const SymInt groups = (offs.defined() ? offs : left).size(0);
  for (const Tensor& factor : {left, right}) {
    if (factor.rank() == 2) continue;
    op.require(factor.size(0) == groups, "{} must have a matrix for each of {} groups", factor,
               groups);
    op.require(left.size(-1) == right.size(-2), "{} and {} cannot be multiplied", left, right);
  }
  Dims sizes{left.size(-2), aligned_length(right.size(-1), dtype)};
  if (left.rank() == right.rank()) sizes.insert_at(0, groups);
  Layout layout = dense_layout(sizes);
  layout.sizes.back() = right.size(-1);
  return op.empty_strided(std::move(layout), dtype);
}

void register_grouped_products(Registry& registry) {
  Family(registry, "aten")
      .def("_grouped_mm", grouped_mm)
      .jvp(grouped_mm_jvp)
      .vjp(grouped_mm_vjp)
      .decomposition(grouped_mm_calls);
  Family(registry, "transformers")
      .def("grouped_mm_fallback", experts_product)
      .jvp(product_rule)
      .vjp(experts_product_vjp)
      .decomposition(grouped_mm_calls);
}

}  // namespace symshape::ops

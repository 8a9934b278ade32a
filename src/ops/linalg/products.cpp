// Products of vectors, matrices and batches of matrices.

#include "ops/linalg/products.hpp"

#include "ops/layout_reliance.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// The kernels promote nothing.
void require_factors(OpContext& op, const Tensor& left, const Tensor& right) {
  op.require(left.dtype() == right.dtype(), "the factors {} and {} must have one dtype", left,
             right);
  op.require(left.dtype() != DType::boolean, "the factors must not be boolean");
}

/// The sizes of a product of factors of fixed ranks, whose batch dimension is not broadcast.
Dims product_sizes(OpContext& op, const Tensor& left, int64_t left_rank, const Tensor& right,
                   int64_t right_rank) {
  require_rank(op, left, "the left factor", left_rank);
  require_rank(op, right, "the right factor", right_rank);
  require_factors(op, left, right);
  if (left_rank < 3) return matmul_sizes(op, left.sizes(), right.sizes());
  op.require(left.size(0) == right.size(0), "the factors {} and {} must have one batch size", left,
             right);
  return joined({left.size(0)},
                matmul_sizes(op, take_last(left.sizes(), 2), take_last(right.sizes(), 2)));
}

template <int64_t kLeftRank, int64_t kRightRank>
Tensor multiply(OpContext& op, const Tensor& left, const Tensor& right) {
  return op.empty(product_sizes(op, left, kLeftRank, right, kRightRank), left.dtype());
}

/// A new tensor for the sum of `self` and a product of `sizes` and `dtype`.
Tensor added_to(OpContext& op, const Tensor& self, const Dims& sizes, DType dtype) {
  require_dtype(op, self, "the addend", dtype);
  require_broadcasts_to(op, self.sizes(), sizes, "the addend");
  return op.empty(sizes, dtype);
}

template <int64_t kLeftRank, int64_t kRightRank>
Tensor multiply_add(OpContext& op, const Tensor& self, const Tensor& left, const Tensor& right) {
  return added_to(op, self, product_sizes(op, left, kLeftRank, right, kRightRank), left.dtype());
}

Tensor addmv(OpContext& op, const Tensor& self, const Tensor& mat, const Tensor& vec,
             const Value& beta) {
  Tensor sum = multiply_add<2, 1>(op, self, mat, vec);
  // For an empty matrix eager only scales the addend, and forgets to broadcast it.
  const bool scales = beta.kind() == Value::Kind::complex || op.guard(beta.as_float() != 0.0);
  const SymBool unbroadcast = is_empty(mat.sizes()) && !equal(self.sizes(), sum.sizes());
  return scales && guard_corner(op, unbroadcast) ? op.empty(self.sizes(), self.dtype()) : sum;
}

Tensor addbmm(OpContext& op, const Tensor& self, const Tensor& batch1, const Tensor& batch2) {
  return added_to(op, self, take_last(product_sizes(op, batch1, 3, batch2, 3), 2), batch1.dtype());
}

Tensor int_mm(OpContext& op, const Tensor& self, const Tensor& mat2) {
  require_rank(op, self, "self", 2);
  require_rank(op, mat2, "mat2", 2);
  op.require(self.dtype() == DType::int8 || self.dtype() == DType::uint8,
             "self must be int8 or uint8, but is {}", self);
  require_dtype(op, mat2, "mat2", DType::int8);
  return op.empty(matmul_sizes(op, self.sizes(), mat2.sizes()), DType::int32);
}

Tensor matmul(OpContext& op, const Tensor& self, const Tensor& other) {
  require_factors(op, self, other);
  const Dims sizes = matmul_sizes(op, self.sizes(), other.sizes());
  // Eager may compute the product of a matrix and a batch transposed, and copy it only if needed.
  const bool may_transpose = self.requires_grad() && self.rank() > 1 && other.rank() > 2 &&
                             (self.rank() == 2 || !op.proves(self.size(0) != 1));
  return may_transpose ? new_inexact(op, sizes, self.dtype()) : op.empty(sizes, self.dtype());
}

/// Whether eager flattens the input and adds the bias inside the matrix product.
bool fuses_bias(OpContext& op, const Tensor& input, const Tensor& bias) {
  if (input.rank() == 2) return true;
  SymInt long_dims = 0;
  for (const SymInt& size : bias.sizes()) long_dims += select(size != 1, 1, 0);
  const SymBool plain = is_contiguous(bias.layout()) && is_contiguous(input.layout());
  detail::rely_on_layouts(op.env());
  return op.guard((bias.rank() == 1 || long_dims == 1) && plain);
}

Tensor linear(OpContext& op, const Tensor& input, const Tensor& weight, const Tensor& bias) {
  require_rank(op, input, "input", 1, kAnyRank);
  require_rank(op, weight, "weight", 1, 2);
  require_factors(op, input, weight);
  op.require(input.size(-1) == weight.size(-1), "input {} must have the {} features of weight {}",
             input, weight.size(-1), weight);
  const Dims sizes = joined(drop_last(input.sizes(), 1), drop_last(weight.sizes(), 1));
  if (!bias.defined()) return op.empty(sizes, input.dtype());

  // The two ways to add the bias accept the same calls only if it is an ordinary one.
  const bool ordinary = weight.rank() == 2 && bias.rank() <= 1 && bias.dtype() == input.dtype();
  if (!ordinary && fuses_bias(op, input, bias)) {
    require_rank(op, weight, "weight", 2);
    require_dtype(op, bias, "bias", input.dtype());
    require_broadcasts_to(op, bias.sizes(), {product(drop_last(sizes, 1)), sizes.back()}, "bias");
  } else {
    op.require(can_cast(bias.dtype(), input.dtype()), "bias {} cannot be added to {}", bias,
               input.dtype());
    require_broadcasts_to(op, bias.sizes(), sizes, "bias");
  }
  return op.empty(sizes, input.dtype());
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

Tensor outer(OpContext& op, const Tensor& self, const Tensor& vec2) {
  require_rank(op, self, "self", 1);
  require_rank(op, vec2, "vec2", 1);
  return new_inexact(op, {self.size(0), vec2.size(0)}, result_type({self, vec2}));
}

Tensor addr(OpContext& op, const Tensor& self, const Tensor& vec1, const Tensor& vec2) {
  require_rank(op, vec1, "vec1", 1);
  require_rank(op, vec2, "vec2", 1);
  const Dims sizes{vec1.size(0), vec2.size(0)};
  require_broadcasts_to(op, self.sizes(), sizes, "self");
  const Tensors operands{expand(op, self, sizes), unsqueeze(op, vec1, 1), vec2};
  const DType dtype = result_type(operands);
  return elementwise(op, operands, dtype, dtype);
}

Tensor kron(OpContext& op, const Tensor& self, const Tensor& other) {
  const bool self_is_longer = self.rank() >= other.rank();
  Dims sizes = (self_is_longer ? self : other).sizes();
  const Dims& shorter = (self_is_longer ? other : self).sizes();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    sizes[sizes.size() - shorter.size() + i] *= shorter[i];
  }
  // Both operands get the result's rank, so a 0-d one promotes as any other does.
  return new_inexact(op, sizes, promote(self.dtype(), other.dtype()));
}

Tensor linalg_cross(OpContext& op, const Tensor& self, const Tensor& other, int64_t dim) {
  require_factors(op, self, other);
  require_rank(op, self, "self", 1, kAnyRank);
  require_rank(op, other, "other", self.rank());
  const int64_t axis = op.axis(dim, self.rank());
  op.require(self.size(axis) == 3 && other.size(axis) == 3,
             "dimension {} of self {} and of other {} must have size 3", dim, self, other);
  return op.empty(broadcast_sizes(op, self.sizes(), other.sizes()), self.dtype());
}

Tensor cross(OpContext& op, const Tensor& self, const Tensor& other, std::optional<int64_t> dim) {
  for (int64_t axis = 0; !dim && axis < self.rank(); ++axis) {
    if (op.guard(self.size(axis) == 3)) dim = axis;
  }
  op.require(dim.has_value(), "self {} has no dimension of size 3", self);
  return linalg_cross(op, self, other, *dim);
}

Tensor multi_dot(OpContext& op, const Tensors& tensors) {
  op.require(tensors.size() >= 2, "at least 2 tensors are needed");
  Dims sizes;
  for (const Tensor& factor : tensors) {
    op.require(factor.defined(), "tensors must not hold None");
    const bool first = &factor == &tensors.front();
    require_rank(op, factor, "a factor", first || &factor == &tensors.back() ? 1 : 2, 2);
    require_factors(op, tensors.front(), factor);
    sizes = first ? factor.sizes() : matmul_sizes(op, sizes, factor.sizes());
  }
  return op.empty(sizes, tensors.front().dtype());
}

Tensor trace(OpContext& op, const Tensor& self) {
  require_rank(op, self, "self", 2);
  op.require(self.dtype() != DType::boolean, "self must not be boolean");
  return op.empty({}, is_inexact(self.dtype()) ? self.dtype() : DType::int64);
}

}  // namespace

Dims matmul_sizes(OpContext& op, const Dims& left, const Dims& right) {
  op.require(!left.empty() && !right.empty(), "the factors of sizes {} and {} must have dimensions",
             left, right);
  const int64_t left_own = left.size() > 1 ? 2 : 1;
  const int64_t right_own = right.size() > 1 ? 2 : 1;
  op.require(left.back() == right[right.ssize() - right_own],
             "factors of sizes {} and {} cannot be multiplied", left, right);
  Dims sizes = drop_last(left, left_own);
  if (right.size() > 2) sizes = broadcast_sizes(op, sizes, drop_last(right, 2));
  if (left_own == 2) sizes.push_back(left[left.size() - 2]);
  if (right_own == 2) sizes.push_back(right.back());
  return sizes;
}

void register_products(Registry& registry) {
  Family cast(registry, "aten",
              {.saves = Saves::other_inputs, .autocast = Autocast::lower_precision});
  cast.def("mm", multiply<2, 2>).cost(product_cost).out_same_dtype();
  cast.def("bmm", multiply<3, 3>).cost(product_cost).out_same_dtype();
  cast.def("addmm", multiply_add<2, 2>)
      .cost(added_product_cost)
      .in_place()
      .out_same_dtype()
      .addends("self")
      .overlap({.apart_or_same = "self"});

  cast.def("baddbmm", multiply_add<3, 3>)
      .cost(added_product_cost)
      .in_place()
      .out_same_dtype()
      .addends("self")
      .overlap({.apart_or_same = "self"});
  cast.def("addbmm", addbmm)
      .in_place()
      .out_same_dtype()
      .addends("self")
      .overlap({.apart_or_same = "self"});
  cast.def("matmul", matmul).cost(matmul_cost).out_same_dtype();
  cast.def("linalg_matmul", matmul).cost(matmul_cost).out_same_dtype();
  cast.def("linear", linear)
      .cost(matmul_cost)
      .batching(Batching::leading)
      .out_same_dtype()
      .addends("bias")
      .overlap({.apart_or_same = "bias"});
  cast.def("linalg_multi_dot", multi_dot).cost(multi_dot_cost).out_same_dtype();

  Family family(registry, "aten", {.saves = Saves::other_inputs});
  family.def("mv", multiply<2, 1>).out_same_dtype();
  family.def("dot", multiply<1, 1>).out_same_dtype();
  family.def("vdot", multiply<1, 1>).out_same_dtype();
  family.def("addmv", addmv)
      .in_place()
      .out_same_dtype()
      .addends("self")
      .overlap({.apart_or_same = "self"});
  family.def("_int_mm", int_mm);
  family.def("bilinear", bilinear).addends("bias");
  family.def("outer", outer).out().overlap(kElementwise);
  family.def("ger", outer).out().overlap(kElementwise);
  family.def("addr", addr).in_place().out().addends("self").overlap(kElementwise);
  family.def("kron", kron).out().overlap(kIterated);
  family.def("linalg_cross", linalg_cross).out_same_dtype().overlap(kApart);
  family.def("cross", cross).out_same_dtype().overlap(kApart);
  family.def("trace", trace).saves(Saves::nothing).autocast(Autocast::float32);
}

}  // namespace symshape::ops

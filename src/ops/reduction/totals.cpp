// Sums, products and counts.

#include <symshape/arithmetic.hpp>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Tensor sum(OpContext& op, const Tensor& self, const std::optional<Ints>& dims, bool keepdim,
           std::optional<DType> dtype) {
  return reduce(op, self, reduced_axes(op, self, dims.value_or(Ints{})), keepdim,
                accumulated_dtype(op, self, dtype));
}

Tensor nansum(OpContext& op, const Tensor& self, const std::optional<Ints>& dims, bool keepdim,
              std::optional<DType> dtype) {
  require_domain(op, self.dtype(), Domain::ordered, "self");
  return sum(op, self, dims, keepdim, dtype);
}

Tensor sum_all(OpContext& op, const Tensor& self, std::optional<DType> dtype) {
  return op.empty({}, accumulated_dtype(op, self, dtype));
}

Tensor prod(OpContext& op, const Tensor& self, int64_t dim, bool keepdim,
            std::optional<DType> dtype) {
  return sum(op, self, Ints{dim}, keepdim, dtype);
}

Tensor sum_to_size(OpContext& op, const Tensor& self, const Dims& sizes) {
  require_broadcasts_to(op, sizes, self.sizes(), "size");
  if (!sizes.empty() && op.guard(equal(sizes, self.sizes()))) return self;
  return op.empty(sizes, accumulated_dtype(op, self, std::nullopt));
}

Tensor logsumexp(OpContext& op, const Tensor& self, const Ints& dims, bool keepdim) {
  op.require(!dims.empty() || keepdim || self.rank() == 0 || is_empty(self.sizes()),
             "dim must not be empty unless keepdim is set");
  return reduce(op, self, reduced_axes(op, self, dims), keepdim, to_inexact(self.dtype()));
}

Tensor count_nonzero(OpContext& op, const Tensor& self, const Ints& dims) {
  return reduce(op, self, reduced_axes(op, self, dims), false, DType::int64);
}

Tensor count_nonzero_along(OpContext& op, const Tensor& self, std::optional<int64_t> dim) {
  return count_nonzero(op, self, dim ? Ints{*dim} : Ints{});
}

/// Unlike other reductions, `any` and `all` reduce nothing when the list is empty.
Tensor any_over(OpContext& op, const Tensor& self, const std::optional<Ints>& dims, bool keepdim) {
  return reduce(op, self, dims ? AxisSet(op, *dims, self.rank()) : AxisSet::all(), keepdim,
                self.dtype() == DType::uint8 ? DType::uint8 : DType::boolean);
}

Tensor any_along(OpContext& op, const Tensor& self, int64_t dim, bool keepdim) {
  return any_over(op, self, Ints{dim}, keepdim);
}

Tensor any(OpContext& op, const Tensor& self) { return any_over(op, self, std::nullopt, false); }

/// Folds a reduction that leaves one element.
template <Arithmetic kOperation>
Value fold_total(ResultContext& op, const Tensor& self) {
  const DType dtype = op.result().dtype();
  if (is_inexact(dtype) || !op.result().numel().is(1)) return {};
  Value total;
  for (const Value& element : contents(self).value_or(Values())) {
    const Value term = convert_element(op, element, dtype);
    if (term.is_none()) return {};
    total = total.is_none() ? term : compute(op.env(), kOperation, std::array{total, term});
  }
  return list({total});
}

Tensor sum_over_all(FormulaContext& c, const Tensor& self, const Value& dtype) {
  return aten::sum_dim_IntList(c, self, {}, false, dtype);
}

Tensor prod_over_all(FormulaContext& c, In self, In dtype) {
  return Term("aten.prod.dim_int", {fn::reshape(self, {self->numel()}), 0, false, dtype}).tensor(c);
}

Tensor hash_tensor(OpContext& op, const Tensor& self, const Ints& dims, bool keepdim,
                   int64_t mode) {
  op.require(mode == 0, "mode must be 0, but is {}", mode);
  require_domain(op, self.dtype(), Domain::ordered, "self");
  const AxisSet axes = reduced_axes(op, self, dims);
  require_elements(op, self, axes);
  return reduce(op, self, axes, keepdim, DType::uint64);
}

template <OverloadName kOverload>
Value of_booleans(FormulaContext& c, const Tensor& self) {
  require_dtype(c, self, "self", DType::boolean);
  return same_as<kOverload>(c);
}

Tensor batch_sum_to_size(BatchContext& batch, const Tensor& self, const Dims& sizes) {
  Dims padded(self.rank() - sizes.ssize(), 1);
  padded.append(sizes);
  const Tensor sums = aten::sum_to_size(batch, batch.whole(self), batched_sizes(batch, padded));
  return shaped_as_result(batch, fn::cast(sums, batch.example_result().dtype()).tensor(batch));
}

Value batch_any_over(BatchContext& batch, const Tensor& self, const Value& dims) {
  if (dims.is_none()) return batch_all_dims(batch, self);
  return dims.as_list().empty() ? batch.context().call(batch.called(), batch.wholes()) : Value();
}

void spread_transpose(TransposeContext& c, In self) {
  give(c, self, fn::expand(cotangent(c), self->sizes()));
}

void sum_transpose(TransposeContext& c, In self, const Value& dims, bool keepdim) {
  const Reduced reduced(c, self.operand(), dims, keepdim);
  give(c, self, fn::expand(reduced.restored(cotangent(c)), self->sizes()));
}

void nansum_vjp(VjpContext& c, In self, const Value& dims, bool keepdim) {
  const Reduced reduced(c, self.operand(), dims, keepdim);
  give(c, self, fn::zeroed(reduced.restored(cotangent(c)), fn::isnan(self)));
}

/// The slope is the product of all other elements. No division finds it, since some may be 0.
void prod_vjp(VjpContext& c, In self, int64_t dim, bool keepdim) {
  if (self->rank() == 0) return give(c, self, cotangent(c));
  const int64_t axis = c.axis(dim, self->rank());
  const Term factors = fn::cast(self, c.result().dtype());
  const Term before = products_before(factors, self->sizes(), axis);
  const Term after = reversed(products_before(reversed(factors, axis), self->sizes(), axis), axis);
  const Reduced reduced(c, self.operand(), axis, keepdim);
  give(c, self, reduced.restored(cotangent(c)) * fn::conj(before * after));
}

void logsumexp_vjp(VjpContext& c, In self, const Value& dims, bool keepdim) {
  const Reduced reduced(c, self.operand(), dims, keepdim);
  const Term shares = fn::exp(self - reduced.restored(outcome(c)));
  give(c, self, reduced.restored(cotangent(c)) * fn::conj(shares));
}

void register_plain_sums(Family& family) {
  constexpr auto kSum = fold_total<Arithmetic::add>;
  constexpr auto kProduct = fold_total<Arithmetic::mul>;
  family.def("sum", sum_all)
      .batching(Batching::general)
      .decomposition(sum_over_all)
      .transpose(spread_transpose)
      .fold(kSum);
  family.def("sum.dim_IntList", sum)
      .out_same_dtype()
      .batch(batch_all_dims)
      .transpose(sum_transpose)
      .fold(kSum);
  family.def("nansum", nansum).batch(batch_all_dims).vjp(nansum_vjp);
  family.def("sum_to_size", sum_to_size)
      .batching(Batching::general)
      .batch(batch_sum_to_size)
      .transpose(spread_transpose);
  family.def("prod", sum_all)
      .batching(Batching::general)
      .decomposition(prod_over_all)
      .fold(kProduct);
  family.def("prod.dim_int", prod).out_same_dtype().vjp(prod_vjp).fold(kProduct);
  for (const char* name : {"logsumexp", "special_logsumexp"}) {
    family.def(name, logsumexp).batch(batch_all_dims).vjp(logsumexp_vjp);
  }
}

void register_counts(Registry& registry) {
  Family family(registry, "aten", {.batching = Batching::along_dims, .differentiable = 0});
  family.def("count_nonzero.dim_IntList", count_nonzero).batch(batch_all_dims);
  family.def("count_nonzero", count_nonzero_along).batch(batch_all_dims);
  family.def("any", any).batching(Batching::general).decomposition(same_as<"aten.any.dims">);
  family.def("all", any).batching(Batching::general).decomposition(same_as<"aten.all.dims">);
  family.def("_is_any_true", of_booleans<"aten.any">).batching(Batching::general);
  family.def("_is_all_true", of_booleans<"aten.all">).batching(Batching::general);
  family.def("hash_tensor", hash_tensor).batch(batch_all_dims);
  for (const char* name : {"any.dim", "all.dim"}) family.def(name, any_along);
  for (const char* name : {"any.dims", "all.dims"})
    family.def(name, any_over).batch(batch_any_over);
}

}  // namespace

void register_total_rules(Registry& registry) {
  Family family(registry, "aten", kAlongDims);
  register_plain_sums(family);
  register_counts(registry);
}

}  // namespace symshape::ops

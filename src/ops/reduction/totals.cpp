// Sums, products and counts, whole or running.

#include <symshape/arithmetic.hpp>
#include <symshape/aten.hpp>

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

Tensor cumsum(OpContext& op, const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  op.axis(dim, self.rank());
  return op.empty(self.sizes(), accumulated_dtype(op, self, dtype));
}

Tensor cumsum_in_place(OpContext& op, const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  op.axis(dim, self.rank());
  require_dtype(op, self, "self", dtype.value_or(self.dtype()));
  require_writable(op, self);
  return self;
}

Tensor logcumsumexp(OpContext& op, const Tensor& self, int64_t dim) {
  return cumsum(op, self, dim, self.dtype());
}

Tensor batch_sum(BatchContext& batch, const Tensor& self, const Value& dtype) {
  Tensor whole = batch.whole(self);
  const Ints dims = example_dims(batch, whole);
  return aten::sum_dim_IntList(batch, whole, dims, false, dtype);
}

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

void register_plain_sums(Family& family) {
  family.def("sum", sum_all)
      .batching(Batching::general)
      .saves(Saves::nothing)
      .batch(batch_sum)
      .fold(fold_total<Arithmetic::add>);
  family.def("sum.dim_IntList", sum)
      .saves(Saves::nothing)
      .out_same_dtype()
      .batch(batch_all_dims)
      .fold(fold_total<Arithmetic::add>);
  family.def("nansum", nansum);
  family.def("sum_to_size", sum_to_size).batching(Batching::general).saves(Saves::nothing);
  family.def("prod", sum_all)
      .batching(Batching::general)
      .saves(Saves::inputs_and_outputs)
      .autocast(Autocast::float32)
      .fold(fold_total<Arithmetic::mul>);
  family.def("prod.dim_int", prod)
      .out_same_dtype()
      .saves(Saves::inputs_and_outputs)
      .autocast(Autocast::float32)
      .fold(fold_total<Arithmetic::mul>);
  for (const std::string name : {"logsumexp", "special_logsumexp"}) {
    family.def(name + "(Tensor self, int[1] dim, bool keepdim=False) -> Tensor", logsumexp)
        .saves(Saves::inputs_and_outputs);
  }
}

void register_running_totals(Family& family) {
  const auto define = [&](const std::string& name, Saves saves) {
    family.def(name + "(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor", cumsum)
        .saves(saves)
        .overlap(kIterated)
        .out_same_dtype();
    family
        .def(name + "_(Tensor(a!) self, int dim, *, ScalarType? dtype=None) -> Tensor(a!)",
             cumsum_in_place)
        .saves(saves)
        .overlap(kIterated)
        .twin("aten." + name + ".default");
  };
  define("cumsum", Saves::nothing);
  define("cumprod", Saves::inputs_and_outputs);
  family.def("logcumsumexp", logcumsumexp).saves(Saves::inputs_and_outputs);
}

void register_counts(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::along_dims, .saves = Saves::nothing, .differentiable = 0});
  family.def("count_nonzero.dim_IntList", count_nonzero);
  family.def("count_nonzero", count_nonzero_along);
  for (const std::string name : {"any", "all"}) {
    family.def(name + "(Tensor self) -> Tensor", any).batching(Batching::general);
    family.def(name + ".dim(Tensor self, int dim, bool keepdim=False) -> Tensor", any_along);
    family.def(name + ".dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor", any_over)
        .batching(Batching::general);
  }
}

}  // namespace

void register_total_rules(Registry& registry) {
  Family family(registry, "aten", kAlongDims);
  register_plain_sums(family);
  register_running_totals(family);
  register_counts(registry);
}

}  // namespace symshape::ops

// Operators that compare elements along dimensions: extremes, ranks and sorting.

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Tensors with_indices(OpContext& op, const Tensor& values) {
  return {values, op.empty_strided(values.layout(), DType::int64)};
}

Tensor amax(OpContext& op, const Tensor& self, const Ints& dims, bool keepdim) {
  const AxisSet axes = reduced_axes(op, self, dims);
  require_elements(op, self, axes);
  return reduce(op, self, axes, keepdim, self.dtype());
}

Tensor max_all(OpContext& op, const Tensor& self) { return amax(op, self, {}, false); }

Tensors max_along(OpContext& op, const Tensor& self, int64_t dim, bool keepdim) {
  require_domain(op, self.dtype(), Domain::ordered, "self");
  return with_indices(op, amax(op, self, {dim}, keepdim));
}

Tensors aminmax(OpContext& op, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  const Tensor least = amax(op, self, dim ? Ints{*dim} : Ints{}, keepdim);
  return {least, op.empty(least.sizes(), least.dtype())};
}

Tensor argmax(OpContext& op, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  require_domain(op, self.dtype(), Domain::real, "self");
  const AxisSet axes = reduced_axes(op, self, dim ? Ints{*dim} : Ints{});
  require_elements(op, self, axes);
  return reduce(op, self, axes, keepdim, DType::int64);
}

/// The median of no elements is NaN.
Tensor median_all(OpContext& op, const Tensor& self) { return op.empty({}, self.dtype()); }

Tensors median(OpContext& op, const Tensor& self, int64_t dim, bool keepdim) {
  return with_indices(op, amax(op, self, {dim}, keepdim));
}

Tensors kthvalue(OpContext& op, const Tensor& self, SymInt k, int64_t dim, bool keepdim) {
  op.require(k >= 1 && k <= extent_along(self, op.axis(dim, self.rank())),
             "k is {}, which is out of range for dimension {} of {}", k, dim, self);
  return median(op, self, dim, keepdim);
}

Tensors topk(OpContext& op, const Tensor& self, SymInt k, int64_t dim) {
  require_domain(op, self.dtype(), Domain::real, "self");
  const int64_t axis = op.axis(dim, self.rank());
  op.require(k >= 0 && k <= extent_along(self, axis),
             "k is {}, which is out of range for dimension {} of {}", k, dim, self);
  Dims sizes = self.sizes();
  if (!sizes.empty()) sizes[axis] = k;
  return with_indices(op, op.empty(sizes, self.dtype()));
}

Tensors cummax(OpContext& op, const Tensor& self, int64_t dim) {
  // The kernel does not look at `dim` if there are no elements.
  const int64_t rank = std::max<int64_t>(self.rank(), 1);
  op.require((dim >= -rank && dim < rank) || is_empty(self.sizes()),
             "dimension {} is out of range for {}", dim, self);
  return with_indices(op, op.empty(self.sizes(), self.dtype()));
}

Tensors sort(OpContext& op, const Tensor& self, int64_t dim) {
  require_domain(op, self.dtype(), Domain::ordered, "self");
  op.axis(dim, self.rank());
  return with_indices(op, op.empty_strided(like_layout(op, self.layout()), self.dtype()));
}

Tensors stable_sort(OpContext& op, const Tensor& self, Unused, int64_t dim) {
  return sort(op, self, dim);
}

Tensor argsort(OpContext& op, const Tensor& self, int64_t dim) { return sort(op, self, dim)[1]; }

Tensor stable_argsort(OpContext& op, const Tensor& self, Unused, int64_t dim) {
  return argsort(op, self, dim);
}

Tensor msort(FormulaContext& c, const Tensor& self) { return aten::sort(c, self, 0)[0]; }

/// Where `self` holds the extreme `value`, which may be NaN.
Term attains(In self, In value) { return self == value || (fn::isnan(self) && fn::isnan(value)); }

/// Ties share the gradient.
void amax_vjp(VjpContext& c, In self, const Value& dims, bool keepdim) {
  const Reduced reduced(c, self.operand(), dims, keepdim);
  for (std::size_t n = 0; n < c.result_count(); ++n) {
    if (!c.has_cotangent(n)) continue;
    give(c, self, reduced.shared(cotangent(c, n), self == reduced.restored(outcome(c, n))));
  }
}

void value_of_all_vjp(VjpContext& c, In self) {
  give(c, self, Reduced(c, self.operand()).shared(cotangent(c), attains(self, outcome(c))));
}

template <OverloadName kAlongDim>
Tensor batch_value_of_all(BatchContext& batch, const Tensor& self) {
  const Value results = Term(kAlongDim.text, {examples_as_rows(batch, self), 1}).value(batch);
  return flatten(results)[0].as_tensor();
}

/// The gradient of a tensor of `sizes`, whose elements at `indices` along `dim` were taken.
Term put_back(In gradient, In indices, const Dims& sizes, int64_t dim, bool keepdim, DType dtype) {
  const auto kept = [&](In x) { return keepdim || sizes.empty() ? x : fn::unsqueeze(x, dim); };
  return fn::scatter_add(fn::filled(sizes, 0, dtype), dim, kept(indices), kept(gradient));
}

/// Of an operator whose second result says which elements along `dim` make up the first.
void selection_vjp(VjpContext& c, In self) {
  const Value& dim = c.arguments()[c.called().parameter_index("dim").value_or(1)];
  const bool keepdim = c.result().rank() == self->rank();
  give(c, self,
       put_back(cotangent(c), outcome(c, 1), self->sizes(), c.env().guard(dim.as_int()), keepdim,
                self->dtype()));
}

Tensor selection_backward(FormulaContext& c, In grad, int64_t dim, In indices, const Dims& sizes,
                          bool keepdim) {
  return put_back(grad, indices, sizes, dim, keepdim, grad->dtype()).tensor(c);
}

Tensor cummax_backward(FormulaContext& c, In grad, const Tensor& input, In indices, int64_t dim) {
  if (guard_corner(c, is_empty(input.sizes()))) return input;
  return put_back(grad, indices, input.sizes(), dim, true, input.dtype()).tensor(c);
}

/// The kernel of `kOverload`, which takes tensors of the right sizes to write to.
template <OverloadName kOverload>
void running_extremes_into(FormulaContext& c, In self, const Tensor& values, const Tensor& indices,
                           In dim) {
  c.require(equal(values.sizes(), self->sizes()) && equal(indices.sizes(), self->sizes()),
            "values {} and indices {} must have the sizes of self", values, indices);
  require_dtype(c, values, "values", self->dtype());
  require_dtype(c, indices, "indices", DType::int64);
  const Term results(kOverload.text, {self, dim});
  aten::copy_(c, values, results[0].value(c));
  aten::copy_(c, indices, results[1].value(c));
}

void register_values(Registry& registry) {
  Family family(registry, "aten", kAlongDims);
  const auto of_all = [&](const char* name, auto rule, auto batch) {
    family.def(name, rule).batching(Batching::general).batch(batch).vjp(value_of_all_vjp);
  };
  of_all("max", max_all, batch_value_of_all<"aten.amax">);
  of_all("min", max_all, batch_value_of_all<"aten.amin">);
  of_all("median", median_all, batch_value_of_all<"aten.median.dim">);
  of_all("nanmedian", median_all, batch_value_of_all<"aten.nanmedian.dim">);
  for (const char* name : {"amax", "amin"}) {
    family.def(name, amax).batch(batch_all_dims).vjp(amax_vjp).out_same_dtype();
  }
  family.def("aminmax", aminmax)
      .batch(batch_all_dims)
      .vjp(amax_vjp)
      .out_same_dtype()
      .overlap(kIterated);

  Family composites(registry, "aten");
  composites.def("msort", msort);
  composites.def("_aminmax", same_as<"aten.aminmax">);
  composites.def("_aminmax.dim", same_as<"aten.aminmax">);
  composites.def("value_selecting_reduction_backward", selection_backward);
  composites.def("cummaxmin_backward", cummax_backward);
  composites.def("_cummax_helper", running_extremes_into<"aten.cummax">);
  composites.def("_cummin_helper", running_extremes_into<"aten.cummin">);

  Family places(registry, "aten", {.batching = Batching::along_dims, .differentiable = 0});
  for (const char* name : {"argmax", "argmin"}) {
    places.def(name, argmax).batch(batch_all_dims).out_same_dtype();
  }
  places.def("argsort", argsort);
  places.def("argsort.stable", stable_argsort);
}

void register_values_with_indices(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::along_dims, .differentiable = 0b01, .overlap = kIterated});
  const auto def = [&](std::string_view name, auto rule) {
    return family.def(name, rule).vjp(selection_vjp).out_same_dtype();
  };
  def("max.dim", max_along);
  def("min.dim", max_along);
  def("median.dim", median);
  def("nanmedian.dim", median);
  def("mode", median);
  def("kthvalue", kthvalue);
  def("topk", topk);
  def("cummax", cummax).overlap({});
  def("cummin", cummax).overlap({});
  def("sort", sort);
  def("sort.stable", stable_sort);
}

}  // namespace

void register_order_rules(Registry& registry) {
  register_values(registry);
  register_values_with_indices(registry);
}

}  // namespace symshape::ops

// The primitives that make, rearrange, reduce and transform tensors.

#include <algorithm>
#include <functional>
#include <symshape/aten.hpp>

#include "ops/families.hpp"
#include "ops/prims/prims.hpp"
#include "ops/reduction/reductions.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

/// Rank 0 takes 0.
void require_plain_dims(OpContext& op, const Ints& dims, int64_t rank) {
  for (const int64_t dim : dims) {
    op.require(dim >= 0 && dim < std::max<int64_t>(rank, 1), "rank {} has no dimension {}", rank,
               dim);
  }
}

Tensor broadcast_in_dim(FormulaContext& c, In a, const Dims& sizes, const Ints& kept) {
  c.require(kept.ssize() == a->rank() &&
                std::ranges::adjacent_find(kept, std::greater_equal()) == kept.end() &&
                (kept.empty() || (kept.front() >= 0 && kept.back() < sizes.ssize())),
            "broadcast_dimensions {} must give each dimension of {} a place, in order", kept,
            a.known());
  Term view = a;
  for (int64_t dim = 0; dim < sizes.ssize(); ++dim) {
    if (std::ranges::find(kept, dim) == kept.end()) view = fn::unsqueeze(view, dim);
  }
  return aten::expand(c, view.value(c), sizes);
}

Tensor copy_in_sizes(FormulaContext& c, const Tensor& a, const Dims& sizes) {
  require_valid_sizes(c, sizes);
  return aten::view(c, aten::clone(c, a, MemoryFormat::contiguous), sizes);
}

Dims collapsed_sizes(OpContext& op, const Tensor& a, int64_t start, int64_t end) {
  require_plain_dims(op, {start, end}, a.rank());
  op.require(start <= end, "start {} must not exceed end {}", start, end);
  if (a.rank() == 0) return {1};
  const Dims& sizes = a.sizes();
  return joined(joined(sizes.slice(0, start), {product(sizes.slice(start, end + 1))}),
                sizes.slice(end + 1, a.rank()));
}

Tensor collapse(FormulaContext& c, const Tensor& a, int64_t start, int64_t end) {
  return copy_in_sizes(c, a, collapsed_sizes(c, a, start, end));
}

Tensor collapse_view(FormulaContext& c, const Tensor& a, int64_t start, int64_t end) {
  return aten::view(c, a, collapsed_sizes(c, a, start, end));
}

Tensor split_dim(FormulaContext& c, const Tensor& a, int64_t dim, SymInt outer) {
  require_plain_dims(c, {dim}, a.rank());
  c.require(outer > 0, "outer_length must be positive, but is {}", outer);
  c.require(a.size(dim) % outer == 0, "{} must divide dimension {} of {}", outer, dim, a);
  Dims sizes = a.sizes();
  sizes[dim] = floordiv(sizes[dim], outer);
  sizes.insert_at(dim, outer);
  return aten::view(c, a, sizes);
}

Tensor squeeze_units(FormulaContext& c, const Tensor& a, const Ints& dims) {
  require_plain_dims(c, dims, a.rank());
  for (const int64_t dim : dims)
    c.require(a.size(dim) == 1, "dimension {} of {} must have size 1", dim, a);
  return aten::squeeze_dims(c, a, dims);
}

template <OverloadName kOverload>
Value along_plain_dims(FormulaContext& c, const Tensor& a, const Ints& dims) {
  require_plain_dims(c, dims, a.rank());
  return same_as<kOverload>(c);
}

Tensor view_of(FormulaContext& c, const Tensor& a) { return aten::view(c, a, a.sizes()); }

Value prims_svd(FormulaContext& c, const Tensor& a) {
  c.require(item_size(to_real(a.dtype())) >= 4, "{} must have single or double precision", a);
  return same_as<"aten.linalg_svd">(c);
}

Value prims_cat(FormulaContext& c, const Tensors& tensors, int64_t dim) {
  c.require(dim >= 0, "dim must not be negative, but is {}", dim);
  for (const Tensor& part : tensors) {
    require_rank(c, part, "each tensor", tensors[0].rank());
    require_plain_dims(c, {dim}, part.rank());
  }
  return same_as<"aten.cat">(c);
}

Tensor copy_to(FormulaContext& c, const Tensor& a, const Tensor& b) {
  require_numel(c, b, "b", a.numel());
  return aten::copy_(c, a, b);
}

Tensor copy_strided(FormulaContext& c, const Tensor& a, const Dims& strides) {
  return aten::copy_(c, aten::new_empty_strided(c, a, a.sizes(), strides), a);
}

Tensor device_put(FormulaContext& c, const Tensor& a, Device device) {
  return aten::to_dtype_layout(c, a, {}, {}, device);
}

/// `dims` is none for all.
Ints reduced_prim_dims(OpContext& op, const Tensor& self, const std::optional<Ints>& dims) {
  if (dims) require_plain_dims(op, *dims, self.rank());
  return dims.value_or(Ints{});
}

template <OverloadName kOverload>
Tensor reduce_prim(FormulaContext& c, const Tensor& self, const std::optional<Ints>& dims,
                   std::optional<DType> dtype) {
  const Term operand = fn::cast(self, dtype.value_or(self.dtype()));
  return Term(kOverload.text, {operand, reduced_prim_dims(c, self, dims)}).tensor(c);
}

Tensor prims_prod(FormulaContext& c, const Tensor& self, const std::optional<Ints>& dims,
                  const Value& dtype) {
  if (!dims) return aten::prod(c, self, dtype);
  Ints axes = reduced_prim_dims(c, self, dims);
  std::ranges::sort(axes, std::greater());
  Tensor result = axes.empty() ? aten::clone(c, self) : self;
  for (const int64_t axis : axes) result = aten::prod_dim_int(c, result, axis, false, dtype);
  return result;
}

Tensor prims_var(FormulaContext& c, const Tensor& self, const std::optional<Ints>& dims,
                 Scalar correction) {
  return aten::var_correction(c, self, reduced_prim_dims(c, self, dims), correction);
}

/// Only compilers have a kernel for it.
Tensor xor_sum(OpContext& op, const Tensor& self, const std::optional<Ints>& dims,
               std::optional<DType> dtype) {
  const AxisSet axes =
      dims ? AxisSet(op, reduced_prim_dims(op, self, dims), self.rank()) : AxisSet::all();
  return reduce(op, self, axes, false, dtype.value_or(self.dtype()));
}

Value batch_xor_sum(BatchContext& batch, const Tensor& self, const std::optional<Ints>& dims,
                    In dtype) {
  Ints axes = dims ? *dims : Reduced(batch, self).axes();
  if (self.rank() == 0) axes.clear();
  for (int64_t& axis : axes) ++axis;
  return Term("prims.xor_sum", {batch.whole(self), axes, dtype}).value(batch);
}

/// A factory's arguments end in `dtype`, `device` and `requires_grad`, after `kOwn` of its own.
template <OverloadName kOverload, std::size_t kOwn>
Value prims_factory(FormulaContext& c) {
  Values arguments(c.arguments().begin(), c.arguments().begin() + kOwn + 1);
  arguments.insert(arguments.end(), {Value(), c.arguments()[kOwn + 1]});
  return call_in_order(c, kOverload.text, arguments);
}

Tensor iota(FormulaContext& c, SymInt length, SymInt start, SymInt step, DType dtype,
            Device device) {
  require_domain(c, dtype, Domain::integer, "the result");
  require_valid_sizes(c, {length});
  return aten::arange_start_step(c, start, start + length * step, step, dtype, {}, device);
}

Tensor prims_normal(FormulaContext& c, const Dims& sizes, SymFloat mean, SymFloat deviation,
                    DType dtype, Device device) {
  require_domain(c, dtype, Domain::inexact, "the result");
  return aten::normal_float_float(c, mean, deviation, sizes, {}, dtype, {}, device);
}

Tensor prims_uniform(FormulaContext& c, const Dims& sizes, SymFloat low, SymFloat high, DType dtype,
                     Device device, const Dims& strides) {
  const Tensor drawn =
      aten::uniform(c, aten::empty_memory_format(c, sizes, dtype, {}, device), low, high);
  return copy_strided(c, drawn, strides);
}

/// These scale nothing.
template <OverloadName kOverload>
Tensor prims_fft(FormulaContext& c, In self, const Ints& dims, In option) {
  Ints axes;
  for (const int64_t dim : dims) axes.push_back(c.axis(dim, self->rank()));
  return Term(kOverload.text, {self, axes, 0, option}).tensor(c);
}

/// Tokens only order the calls that have effects.
Tensor make_token(OpContext& op) { return op.empty({0}, kDefaultFloat); }
void sink_tokens(OpContext&) {}

void register_prims_of_layout(Family& family) {
  family.def("as_strided", same_as<"aten.as_strided">);
  family.def("as_strided_scatter", same_as<"aten.as_strided_scatter">);
  family.def("broadcast_in_dim", broadcast_in_dim);
  family.def("collapse", collapse);
  family.def("collapse_view", collapse_view);
  family.def("split_dim", split_dim);
  family.def("squeeze", squeeze_units);
  family.def("transpose", along_plain_dims<"aten.permute">);
  family.def("rev", along_plain_dims<"aten.flip">);
  family.def("view_of", view_of);
  family.def("view_of_dtype", same_as<"aten.view.dtype">);
  family.def("reshape", copy_in_sizes);
  family.def("cat", prims_cat);
  family.def("copy_to", copy_to);
  family.def("copy_strided", copy_strided);
  family.def("device_put", device_put);
  family.def("resize", same_as<"aten.resize_">).mutates_layout();
  family.def("item", same_as<"aten.item">).data_dependent();
}

void register_prims_of_numbers(Family& family) {
  family.def("sum", reduce_prim<"aten.sum.dim_IntList">);
  family.def("amax", reduce_prim<"aten.amax">);
  family.def("amin", reduce_prim<"aten.amin">);
  family.def("prod", prims_prod);
  family.def("var", prims_var);
  family.def("xor_sum", xor_sum).differentiable(0).batch(batch_xor_sum);
  family.def("svd", prims_svd);
  family.def("fft_r2c", prims_fft<"aten._fft_r2c">);
  family.def("fft_c2c", prims_fft<"aten._fft_c2c">);
  family.def("fft_c2r", prims_fft<"aten._fft_c2r">);
}

void register_prims_factories(Registry& registry) {
  Family family(registry, "prims", {.differentiable = 0});
  family.def("empty", prims_factory<"aten.empty.memory_format", 1>);
  family.def("empty_strided", prims_factory<"aten.empty_strided", 2>);
  family.def("empty_permuted", prims_factory<"aten.empty_permuted", 2>);
  family.def("full", prims_factory<"aten.full", 2>);
  family.def("full_like", prims_factory<"aten.full_like", 2>).shape_only("a");
  family.def("scalar_tensor", prims_factory<"aten.scalar_tensor", 1>);
  family.def("iota", iota);
  family.def("normal", prims_normal).random();
  family.def("uniform", prims_uniform).random();
  family.def("_make_token", make_token);
  family.def("_sink_tokens", sink_tokens).batch(batch_as_given);
}

}  // namespace

void register_prims_rules(Registry& registry) {
  Family family(registry, "prims");
  register_elementwise_prims(registry);
  register_prims_of_layout(family);
  register_prims_of_numbers(family);
  register_prims_factories(registry);
  register_inductor_prims(registry);
}

}  // namespace symshape::ops

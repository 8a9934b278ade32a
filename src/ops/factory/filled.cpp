// Tensors that are uninitialised or hold one value.

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/factory/factories.hpp"
#include "ops/folds.hpp"

namespace symshape::ops {
namespace {

/// The shortcut that fills a single element checks no narrow floating type.
void require_fill_fits(OpContext& op, Scalar value, const Dims& sizes, DType dtype) {
  require_fits(op, value, math_dtype(dtype), "the fill value");
  if (math_dtype(dtype) != dtype)
    require_fits(op, value, dtype, "the fill value", product(sizes) == 1);
}

Tensor zeros(OpContext& op, const Dims& sizes, OptionalDType dtype, OptionalKind kind) {
  return make_tensor(op, sizes, dtype.value_or(kDefaultFloat), kind);
}

Tensor full(OpContext& op, const Dims& sizes, Scalar value, OptionalDType dtype,
            OptionalKind kind) {
  Tensor result = make_tensor(op, sizes, dtype.value_or(dtype_of_number(value)), kind);
  require_fill_fits(op, value, sizes, result.dtype());
  return result;
}

Tensor scalar_tensor(OpContext& op, Scalar value, OptionalDType dtype, OptionalKind kind) {
  return full(op, {}, value, dtype.value_or(kDefaultFloat), kind);
}

Tensor empty(OpContext& op, const Dims& sizes, OptionalDType dtype, OptionalKind kind, Unused,
             Unused, OptionalFormat format) {
  require_strided(op, kind);
  require_valid_sizes(op, sizes);
  op.require(format != MemoryFormat::preserve, "memory_format has no input to preserve");
  return op.empty(sizes, dtype.value_or(kDefaultFloat), format.value_or(MemoryFormat::contiguous));
}

Tensor empty_strided(OpContext& op, const Dims& sizes, const Dims& strides, OptionalDType dtype,
                     OptionalKind kind) {
  require_strided(op, kind);
  op.require(sizes.size() == strides.size(), "size {} and stride {} differ in length", sizes,
             strides);
  require_valid_sizes(op, sizes);
  Layout layout{.sizes = sizes, .strides = strides};
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (!guard_corner(op, strides[dim] < 0)) continue;
    op.require(sizes[dim] == 1 || is_empty(sizes), "no stride may be negative, but stride is {}",
               strides);
    // Eager puts a stride of its own in the place of one that addresses nothing.
    layout.strides[dim] = 1;
    layout.exact = false;
  }
  return op.empty_strided(std::move(layout), dtype.value_or(kDefaultFloat));
}

Tensor empty_permuted(OpContext& op, const Dims& sizes, const Ints& order, OptionalDType dtype,
                      OptionalKind kind) {
  require_strided(op, kind);
  require_valid_sizes(op, sizes);
  op.require(order.size() == sizes.size(), "size {} and physical_layout {} differ in length", sizes,
             order);
  for (const int64_t dim : order) {
    op.require(dim >= 0, "physical_layout {} must not hold a negative dimension", order);
  }
  [[maybe_unused]] const AxisSet distinct(op, order, sizes.ssize());
  return op.empty_strided(dense_layout(sizes, order), dtype.value_or(kDefaultFloat));
}

Tensor new_zeros(OpContext& op, const Tensor& self, const Dims& sizes, OptionalDType dtype,
                 OptionalKind kind) {
  return make_tensor(op, sizes, dtype.value_or(self.dtype()), kind);
}

Tensor new_full(OpContext& op, const Tensor& self, const Dims& sizes, Scalar value,
                OptionalDType dtype, OptionalKind kind) {
  return full(op, sizes, value, dtype.value_or(self.dtype()), kind);
}

Tensor new_empty_strided(OpContext& op, const Tensor& self, const Dims& sizes, const Dims& strides,
                         OptionalDType dtype, OptionalKind kind) {
  return empty_strided(op, sizes, strides, dtype.value_or(self.dtype()), kind);
}

Tensor full_like(OpContext& op, const Tensor& self, Scalar value, OptionalDType dtype,
                 OptionalKind kind, Unused device, Unused pin_memory, OptionalFormat format) {
  require_fill_fits(op, value, self.sizes(), dtype.value_or(self.dtype()));
  return empty_like(op, self, dtype, kind, device, pin_memory, format);
}

// Writing one value everywhere is well defined for an expanded tensor too.
Tensor zero_in_place(OpContext&, const Tensor& self) { return self; }

Tensor fill_in_place(OpContext& op, const Tensor& self, Scalar value) {
  if (value.is_tensor()) {
    op.require(value.as_tensor().rank() == 0, "value must be 0-d, but is {}", value);
  }
  require_fill_fits(op, value, self.sizes(), self.dtype());
  // A tensor's value is copied, and a copy refuses an expanded target.
  if (value.is_tensor()) require_writable(op, self);
  return self;
}

Tensor zero(OpContext& op, const Tensor& self) {
  return op.empty_strided(like_layout(op, self.layout()), self.dtype());
}

Tensor fill(OpContext& op, const Tensor& self, Scalar value) {
  return fill_in_place(op, zero(op, self), value);
}

/// Floating zeros and ones are common, as the seeds of gradients, and never become sizes.
template <int kNumber>
Value fold_constant(ResultContext& op) {
  return is_inexact(op.result().dtype()) ? Value() : filled_with(op, kNumber);
}

template <std::size_t kParameter>
Value fold_given_number(ResultContext& op) {
  return filled_with(op, op.arguments()[kParameter]);
}

/// The examples lie one after another.
Tensor batch_new_empty_strided(BatchContext& batch) {
  Layout layout = batch.example_result().layout();
  layout.insert(0, batch.batch_size(), storage_extent(layout));
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  arguments[1] = layout.sizes;
  arguments[2] = layout.strides;
  return batch.context().call(batch.called(), arguments).as_tensor();
}

Tensor fill_by_copying(FormulaContext& c, In self, In value) {
  return fn::clone(fn::expand(fn::cast(value, self->dtype()), self->sizes())).tensor(c);
}

void register_fills(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  family.def("zero", zero).shape_only("self").jvp(zero_derivative);
  family.def("zero_", zero_in_place).twin("aten.zero.default").fills();
  family.def("fill.Scalar", fill).shape_only("self").jvp(zero_derivative);
  family.def("fill_.Scalar", fill_in_place).twin("aten.fill.Scalar").fills();
  family.def("fill.Tensor", fill)
      .shape_only("self")
      .batching(Batching::general)
      .decomposition(fill_by_copying);
  family.def("fill_.Tensor", fill_in_place)
      .batching(Batching::general)
      .twin("aten.fill.Tensor")
      .fills()
      .overlap({});
}

}  // namespace

void register_filled_rules(Registry& registry) {
  Family family(registry, "aten", kFactory);
  family.def("empty.memory_format", empty);
  family.def("empty_strided", empty_strided);
  family.def("empty_permuted", empty_permuted);
  family.def("zeros", zeros).fold(fold_constant<0>);
  family.def("_efficientzerotensor", zeros).fold(fold_constant<0>);
  family.def("ones", zeros).fold(fold_constant<1>);
  family.def("full", full).fold(fold_given_number<1>);
  family.def("scalar_tensor", scalar_tensor).fold(fold_given_number<0>);

  Family like(registry, "aten", kFactoryLike);
  like.def("empty_like", empty_like).batch(batch_like);
  like.def("zeros_like", empty_like).batch(batch_like).fold(fold_constant<0>);
  like.def("ones_like", empty_like).batch(batch_like).fold(fold_constant<1>);
  like.def("full_like", full_like).batch(batch_like).fold(fold_given_number<1>);
  like.def("new_empty", new_zeros).batch(batch_by_size);
  like.def("new_zeros", new_zeros).batch(batch_by_size).fold(fold_constant<0>);
  like.def("new_ones", new_zeros).batch(batch_by_size).fold(fold_constant<1>);
  like.def("new_full", new_full).batch(batch_by_size).fold(fold_given_number<2>);
  like.def("new_empty_strided", new_empty_strided).batch(batch_new_empty_strided);
  register_fills(registry);
}

}  // namespace symshape::ops

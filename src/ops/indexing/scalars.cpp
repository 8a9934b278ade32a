// Python values read from tensor data, and the assertions that a graph makes about them.

#include <symshape/arithmetic.hpp>
#include <symshape/contents.hpp>

#include "ops/devices.hpp"
#include "ops/indexing/indexing.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::ops {
namespace {

SymBool unknown_truth(OpContext& op) { return op.env().unbacked("", {.min = 0, .max = 1}) == 1; }

/// The range of an integer dtype. That of `int64` would only be noise in every guard.
SymbolSpec range_of(DType dtype) {
  switch (dtype) {
    case DType::uint8:
      return {.min = 0, .max = UINT8_MAX};
    case DType::uint16:
      return {.min = 0, .max = UINT16_MAX};
    case DType::uint32:
      return {.min = 0, .max = UINT32_MAX};
    case DType::uint64:
      return {.min = 0};
    case DType::int8:
      return {.min = INT8_MIN, .max = INT8_MAX};
    case DType::int16:
      return {.min = INT16_MIN, .max = INT16_MAX};
    case DType::int32:
      return {.min = INT32_MIN, .max = INT32_MAX};
    default:
      return {};
  }
}

/// None if it is not known.
Value first_of_contents(const Tensor& self) {
  const std::optional<Values> elements = contents(self);
  return elements && !elements->empty() ? elements->front() : Value();
}

Value first_element(OpContext& op, const Tensor& self) {
  op.require(!is_empty(self.sizes()), "{} has no element", self);
  if (Value known = first_of_contents(self); !known.is_none()) return known;
  switch (category(self.dtype())) {
    case DTypeCategory::boolean:
      return unknown_truth(op);
    case DTypeCategory::integer:
      return op.env().unbacked("", range_of(self.dtype()));
    case DTypeCategory::floating:
      return op.env().float_symbol("");
    case DTypeCategory::complex:
      break;
  }
  op.unsupported("the element of {} is complex, and a symbol cannot be", self);
}

void require_one_element(OpContext& op, const Tensor& self) {
  op.require(equal(self.sizes(), Dims(self.rank(), 1)), "self must have one element, but is {}",
             self);
}

Value item(OpContext& op, const Tensor& self) {
  require_one_element(op, self);
  return first_element(op, self);
}

SymBool is_nonzero(OpContext& op, const Tensor& self) {
  require_one_element(op, self);
  const Value known = first_of_contents(self);
  return known.is_none() ? unknown_truth(op) : truth(known);
}

SymBool equal_elements(OpContext& op, const Tensor& self, const Tensor& other) {
  const SymBool same = equal(self.sizes(), other.sizes());
  const SymBool empty = is_empty(self.sizes());
  return same.is(false) || empty.is(true) ? same : same && (empty || unknown_truth(op));
}

SymBool allclose(OpContext& op, const Tensor& self, const Tensor& other, double rtol, double atol) {
  op.require(rtol >= 0 && atol >= 0, "rtol and atol must not be negative");
  require_dtype(op, other, "other", self.dtype());
  return is_empty(broadcast_sizes(op, self.sizes(), other.sizes())) || unknown_truth(op);
}

void assert_scalar(OpContext& op, Scalar self, Unused message) {
  const SymBool holds = self.kind() == Value::Kind::boolean   ? self.as_bool()
                        : self.kind() == Value::Kind::integer ? self.as_int() != 0
                                                              : self.as_float() != 0.0;
  op.require(holds, "the assertion fails: {}", message);
}

void constrain_range(OpContext& op, Scalar size, std::optional<SymInt> min,
                     std::optional<SymInt> max) {
  const SymInt value = size.as_int();
  if (min) op.require(value >= *min, "{} must be at least {}", value, *min);
  if (max) op.require(value <= *max, "{} must be at most {}", value, *max);
}

void constrain_size(OpContext& op, Scalar size, std::optional<SymInt> min,
                    std::optional<SymInt> max) {
  if (max) op.require(*max > 2, "max must exceed 2, but is {}", *max);
  constrain_range(op, size, min.value_or(0), max);
}

void assert_metadata(OpContext& op, const Tensor& a, const std::optional<Dims>& sizes,
                     const std::optional<Dims>& strides, std::optional<DType> dtype,
                     std::optional<Device> device, std::optional<TensorKind> kind) {
  if (sizes) op.require(equal(a.sizes(), *sizes), "{} does not have the sizes {}", a, *sizes);
  if (strides) {
    detail::require_of_layouts(op, equal(a.strides(), *strides), "the strides of {} are {}, not {}",
                               a, a.strides(), *strides);
  }
  if (dtype) require_dtype(op, a, "a", *dtype);
  // As in PyTorch, a tensor on the meta device passes for one on any device.
  if (device && a.device().type != DeviceType::meta) {
    op.require(detail::may_be_same(a.device(), *device), "{} is on {}, not on {}", a, a.device(),
               *device);
  }
  if (kind) op.require(a.kind() == *kind, "the layout of {} is {}, not {}", a, a.kind(), *kind);
}

/// The functional assertions pass a token on, which keeps them in order.
Tensor next_token(OpContext& op) {
  const Tensor& token = op.arguments().back().as_tensor();
  return op.empty_strided(like_layout(op, token.layout()), token.dtype());
}

Tensor functional_assert_scalar(OpContext& op, Scalar self, Unused message) {
  assert_scalar(op, self, message);
  return next_token(op);
}

Tensor functional_assert_async(OpContext& op, const Tensor& self) {
  require_one_element(op, self);
  return next_token(op);
}

template <auto kConstrain>
Tensor functional_constrain(OpContext& op, Scalar size, std::optional<SymInt> min,
                            std::optional<SymInt> max) {
  kConstrain(op, size, min, max);
  return next_token(op);
}

Tensor make_dependency_token(OpContext& op, std::optional<DType> dtype) {
  return op.empty({}, dtype.value_or(kDefaultFloat));
}

void print_text(OpContext&) {}

/// It must hold for every example.
Value batch_assertion(BatchContext& batch, const Tensor& self) {
  return call_wholes_with(batch, 0, aten::all(batch, batch.whole(self)));
}

Value batch_metadata_assertion(BatchContext& batch, const Tensor& a, std::optional<Dims> sizes,
                               std::optional<Dims> strides) {
  Values arguments(batch.wholes().begin(), batch.wholes().end());
  if (sizes) arguments[1] = batched_sizes(batch, *sizes);
  if (strides) {
    strides->insert_at(0, batch.whole(a).strides()[0]);
    arguments[2] = *strides;
  }
  return batch.context().call(batch.called(), arguments);
}

constexpr Traits kReading{.differentiable = 0, .data_dependent = true};

}  // namespace

void register_scalar_rules(Registry& registry) {
  Family reading(registry, "aten", kReading);
  reading.def("_local_scalar_dense", first_element);
  reading.def("item", item);
  reading.def("is_nonzero", is_nonzero);

  Family family(registry, "aten", {.differentiable = 0});
  family.def("_assert_scalar", assert_scalar);
  family.def("_assert_async", require_one_element).batch(batch_assertion);
  family.def("_assert_async.msg", require_one_element).batch(batch_assertion);
  family.def("_assert_tensor_metadata", assert_metadata).batch(batch_metadata_assertion);
  family.def("sym_constrain_range", constrain_range);
  family.def("sym_constrain_range_for_size", constrain_size);
}

void register_seldom_scalar_rules(Registry& registry) {
  Family reading(registry, "aten", kReading);
  reading.def("equal", equal_elements);
  reading.def("allclose", allclose);

  Family family(registry, "aten", {.differentiable = 0});
  family.def("_functional_assert_scalar", functional_assert_scalar).batch(batch_as_given);
  family.def("_functional_assert_async.msg", functional_assert_async).batch(batch_assertion);
  family.def("_functional_sym_constrain_range", functional_constrain<constrain_range>)
      .batch(batch_as_given);
  family.def("_functional_sym_constrain_range_for_size", functional_constrain<constrain_size>)
      .batch(batch_as_given);
  family.def("_make_dep_token", make_dependency_token);
  family.def("_print", print_text);
}

}  // namespace symshape::ops

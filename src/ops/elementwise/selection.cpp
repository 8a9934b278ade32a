// Operators that pick each element from one of their operands.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor where(OpContext& op, const Tensor& condition, const Tensor& self, const Tensor& other) {
  if (condition.dtype() != DType::uint8) {
    require_dtype(op, condition, "condition", DType::boolean);
  }
  const DType dtype = result_type({self, other});
  for (const Value& operand : op.arguments().subspan(1, 2)) {
    require_fits(op, operand, math_dtype(dtype), "a number");
  }
  // A 0-d operand has no say in the layout, so its conversion need not be made.
  const auto converted = [&](const Tensor& operand, DType to) {
    return operand.rank() == 0 ? operand : to_dtype(op, operand, to);
  };
  return elementwise(
      op, {converted(condition, DType::boolean), converted(self, dtype), converted(other, dtype)},
      dtype);
}

Tensor clamp_between_numbers(OpContext& op, const Tensor& self, Scalar min, Scalar max) {
  op.require(!min.is_none() || !max.is_none(), "min and max must not both be None");
  require_domain(op, self.dtype(), Domain::ordered, "self");
  DType dtype = self.dtype();
  for (const Value* limit : {&min, &max}) {
    if (limit->is_none()) continue;
    const DType own = dtype_of_number(*limit);
    require_domain(op, own, Domain::ordered, "a limit");
    if (!can_cast(own, dtype)) dtype = own;
  }
  require_fits(op, min, dtype, "min");
  require_fits(op, max, dtype, "max");
  return elementwise(op, {self}, dtype, dtype);
}

Tensor clamp_at_number(OpContext& op, const Tensor& self, Scalar limit) {
  return clamp_between_numbers(op, self, limit, limit);
}

Tensor clamp(OpContext& op, const Tensor& self, const Tensor& min, const Tensor& max) {
  op.require(min.defined() || max.defined(), "min and max must not both be None");
  return promoting_kernel(op, {self, min, max}, Domain::ordered);
}

void require_fill_value(OpContext& op, const Tensor& self, const Tensor& mask, Scalar value) {
  require_dtype(op, mask, "mask", DType::boolean);
  if (value.is_tensor()) {
    op.require(value.as_tensor().rank() == 0, "value must be 0-d, but is {}", value);
  }
  require_fits(op, value, self.dtype(), "value");
}

Tensor masked_fill(OpContext& op, const Tensor& self, const Tensor& mask, Scalar value) {
  require_fill_value(op, self, mask, value);
  return op.empty(broadcast_sizes(op, self.sizes(), mask.sizes()), self.dtype());
}

/// Unlike other in-place kernels it may write to an expanded tensor.
Tensor masked_fill_in_place(OpContext& op, const Tensor& self, const Tensor& mask, Scalar value) {
  require_fill_value(op, self, mask, value);
  require_broadcasts_to(op, mask.sizes(), self.sizes(), "mask");
  return self;
}

void register_clamps(Family& family) {
  for (const char* name : {"clamp", "clip"}) {
    family
        .def(schema(name, "(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor"),
             clamp_between_numbers)
        .in_place()
        .out_same_dtype()
        .fold(fold_clamp);
    family
        .def(schema(name, ".Tensor(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor"),
             clamp)
        .in_place()
        .out()
        .fold(fold_clamp);
  }
  for (const std::string end : {"min", "max"}) {
    family.def("clamp_" + end + "(Tensor self, Scalar " + end + ") -> Tensor", clamp_at_number)
        .in_place()
        .out_same_dtype();
    family
        .def("clamp_" + end + ".Tensor(Tensor self, Tensor " + end + ") -> Tensor",
             binary<Domain::ordered>)
        .in_place()
        .out();
  }
  constexpr std::string_view kPair = "(Tensor self, Tensor other) -> Tensor";
  for (const char* name : {"maximum", "fmax", "max.other"}) {
    family.def(schema(name, kPair), binary<Domain::ordered>)
        .fold(fold_binary<Arithmetic::max>)
        .out();
  }
  for (const char* name : {"minimum", "fmin", "min.other"}) {
    family.def(schema(name, kPair), binary<Domain::ordered>)
        .fold(fold_binary<Arithmetic::min>)
        .out();
  }
}

}  // namespace

void register_selection_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  register_clamps(family);

  Family masked(registry, "aten",
                {.batching = Batching::pointwise,
                 .saves = Saves::nothing,
                 .always_saved = "condition mask",
                 .overlap = kElementwise});
  masked.def("where.self", where).out_same_dtype().fold(fold_where);
  masked.def("where.ScalarSelf", where).fold(fold_where);
  masked.def("where.ScalarOther", where).fold(fold_where);
  masked.def("where.Scalar", where).fold(fold_where);
  masked.def("masked_fill.Scalar", masked_fill);
  masked.def("masked_fill.Tensor", masked_fill).batching(Batching::general);
  masked.def("masked_fill_.Scalar", masked_fill_in_place).twin("aten.masked_fill.Scalar");
  masked.def("masked_fill_.Tensor", masked_fill_in_place)
      .batching(Batching::general)
      .twin("aten.masked_fill.Tensor")
      .overlap({});
}

}  // namespace symshape::ops

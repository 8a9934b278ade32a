// The most common activations. The others are in ops/nn.

#include "ops/elementwise/pointwise.hpp"

namespace symshape::ops {
namespace {

Tensor gelu(OpContext& op, const Tensor& self, std::string_view approximate) {
  require_choice(op, approximate, {"none", "tanh"}, "approximate");
  return unary<Domain::floating>(op, self);
}

/// An activation whose further arguments are real numbers.
Tensor parametrised(OpContext& op, const Tensor& self) {
  for (const Value& number : op.arguments().subspan(1)) {
    if (number.is_number()) require_fits(op, number, DType::float64, "a parameter");
  }
  return unary<Domain::floating>(op, self);
}

Tensor hardtanh(OpContext& op, const Tensor& self, Scalar min_val, Scalar max_val) {
  require_domain(op, self.dtype(), Domain::real, "self");
  for (const Value* limit : {&min_val, &max_val}) {
    const bool truncates = is_integer(self.dtype()) && limit->kind() == Value::Kind::floating;
    require_fits(op, truncates ? trunc(limit->as_float()) : *limit, self.dtype(), "a limit");
    if (self.dtype() == DType::uint8) {
      op.require(limit->as_float() > -1.0, "a limit for uint8 must not be negative, but is {}",
                 *limit);
    }
  }
  return allocated_like(op, self, self.dtype());
}

}  // namespace

void register_activation_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  family.def("relu", unary<Domain::real>).saves(Saves::outputs).in_place();
  family.def("gelu", gelu).in_place().out_same_dtype();
  family.def("silu", unary<Domain::inexact>).in_place().out_same_dtype();
  for (const char* name : {"hardswish", "hardsigmoid"}) {
    family.def(schema(name, "(Tensor self) -> Tensor"), unary<Domain::floating>)
        .in_place()
        .out_same_dtype();
  }
  family.def("elu", parametrised).in_place().out_same_dtype();
  family.def("leaky_relu", parametrised).in_place().out_same_dtype();
  family.def("softplus", parametrised).out_same_dtype();
  family.def("hardtanh", hardtanh).in_place().out_same_dtype();
}

}  // namespace symshape::ops

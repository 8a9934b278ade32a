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

void relu_vjp(VjpContext& c, In x) {
  give(c, x, {"aten.threshold_backward", {cotangent(c), outcome(c), 0}});
}

void elu_vjp(VjpContext& c, In x, In alpha, In scale, In input_scale) {
  give(c, x, {"aten.elu_backward", {cotangent(c), alpha, scale, input_scale, false, x}});
}

void leaky_relu_vjp(VjpContext& c, In x, In slope) {
  give(c, x, {"aten.leaky_relu_backward", {cotangent(c), x, slope, false}});
}

}  // namespace

void register_activation_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  const auto define = [&](const char* name, auto rule, auto vjp) {
    family.def(name, rule).vjp(vjp).in_place().out_same_dtype();
  };
  family.def("relu", unary<Domain::real>).vjp(relu_vjp).in_place();
  define("gelu", gelu, by_backward<"aten.gelu_backward">);
  define("silu", unary<Domain::inexact>, by_backward<"aten.silu_backward">);
  define("hardswish", unary<Domain::floating>, by_backward<"aten.hardswish_backward">);
  define("hardsigmoid", unary<Domain::floating>, by_backward<"aten.hardsigmoid_backward">);
  define("hardtanh", hardtanh, by_backward<"aten.hardtanh_backward">);
  define("softplus", parametrised, by_backward<"aten.softplus_backward">);
  define("elu", parametrised, elu_vjp);
  define("leaky_relu", parametrised, leaky_relu_vjp);
}

}  // namespace symshape::ops

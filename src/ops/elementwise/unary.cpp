// Mathematical functions of one tensor.

#include <numbers>

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"

namespace symshape::ops {
namespace {

using std::numbers::ln10, std::numbers::ln2, std::numbers::pi;
constexpr double kErfPeak = 2 * std::numbers::inv_sqrtpi;

Tensor abs(OpContext& op, const Tensor& self) {
  if (is_complex(self.dtype())) return allocated_like(op, self, to_real(self.dtype()));
  if (const Tensor out = given_out(op); out.defined()) require_dtype(op, out, "out", self.dtype());
  return unary<Domain::real>(op, self);
}

Tensor abs_in_place(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::real, "self");
  require_writable(op, self);
  return self;
}

Tensor angle(OpContext& op, const Tensor& self) {
  if (is_complex(self.dtype())) return op.empty(self.sizes(), to_real(self.dtype()));
  return unary<Domain::any, Yields::inexact>(op, self);
}

Tensor square(OpContext& op, const Tensor& self) {
  const DType dtype = self.dtype() == DType::boolean ? DType::int64 : self.dtype();
  return elementwise(op, {self}, dtype, dtype);
}

Tensor nan_to_num(OpContext& op, const Tensor& self) {
  return allocated_like(op, self, self.dtype());
}

Tensor convert_angle(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::ordered, "self");
  return allocated_like(op, self, to_inexact(self.dtype()));
}

Tensors frexp(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::floating, "self");
  return {allocated_like(op, self, self.dtype()), allocated_like(op, self, DType::int32)};
}

Tensor conj_physical(OpContext& op, const Tensor& self) {
  return is_complex(self.dtype()) ? allocated_like(op, self, self.dtype()) : self;
}

Tensor conj_physical_in_place(OpContext& op, const Tensor& self) {
  if (is_complex(self.dtype())) require_writable(op, self);
  return self;
}

Tensor physical_conjugate(OpContext& op, const Tensor& self) {
  return allocated_like(op, self, self.dtype());
}

Tensor positive(FormulaContext& c, const Tensor& self) {
  require_domain(c, self.dtype(), Domain::number, "self");
  return self;
}

void acosh_vjp(VjpContext& c, In x) {
  // The root of the product has its cut in another place.
  give_slope(c, x,
             is_complex(x->dtype()) ? fn::rsqrt(x + 1) * fn::rsqrt(x - 1) : fn::rsqrt(x * x - 1));
}

void sinc_vjp(VjpContext& c, In x) {
  const Term turn = x * pi;
  const Term divisor = turn * x;
  const Term slope = (turn * fn::cos(turn) - fn::sin(turn)) / divisor;
  give_slope(c, x, fn::zeroed(slope, divisor == 0));
}

void sgn_vjp(VjpContext& c, In x) {
  if (!is_complex(x->dtype())) return;
  const Term across = cotangent(c) - outcome(c) * outcome(c) * fn::conj(cotangent(c));
  give(c, x, fn::over_nonzero(across, fn::abs(x) * 2));
}

void angle_vjp(VjpContext& c, In x) {
  if (!is_complex(x->dtype())) return;
  give_slope(c, x, fn::zeroed(Complex{0, -1} / x, x == 0));
}

void abs_vjp(VjpContext& c, In x) { give(c, x, cotangent(c) * fn::sgn(x)); }

void logit_vjp(VjpContext& c, In x, In eps) {
  give(c, x, {"aten.logit_backward", {cotangent(c), x, eps}});
}

void frexp_vjp(VjpContext& c, In x) {
  give(c, x, cotangent(c) / fn::exp2(promoted(c, outcome(c, 1))));
}

void register_inexact_functions(Family& family) {
  using C = VjpContext&;
  const auto define = [&](Names names, UnaryVjp vjp) {
    for (const char* name : names) {
      family.def(name, unary<Domain::any, Yields::inexact>).vjp(vjp).in_place().out();
    }
  };
  define({"cos"}, [](C c, In x) { give_slope(c, x, -fn::sin(x)); });
  define({"sin"}, [](C c, In x) { give_slope(c, x, fn::cos(x)); });
  define({"tan"}, [](C c, In x) { give_slope(c, x, 1 + fn::pow(outcome(c), 2)); });
  define({"cosh"}, [](C c, In x) { give_slope(c, x, fn::sinh(x)); });
  define({"sinh"}, [](C c, In x) { give_slope(c, x, fn::cosh(x)); });
  define({"acos", "arccos"}, [](C c, In x) { give_slope(c, x, -fn::rsqrt(1 - x * x)); });
  define({"asin", "arcsin"}, [](C c, In x) { give_slope(c, x, fn::rsqrt(1 - x * x)); });
  define({"atan", "arctan"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(1 + x * x)); });
  define({"acosh", "arccosh"}, acosh_vjp);
  define({"asinh", "arcsinh"}, [](C c, In x) { give_slope(c, x, fn::rsqrt(1 + x * x)); });
  define({"atanh", "arctanh"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(1 - x * x)); });
  define({"sinc"}, sinc_vjp);
  define({"exp"}, [](C c, In x) { give_slope(c, x, outcome(c)); });
  define({"exp2"}, [](C c, In x) { give_slope(c, x, outcome(c) * ln2); });
  define({"expm1"}, [](C c, In x) { give_slope(c, x, outcome(c) + 1); });
  define({"log"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(x)); });
  define({"log2"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(x * ln2)); });
  define({"log10"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(x * ln10)); });
  define({"log1p"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(x + 1)); });
  define({"reciprocal"}, [](C c, In x) { give_slope(c, x, -(outcome(c) * outcome(c))); });
  define({"sqrt"}, [](C c, In x) { give(c, x, cotangent(c) / fn::conj(outcome(c) * 2)); });
  define({"rsqrt"}, [](C c, In x) { give_slope(c, x, fn::pow(outcome(c), 3) * -0.5); });
  define({"sigmoid"}, [](C c, In x) {
    give(c, x, {"aten.sigmoid_backward", {cotangent(c), outcome(c)}});
  });
  define({"tanh"}, [](C c, In x) {
    give(c, x, {"aten.tanh_backward", {cotangent(c), outcome(c)}});
  });

  const auto of_reals = [&](const char* name, UnaryVjp vjp) {
    family.def(name, unary<Domain::floating, Yields::inexact>).vjp(vjp).in_place().out();
  };
  of_reals("erf", [](C c, In x) { give_slope(c, x, fn::exp(-(x * x)) * kErfPeak); });
  of_reals("erfc", [](C c, In x) { give_slope(c, x, fn::exp(-(x * x)) * -kErfPeak); });
  of_reals("erfinv",
           [](C c, In x) { give_slope(c, x, fn::exp(fn::pow(again(c, x), 2)) * (1 / kErfPeak)); });
  family.def("logit", unary<Domain::floating, Yields::inexact>).vjp(logit_vjp).in_place().out();
  for (const char* name : {"deg2rad", "rad2deg"}) {
    family.def(name, convert_angle).transpose(own_transpose).in_place();
  }
  family.def("angle", angle).vjp(angle_vjp).out();
}

void register_dtype_preserving_functions(Family& family) {
  using C = VjpContext&;
  const auto define = [&](const char* name, auto rule) {
    return family.def(name, rule).in_place().out_same_dtype();
  };
  for (const char* name : {"ceil", "floor", "round", "trunc", "fix"}) {
    define(name, unary<Domain::real>).jvp(zero_derivative);
  }
  define("round.decimals", unary<Domain::floating>).jvp(zero_derivative);
  define("sign", unary<Domain::ordered>).jvp(zero_derivative);
  define("sgn", unary<Domain::any>).vjp(sgn_vjp);
  define("frac", unary<Domain::floating>).vjp(+[](C c, In x) { give(c, x, cotangent(c)); });
  for (const char* name : {"neg", "negative"}) {
    define(name, unary<Domain::number>).fold(fold_neg).transpose(own_transpose);
  }
  for (const char* name : {"abs", "absolute"}) {
    family.def(name, abs).out().fold(fold_abs).vjp(abs_vjp);
  }
  for (const char* name : {"abs_", "absolute_"}) {
    family.def(name, abs_in_place).twin("aten.abs.default");
  }
  family.def("positive", positive).batching(Batching::general);
  family.def("square", square).vjp(+[](C c, In x) { give_slope(c, x, x * 2); }).in_place().out();
  family.def("conj_physical", conj_physical).transpose(own_transpose);
  family.def("conj_physical_", conj_physical_in_place).twin("aten.conj_physical.default");
  family.def("_conj_physical", physical_conjugate).transpose(own_transpose);
  family.def("nan_to_num", nan_to_num)
      .vjp(+[](C c, In x) {
        give_slope(c, x, {"aten.isfinite", {x}});
      })
      .in_place();
  family.def("frexp.Tensor", frexp).vjp(frexp_vjp).out_same_dtype();
}

}  // namespace

void register_unary_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  register_inexact_functions(family);
  register_dtype_preserving_functions(family);
}

}  // namespace symshape::ops

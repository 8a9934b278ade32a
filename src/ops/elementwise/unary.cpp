// Mathematical functions of one tensor.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"

namespace symshape::ops {
namespace {

constexpr std::string_view kUnary = "(Tensor self) -> Tensor";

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

Tensor polygamma(OpContext& op, SymInt n, const Tensor& self) {
  op.require(n >= 0, "n must not be negative, but is {}", n);
  return unary<Domain::floating, Yields::inexact>(op, self);
}

Tensors frexp(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::floating, "self");
  return {allocated_like(op, self, self.dtype()), allocated_like(op, self, DType::int32)};
}

Tensor conj_physical(OpContext& op, const Tensor& self) {
  return is_complex(self.dtype()) ? allocated_like(op, self, self.dtype()) : self;
}

void register_inexact_functions(Family& family) {
  constexpr auto kOfComplex = unary<Domain::any, Yields::inexact>;
  constexpr auto kOfReal = unary<Domain::floating, Yields::inexact>;
  for (const char* name : {"acos",    "acosh",  "asin",    "asinh",  "atan",    "atanh", "arccos",
                           "arccosh", "arcsin", "arcsinh", "arctan", "arctanh", "cos",   "cosh",
                           "sin",     "sinh",   "sinc",    "log",    "log10",   "log1p", "log2"}) {
    family.def(schema(name, kUnary), kOfComplex).in_place().out();
  }
  for (const char* name :
       {"exp", "exp2", "expm1", "reciprocal", "rsqrt", "sigmoid", "sqrt", "tan", "tanh"}) {
    family.def(schema(name, kUnary), kOfComplex).saves(Saves::outputs).in_place().out();
  }
  for (const char* name : {"digamma", "erf", "erfc", "erfinv", "i0", "lgamma"}) {
    family.def(schema(name, kUnary), kOfReal).in_place().out();
  }
  for (const char* name :
       {"special_digamma", "special_entr", "special_erf", "special_erfc", "special_erfinv",
        "special_gammaln", "special_i0", "special_psi", "special_bessel_j0", "special_bessel_j1",
        "special_bessel_y0", "special_bessel_y1", "special_modified_bessel_i0",
        "special_modified_bessel_i1", "special_modified_bessel_k0", "special_modified_bessel_k1"}) {
    family.def(schema(name, kUnary), kOfReal).out();
  }
  for (const char* name :
       {"special_erfcx", "special_i0e", "special_i1", "special_i1e", "special_log_ndtr"}) {
    family.def(schema(name, kUnary), kOfReal).saves(Saves::inputs_and_outputs).out();
  }
  family.def("special_ndtri", kOfReal).saves(Saves::outputs).out();
  for (const char* name : {"special_exp2", "special_expit", "special_expm1"}) {
    family.def(schema(name, kUnary), kOfComplex).saves(Saves::outputs).out();
  }
  for (const char* name : {"special_log1p", "special_sinc"}) {
    family.def(schema(name, kUnary), kOfComplex).out();
  }
  for (const char* name : {"deg2rad", "rad2deg"}) {
    family.def(schema(name, kUnary), convert_angle).saves(Saves::nothing).in_place();
  }
  family.def("logit", kOfReal).in_place().out();
  family.def("special_logit", kOfReal).out();
  family.def("polygamma", polygamma).out();
  family.def("angle", angle);
}

void register_dtype_preserving_functions(Family& family) {
  const auto piecewise_linear = [&](std::string_view name, auto rule) {
    return family.def(schema(name, kUnary), rule).saves(Saves::nothing).in_place().out_same_dtype();
  };
  for (const char* name : {"ceil", "floor", "round", "trunc", "fix"}) {
    piecewise_linear(name, unary<Domain::real>);
  }
  piecewise_linear("frac", unary<Domain::floating>);
  piecewise_linear("neg", unary<Domain::number>).fold(fold_neg);
  piecewise_linear("negative", unary<Domain::number>).fold(fold_neg);
  piecewise_linear("sign", unary<Domain::ordered>);
  family.def("round.decimals", unary<Domain::floating>)
      .saves(Saves::nothing)
      .in_place()
      .out_same_dtype();
  family.def("sgn", unary<Domain::any>)
      .saves(Saves::inputs_and_outputs)
      .in_place()
      .out_same_dtype();
  family.def("abs", abs).out().fold(fold_abs);
  family.def("abs_", abs_in_place).twin("aten.abs.default");
  family.def("absolute", abs).out().fold(fold_abs);
  family.def("absolute_", abs_in_place).twin("aten.abs.default");
  family.def("square", square).in_place().out();
  family.def("conj_physical", conj_physical).saves(Saves::nothing);
  family.def("nan_to_num", nan_to_num).in_place();
  family.def("frexp.Tensor", frexp).saves(Saves::nothing).saved_results(0b10).out_same_dtype();
}

}  // namespace

void register_unary_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  register_inexact_functions(family);
  register_dtype_preserving_functions(family);
}

}  // namespace symshape::ops

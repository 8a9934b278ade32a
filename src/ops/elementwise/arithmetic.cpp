// Sums, products, quotients and powers of operands that broadcast together.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor add(OpContext& op, const Tensor& self, const Tensor& other, Scalar alpha) {
  Tensor sum = promoting_kernel(op, {self, other});
  const DType dtype = sum.dtype();
  const bool suits =
      alpha.kind() == Value::Kind::boolean
          ? dtype == DType::boolean
          : alpha.kind() == Value::Kind::integer || can_cast(dtype_of_number(alpha), dtype);
  op.require(suits, "alpha is {}, which does not suit a result of dtype {}", alpha, dtype);
  require_fits(op, alpha, dtype, "alpha");
  return sum;
}

Tensor sub(OpContext& op, const Tensor& self, const Tensor& other, Scalar alpha) {
  require_domain(op, self.dtype(), Domain::number, "the minuend");
  require_domain(op, other.dtype(), Domain::number, "the subtrahend");
  return add(op, self, other, alpha);
}

Tensor rsub(OpContext& op, const Tensor& self, const Tensor& other, Scalar alpha) {
  return sub(op, other, self, alpha);
}

/// A division that keeps integers, for which a divisor of 0 is an error.
Tensor floor_divide(OpContext& op, const Tensor& self, const Tensor& other) {
  Tensor result = binary<Domain::real>(op, self, other);
  if (const Value& divisor = op.arguments()[1]; divisor.is_number() && is_integer(result.dtype())) {
    op.require(divisor.as_int() != 0 || is_empty(result.sizes()), "integer division by 0");
  }
  return result;
}

Tensor div_rounding(OpContext& op, const Tensor& self, const Tensor& other,
                    std::optional<std::string_view> mode) {
  if (!mode) return binary<Domain::any, Yields::inexact>(op, self, other);
  require_choice(op, *mode, {"trunc", "floor"}, "rounding_mode");
  return floor_divide(op, self, other);
}

Tensor pow_by_number(OpContext& op, const Tensor& self, const Tensor& exponent) {
  const Value& number = op.arguments()[1];
  if (!is_inexact(self.dtype()) && number.kind() == Value::Kind::integer) {
    op.require(number.as_int() >= 0, "integers cannot be raised to the negative power {}", number);
  }
  const DType dtype = result_type({self, exponent});
  require_fits(op, number, dtype, "exponent");
  return elementwise(op, {self}, dtype, dtype);
}

Tensor pow_of_number(OpContext& op, const Tensor& base, const Tensor& exponent) {
  return op.empty(exponent.sizes(), result_type({base, exponent}));
}

DType widest_for(const Tensor& base, const Tensor& exponent) {
  const bool any_complex = is_complex(base.dtype()) || is_complex(exponent.dtype());
  return any_complex ? DType::complex128 : DType::float64;
}

Tensor float_power(OpContext& op, const Tensor& self, const Tensor& exponent) {
  const DType dtype = widest_for(self, exponent);
  return elementwise(op, {to_dtype(op, self, dtype), to_dtype(op, exponent, dtype)}, dtype);
}

Tensor float_power_by_number(OpContext& op, const Tensor& self, const Tensor& exponent) {
  const DType dtype = widest_for(self, exponent);
  return elementwise(op, {to_dtype(op, self, dtype)}, dtype);
}

Tensor float_power_of_number(OpContext& op, const Tensor& base, const Tensor& exponent) {
  return op.empty(exponent.sizes(), widest_for(base, exponent));
}

Tensor addcmul(OpContext& op, const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
               Scalar value) {
  Tensor result = promoting_kernel(op, {self, tensor1, tensor2}, Domain::number);
  require_fits(op, value, math_dtype(result.dtype()), "value");
  return result;
}

Tensor addcdiv(OpContext& op, const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
               Scalar value) {
  op.require(is_inexact(tensor1.dtype()) || is_inexact(tensor2.dtype()),
             "tensor1 or tensor2 must be floating or complex, but they are {} and {}", tensor1,
             tensor2);
  return addcmul(op, self, tensor1, tensor2, value);
}

Tensor lerp_by_number(OpContext& op, const Tensor& self, const Tensor& end, Scalar weight) {
  require_dtype(op, end, "end", self.dtype());
  require_fits(op, weight, math_dtype(self.dtype()), "weight");
  return promoting_kernel(op, {self, end}, Domain::inexact);
}

Tensor lerp(OpContext& op, const Tensor& self, const Tensor& end, const Tensor& weight) {
  require_dtype(op, end, "end", self.dtype());
  if (weight.rank() > 0) {
    require_dtype(op, weight, "weight", self.dtype());
    if (const Tensor out = given_out(op); out.defined())
      require_dtype(op, out, "out", self.dtype());
  }
  return promoting_kernel(op, {self, end, weight}, Domain::inexact);
}

void add_vjp(VjpContext& c, In a, In b, In alpha) {
  give(c, a, cotangent(c));
  give_slope(c, b, alpha);
}

void sub_vjp(VjpContext& c, In a, In b, In alpha) {
  give(c, a, cotangent(c));
  give(c, b, -cotangent(c) * fn::conj(alpha));
}

void rsub_vjp(VjpContext& c, In a, In b, In alpha) { sub_vjp(c, b, a, alpha); }

void mul_vjp(VjpContext& c, In a, In b) {
  give_slope(c, a, b);
  give_slope(c, b, a);
}

void div_vjp(VjpContext& c, In a, In b) {
  give(c, a, cotangent(c) / fn::conj(b));
  give_slope(c, b, -(a / b / b));
}

void div_rounding_vjp(VjpContext& c, In a, In b, In mode) {
  if (mode.is_none()) div_vjp(c, a, b);
}

template <OverloadName kRounding>
void remainder_vjp(VjpContext& c, In a, In b) {
  give(c, a, cotangent(c));
  give_slope(c, b, -Term("aten.div.Tensor_mode", {promoted(c, a), b, kRounding.text}));
}

void pow_vjp(VjpContext& c, In base, In exponent) {
  const Value& number = exponent.known();
  const bool is_constant = number.is_number() && (number.kind() == Value::Kind::complex ||
                                                  number.as_float().is_concrete());
  const Term x = promoted(c, base);
  if (is_constant) {
    const bool is_zero = number.kind() == Value::Kind::complex
                             ? number.as_complex().real == 0 && number.as_complex().imag == 0
                             : number.as_float().concrete() == 0.0;
    if (!is_zero) give_slope(c, base, fn::pow(x, exponent - 1) * exponent);
    return;
  }
  const Term y = promoted(c, exponent);
  give_slope(c, base, fn::zeroed(y * fn::pow(x, y - 1), y == 0));
  // The powers of 0 are constant on the positive axis.
  const Term on_axis =
      is_complex(c.result().dtype()) ? fn::imag(y) == 0 && fn::real(y) >= 0 : y >= 0;
  give_slope(c, exponent, fn::zeroed(outcome(c) * fn::log(x), x == 0 && on_axis));
}

void addcmul_vjp(VjpContext& c, In self, In a, In b, In value) {
  give(c, self, cotangent(c));
  give_slope(c, a, b * value);
  give_slope(c, b, a * value);
}

void addcdiv_vjp(VjpContext& c, In self, In a, In b, In value) {
  give(c, self, cotangent(c));
  give_slope(c, a, value / b);
  give_slope(c, b, a * -value / (b * b));
}

void lerp_vjp(VjpContext& c, In start, In end, In weight) {
  give_slope(c, start, 1 - weight);
  give_slope(c, end, weight);
  give_slope(c, weight, end - start);
}

void register_sums(Family& family) {
  const auto define = [&](Names names, auto rule, auto fold, auto vjp) {
    for (const char* name : names) family.def(name, rule).fold(fold).vjp(vjp).in_place().out();
  };
  define({"add.Tensor", "add.Scalar"}, add, fold_add, add_vjp);
  define({"sub.Tensor", "sub.Scalar", "subtract.Tensor", "subtract.Scalar"}, sub, fold_sub,
         sub_vjp);
  define({"rsub.Tensor", "rsub.Scalar"}, rsub, fold_rsub, rsub_vjp);
  family.def("addcmul", addcmul).vjp(addcmul_vjp).in_place().out();
  family.def("addcdiv", addcdiv).vjp(addcdiv_vjp).in_place().out();
  family.def("lerp.Scalar", lerp_by_number).vjp(lerp_vjp).in_place().out();
  family.def("lerp.Tensor", lerp).vjp(lerp_vjp).in_place().out();
}

void register_products_and_powers(Family& family) {
  const auto define = [&](const char* name, auto rule, auto vjp) {
    return family.def(name, rule).vjp(vjp).in_place().out();
  };
  for (const char* name : {"mul.Tensor", "mul.Scalar", "multiply.Tensor", "multiply.Scalar"}) {
    define(name, binary<Domain::any>, mul_vjp).fold(fold_binary<Arithmetic::mul>);
  }
  for (const char* name : {"div.Tensor", "div.Scalar", "divide.Tensor", "divide.Scalar",
                           "true_divide.Tensor", "true_divide.Scalar"}) {
    define(name, binary<Domain::any, Yields::inexact>, div_vjp);
  }
  for (const char* name :
       {"div.Tensor_mode", "div.Scalar_mode", "divide.Tensor_mode", "divide.Scalar_mode"}) {
    define(name, div_rounding, div_rounding_vjp).fold(fold_div);
  }
  for (const char* name : {"floor_divide", "floor_divide.Scalar"}) {
    family.def(name, floor_divide).fold(fold_binary<Arithmetic::floordiv>).in_place().out();
  }
  for (const char* name : {"fmod.Tensor", "fmod.Scalar"}) {
    define(name, floor_divide, remainder_vjp<"trunc">);
  }
  for (const char* name : {"remainder.Tensor", "remainder.Scalar", "remainder.Scalar_Tensor"}) {
    define(name, floor_divide, remainder_vjp<"floor">).fold(fold_binary<Arithmetic::mod>);
  }
  define("pow.Tensor_Tensor", binary<Domain::number>, pow_vjp);
  define("pow.Tensor_Scalar", pow_by_number, pow_vjp);
  define("pow.Scalar", pow_of_number, pow_vjp).overlap(kIterated);
  family.def("float_power.Tensor_Tensor", float_power).vjp(pow_vjp);
  family.def("float_power.Tensor_Scalar", float_power_by_number).vjp(pow_vjp);
  family.def("float_power.Scalar", float_power_of_number).vjp(pow_vjp);
}

}  // namespace

void register_arithmetic_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  register_sums(family);
  register_products_and_powers(family);
}

}  // namespace symshape::ops

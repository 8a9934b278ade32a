// Arithmetic on two or three operands that broadcast together.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

constexpr std::string_view kTensors = "(Tensor self, Tensor other) -> Tensor";
constexpr std::string_view kTensorScalar = "(Tensor self, Scalar other) -> Tensor";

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

/// `self * 2 ** other`, but a floating `self` has a kernel of its own for integer exponents.
Tensor ldexp(OpContext& op, const Tensor& self, const Tensor& other) {
  if (is_floating(self.dtype()) && !is_inexact(other.dtype())) {
    if (op.guard(equal(broadcast_sizes(op, {self, other}), self.sizes())))
      return allocated_like(op, self, self.dtype());
    return elementwise(op, {self, other}, self.dtype());
  }
  if (!is_inexact(self.dtype()) || self.dtype() == DType::float32) {
    return binary<Domain::any>(op, self, op.empty(other.sizes(), to_inexact(other.dtype())));
  }
  const Tensor powers = binary<Domain::any>(op, op.empty({}, self.dtype()), other);
  return binary<Domain::any>(op, self, powers);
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

Tensor heaviside(OpContext& op, const Tensor& self, const Tensor& values) {
  require_dtype(op, values, "values", self.dtype());
  return binary<Domain::ordered>(op, self, values);
}

Tensor complex_from_parts(OpContext& op, const Tensor& first, const Tensor& second) {
  const DType part = first.dtype();
  op.require(part == DType::float16 || part == DType::float32 || part == DType::float64,
             "the parts must be float16, float32 or float64, but the first is {}", first);
  require_dtype(op, second, "the second part", part);
  return elementwise(op, {first, second}, to_complex(part));
}

void register_sums(Family& family) {
  constexpr std::string_view kTensor =
      ".Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor";
  constexpr std::string_view kScalar =
      ".Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor";
  family.def(schema("add", kTensor), add).fold(fold_add).saves(Saves::nothing).in_place().out();
  family.def(schema("add", kScalar), add).fold(fold_add).saves(Saves::nothing).in_place();
  for (const char* name : {"sub", "subtract"}) {
    family.def(schema(name, kTensor), sub).fold(fold_sub).saves(Saves::nothing).in_place().out();
    family.def(schema(name, kScalar), sub).fold(fold_sub).saves(Saves::nothing).in_place();
  }
  family.def(schema("rsub", kTensor), rsub).fold(fold_rsub).saves(Saves::nothing);
  family.def(schema("rsub", kScalar), rsub).fold(fold_rsub).saves(Saves::nothing);
}

void register_products(Family& family) {
  for (const std::string name : {"mul", "multiply"}) {
    constexpr auto kFold = fold_binary<Arithmetic::mul>;
    family.def(schema(name + ".Tensor", kTensors), binary<Domain::any>)
        .fold(kFold)
        .saves(Saves::other_inputs)
        .in_place()
        .out();
    family.def(schema(name + ".Scalar", kTensorScalar), binary<Domain::any>)
        .fold(kFold)
        .saves(Saves::nothing)
        .in_place();
  }
  for (const std::string name : {"div", "divide", "true_divide"}) {
    constexpr auto kRule = binary<Domain::any, Yields::inexact>;
    family.def(schema(name + ".Tensor", kTensors), kRule)
        .saved_for("self", "other")
        .in_place()
        .out();
    family.def(schema(name + ".Scalar", kTensorScalar), kRule).saves(Saves::nothing).in_place();
  }
  for (const char* name : {"div", "divide"}) {
    family
        .def(schema(name,
                    ".Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor"),
             div_rounding)
        .in_place()
        .out()
        .fold(fold_div)
        .saved_for("self", "other");
    family
        .def(schema(name,
                    ".Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor"),
             div_rounding)
        .saves(Saves::nothing)
        .in_place()
        .fold(fold_div);
  }

  family.def("floor_divide", floor_divide)
      .in_place("floor_divide_.Tensor")
      .out()
      .fold(fold_binary<Arithmetic::floordiv>);
  family.def("floor_divide.Scalar", floor_divide)
      .in_place()
      .fold(fold_binary<Arithmetic::floordiv>);
  const auto of_tensors = [&](std::string_view name) {
    return family.def(schema(name, kTensors), floor_divide)
        .saved_for("self other", "other")
        .in_place()
        .out();
  };
  const auto by_number = [&](std::string_view name) {
    return family.def(schema(name, kTensorScalar), floor_divide)
        .saves(Saves::nothing)
        .in_place()
        .out();
  };
  of_tensors("fmod.Tensor");
  by_number("fmod.Scalar");
  of_tensors("remainder.Tensor").fold(fold_binary<Arithmetic::mod>);
  by_number("remainder.Scalar").fold(fold_binary<Arithmetic::mod>);
  family.def("remainder.Scalar_Tensor", floor_divide);

  family.def("pow.Tensor_Tensor", binary<Domain::number>)
      .saves(Saves::inputs_and_outputs)
      .in_place("pow_.Tensor")
      .out();
  family.def("pow.Tensor_Scalar", pow_by_number).in_place("pow_.Scalar").out();
  family.def("pow.Scalar", pow_of_number).saves(Saves::inputs_and_outputs).out().overlap(kIterated);
  family.def("float_power.Tensor_Tensor", float_power).saves(Saves::inputs_and_outputs);
  family.def("float_power.Tensor_Scalar", float_power_by_number);
  family.def("float_power.Scalar", float_power_of_number).saves(Saves::inputs_and_outputs);
  // A batch of 0-d tensors would promote in another way inside it.
  family.def("ldexp.Tensor", ldexp).batching(Batching::general).saves(Saves::inputs_and_outputs);
}

void register_binary_functions(Family& family) {
  constexpr auto kOfReals = binary<Domain::floating, Yields::inexact>;
  for (const char* name : {"atan2", "arctan2"}) {
    family.def(schema(name, kTensors), kOfReals).in_place().out();
  }
  family.def("copysign.Tensor", kOfReals)
      .saved_for("self", "self")
      .saved_for("other", "")
      .saved_results(0b1)
      .in_place()
      .out();
  family.def("copysign.Scalar", kOfReals).saves(Saves::inputs_and_outputs).in_place().out();
  family.def("xlogy.Tensor", kOfReals).in_place().out();
  family.def("xlogy.Scalar_Other", kOfReals).in_place().out();
  family.def("xlogy.Scalar_Self", kOfReals).out();
  for (const char* name : {"special_xlog1py", "special_xlogy", "special_zeta"}) {
    family.def(schema(name, kTensors), kOfReals).out();
  }
  for (const char* name : {"igamma", "igammac"}) {
    family.def(schema(name, kTensors), binary<Domain::floating>).in_place().out();
  }
  family.def("hypot", binary<Domain::floating>)
      .saved_for("self", "self")
      .saved_for("other", "other")
      .saved_results(0b1)
      .in_place()
      .out();
  family.def("nextafter", binary<Domain::floating>)
      .saved_for("self other", "self")
      .in_place()
      .out();
  for (const char* name : {"gcd", "lcm"}) {
    family.def(schema(name, kTensors), binary<Domain::integer>).in_place().out();
  }
  family.def("logaddexp", binary<Domain::inexact>).out();
  family.def("logaddexp2", binary<Domain::floating>).out();
  family.def("heaviside", heaviside).in_place().out_same_dtype();
  family.def("complex", complex_from_parts)
      .out_same_dtype()
      .saved_for("real", "real")
      .saved_for("imag", "imag");
  family.def("polar", complex_from_parts)
      .saves(Saves::outputs)
      .autocast(Autocast::float32)
      .out_same_dtype();
}

void register_ternary_functions(Family& family) {
  family.def("addcmul", addcmul).saves(Saves::other_inputs).in_place().out().addends("self");
  family.def("addcdiv", addcdiv).in_place().out().addends("self").saved_for("tensor1", "tensor2");
  family.def("lerp.Scalar", lerp_by_number).saves(Saves::nothing).in_place().out();
  family.def("lerp.Tensor", lerp).in_place().out().saved_for("self end", "weight");
}

}  // namespace

void register_arithmetic_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  register_sums(family);
  register_products(family);
  register_binary_functions(family);
  register_ternary_functions(family);
}

}  // namespace symshape::ops

// Mathematical functions of two operands that broadcast together.

#include <numbers>

#include "ops/batching.hpp"
#include "ops/elementwise/pointwise.hpp"

namespace symshape::ops {
namespace {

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

/// A batch of 0-d tensors would promote in another way inside it.
Tensor batch_ldexp(BatchContext& batch, const Tensor& self, const Tensor& other) {
  const Tensor& result = batch.example_result();
  const auto operand = [&](const Tensor& example) {
    return fn::cast(aligned(batch, example, result.rank()), result.dtype());
  };
  return Term("aten.ldexp.Tensor", {operand(self), operand(other)}).tensor(batch);
}

void ldexp_vjp(VjpContext& c, In a, In b) {
  give_slope(c, a, fn::exp2(promoted(c, b)));
  give_slope(c, b, outcome(c) * std::numbers::ln2);
}

void atan2_vjp(VjpContext& c, In a, In b) {
  const Term square = a * a + b * b;
  const Term scale = fn::zeroed(1 / square, square == 0);
  give_slope(c, a, b * scale);
  give_slope(c, b, -(a * scale));
}

void copysign_vjp(VjpContext& c, In a, In) { give_slope(c, a, fn::zeroed(outcome(c) / a, a == 0)); }

void xlogy_vjp(VjpContext& c, In a, In b) {
  const Term y = promoted(c, b);
  give(c, a, fn::zeroed(fn::xlogy(cotangent(c), y), promoted(c, a) == 0 && y <= 0));
  give(c, b, cotangent(c) * a / b);
}

void hypot_vjp(VjpContext& c, In a, In b) {
  give_slope(c, a, a / outcome(c));
  give_slope(c, b, b / outcome(c));
}

void nextafter_vjp(VjpContext& c, In a, In b) { give(c, a, fn::zeroed(cotangent(c), a == b)); }

template <const fn::Overload& kPower>
void logaddexp_vjp(VjpContext& c, In a, In b) {
  const Term gap = promoted(c, a) - promoted(c, b);
  give(c, a, cotangent(c) / fn::conj(1 + kPower(-gap)));
  give(c, b, cotangent(c) / fn::conj(1 + kPower(gap)));
}

void complex_transpose(TransposeContext& c, In real, In imag) {
  give(c, real, fn::real(cotangent(c)));
  give(c, imag, fn::imag(cotangent(c)));
}

void polar_vjp(VjpContext& c, In length, In angle) {
  const Term conjugate = fn::conj(cotangent(c));
  give(c, length, fn::real(conjugate * fn::sgn(outcome(c))));
  give(c, angle, -fn::imag(conjugate * outcome(c)));
}

}  // namespace

void register_binary_function_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  const auto define = [&](Names names, auto rule, BinaryVjp vjp) {
    for (const char* name : names) family.def(name, rule).vjp(vjp).in_place().out();
  };
  constexpr auto kOfReals = binary<Domain::floating, Yields::inexact>;
  define({"atan2", "arctan2"}, kOfReals, atan2_vjp);
  define({"copysign.Tensor", "copysign.Scalar"}, kOfReals, copysign_vjp);
  define({"xlogy.Tensor", "xlogy.Scalar_Other", "xlogy.Scalar_Self"}, kOfReals, xlogy_vjp);
  define({"hypot"}, binary<Domain::floating>, hypot_vjp);
  define({"nextafter"}, binary<Domain::floating>, nextafter_vjp);
  define({"logaddexp"}, binary<Domain::inexact>, logaddexp_vjp<fn::exp>);
  define({"logaddexp2"}, binary<Domain::floating>, logaddexp_vjp<fn::exp2>);
  for (const char* name : {"gcd", "lcm"})
    family.def(name, binary<Domain::integer>).in_place().out();
  family.def("heaviside", heaviside).in_place().out_same_dtype();
  family.def("ldexp.Tensor", ldexp).batching(Batching::general).batch(batch_ldexp).vjp(ldexp_vjp);
  family.def("complex", complex_from_parts).transpose(complex_transpose).out_same_dtype();
  family.def("polar", complex_from_parts).vjp(polar_vjp).out_same_dtype();
}

}  // namespace symshape::ops

// The primitives that work element by element.

#include "ops/prims/prims.hpp"

namespace symshape::ops {
namespace {

/// Requires one shape, but for 0-d tensors on the CPU, and from `first_typed` on one dtype.
void require_alike(OpContext& op, std::size_t first_typed = 0) {
  Tensor shaped;
  Tensor typed;
  for (std::size_t n = 0; n < op.arguments().size(); ++n) {
    if (!op.arguments()[n].is_tensor()) continue;
    const Tensor& operand = op.arguments()[n].as_tensor();
    if (n >= first_typed && !typed.defined()) typed = operand;
    if (typed.defined()) require_dtype(op, operand, "each operand", typed.dtype());
    if (operand.rank() == 0 && operand.device().type == DeviceType::cpu) continue;
    if (!shaped.defined()) shaped = operand;
    require_sizes(op, operand, "each operand", shaped.sizes());
  }
}

/// Exported graphs also pass numbers, which most of ATen takes only in overloads of their own.
Value call_alike(FormulaContext& c, const char* overload) {
  require_alike(c);
  const Arguments given = c.arguments();
  const Value& model = given[0].is_tensor() ? given[0] : given.back();
  Values operands;
  for (const Value& operand : given) {
    if (operand.is_tensor() || !model.is_tensor()) {
      operands.push_back(operand);
      continue;
    }
    const DType dtype =
        result_type({model.as_tensor(),
                     detail::unbox(static_cast<OpContext&>(c), operand, detail::As<Tensor>{})});
    operands.push_back(fn::cast(operand, dtype).value(c));
  }
  return call_in_order(c, overload, operands);
}

template <OverloadName kOverload>
Value as_aten(FormulaContext& c) {
  return call_alike(c, kOverload.text);
}

template <OverloadName kOverload>
Value of_complex(FormulaContext& c, const Tensor& self) {
  c.require(is_complex(self.dtype()), "the operand must be complex, but is {}", self);
  return same_as<kOverload>(c);
}

Tensor cube_root(FormulaContext& c, In self) {
  require_domain(c, self->dtype(), Domain::real, "self");
  return Term("aten.copysign.Tensor", {fn::pow(fn::abs(self), 1.0 / 3), self}).tensor(c);
}

/// Integers are divided towards zero.
Tensor prims_div(FormulaContext& c, In a, In b) {
  require_alike(c);
  const bool is_whole =
      a.known().is_tensor() ? is_integer(a->dtype()) : !is_inexact(dtype_of_number(a.known()));
  return Term("aten.div.Tensor_mode", {a, b, is_whole ? Value("trunc") : Value()}).tensor(c);
}

Tensor prims_where(FormulaContext& c, In condition, In a, In b) {
  require_alike(c, 1);
  return fn::where(condition, a, b).tensor(c);
}

Tensor convert_element_type(FormulaContext& c, In a, In dtype) {
  return Term("aten._to_copy", {a, dtype}).tensor(c);
}

}  // namespace

void register_elementwise_prims(Registry& registry) {
  using Decomposition = Value (*)(FormulaContext&);
  static constexpr std::pair<const char*, Decomposition> kAsAten[] = {
      {"abs", as_aten<"aten.abs">},
      {"acos", as_aten<"aten.acos">},
      {"acosh", as_aten<"aten.acosh">},
      {"add", as_aten<"aten.add.Tensor">},
      {"asin", as_aten<"aten.asin">},
      {"asinh", as_aten<"aten.asinh">},
      {"atan", as_aten<"aten.atan">},
      {"atan2", as_aten<"aten.atan2">},
      {"atanh", as_aten<"aten.atanh">},
      {"bessel_i0", as_aten<"aten.i0">},
      {"bessel_i0e", as_aten<"aten.special_i0e">},
      {"bessel_i1", as_aten<"aten.special_i1">},
      {"bessel_i1e", as_aten<"aten.special_i1e">},
      {"bessel_j0", as_aten<"aten.special_bessel_j0">},
      {"bessel_j1", as_aten<"aten.special_bessel_j1">},
      {"bitwise_and", as_aten<"aten.bitwise_and.Tensor">},
      {"bitwise_not", as_aten<"aten.bitwise_not">},
      {"bitwise_or", as_aten<"aten.bitwise_or.Tensor">},
      {"bitwise_xor", as_aten<"aten.bitwise_xor.Tensor">},
      {"ceil", as_aten<"aten.ceil">},
      {"cos", as_aten<"aten.cos">},
      {"cosh", as_aten<"aten.cosh">},
      {"digamma", as_aten<"aten.digamma">},
      {"eq", as_aten<"aten.eq.Tensor">},
      {"erf", as_aten<"aten.erf">},
      {"erf_inv", as_aten<"aten.erfinv">},
      {"erfc", as_aten<"aten.erfc">},
      {"erfcx", as_aten<"aten.special_erfcx">},
      {"exp", as_aten<"aten.exp">},
      {"exp2", as_aten<"aten.exp2">},
      {"expm1", as_aten<"aten.expm1">},
      {"floor", as_aten<"aten.floor">},
      {"fmax", as_aten<"aten.fmax">},
      {"fmin", as_aten<"aten.fmin">},
      {"fmod", as_aten<"aten.fmod.Tensor">},
      {"frexp", as_aten<"aten.frexp.Tensor">},
      {"gcd", as_aten<"aten.gcd">},
      {"ge", as_aten<"aten.ge.Tensor">},
      {"gt", as_aten<"aten.gt.Tensor">},
      {"hypot", as_aten<"aten.hypot">},
      {"igamma", as_aten<"aten.igamma">},
      {"igammac", as_aten<"aten.igammac">},
      {"isfinite", as_aten<"aten.isfinite">},
      {"le", as_aten<"aten.le.Tensor">},
      {"lgamma", as_aten<"aten.lgamma">},
      {"log", as_aten<"aten.log">},
      {"log10", as_aten<"aten.log10">},
      {"log1p", as_aten<"aten.log1p">},
      {"log2", as_aten<"aten.log2">},
      {"lt", as_aten<"aten.lt.Tensor">},
      {"maximum", as_aten<"aten.maximum">},
      {"minimum", as_aten<"aten.minimum">},
      {"mul", as_aten<"aten.mul.Tensor">},
      {"ndtri", as_aten<"aten.special_ndtri">},
      {"ne", as_aten<"aten.ne.Tensor">},
      {"neg", as_aten<"aten.neg">},
      {"nextafter", as_aten<"aten.nextafter">},
      {"pow", as_aten<"aten.pow.Tensor_Tensor">},
      {"reciprocal", as_aten<"aten.reciprocal">},
      {"remainder", as_aten<"aten.remainder.Tensor">},
      {"round", as_aten<"aten.round">},
      {"rsqrt", as_aten<"aten.rsqrt">},
      {"shift_left", as_aten<"aten.bitwise_left_shift.Tensor">},
      {"shift_right_arithmetic", as_aten<"aten.bitwise_right_shift.Tensor">},
      {"sign", as_aten<"aten.sign">},
      {"signbit", as_aten<"aten.signbit">},
      {"sin", as_aten<"aten.sin">},
      {"sinh", as_aten<"aten.sinh">},
      {"spherical_bessel_j0", as_aten<"aten.special_spherical_bessel_j0">},
      {"sqrt", as_aten<"aten.sqrt">},
      {"sub", as_aten<"aten.sub.Tensor">},
      {"tan", as_aten<"aten.tan">},
      {"tanh", as_aten<"aten.tanh">},
      {"trunc", as_aten<"aten.trunc">},
      {"zeta", as_aten<"aten.special_zeta">},
  };
  Family family(registry, "prims");
  for (const auto& [name, decomposition] : kAsAten) family.def(name, decomposition);
  family.def("conj", of_complex<"aten.conj">);
  family.def("conj_physical", of_complex<"aten._conj_physical">);
  family.def("real", of_complex<"aten.real">);
  family.def("imag", of_complex<"aten.imag">);
  family.def("cbrt", cube_root);
  family.def("div", prims_div);
  family.def("where", prims_where);
  family.def("fill", same_as<"aten.fill.Scalar">);
  family.def("clone", same_as<"aten.clone">);
  family.def("convert_element_type", convert_element_type);
}

}  // namespace symshape::ops

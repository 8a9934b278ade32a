// The special functions and polynomials, which few models hold.

#include <cmath>
#include <numbers>
#include <symshape/aten.hpp>

#include "ops/elementwise/pointwise.hpp"
#include "ops/families.hpp"

namespace symshape::ops {
namespace {

constexpr double kRootOfTwoPi = std::numbers::sqrt2 / std::numbers::inv_sqrtpi;
constexpr auto kOfOneReal = unary<Domain::floating, Yields::inexact>;
constexpr auto kOfTwoReals = binary<Domain::floating, Yields::inexact>;

Tensor polygamma(OpContext& op, SymInt n, const Tensor& self) {
  op.require(n >= 0, "n must not be negative, but is {}", n);
  return kOfOneReal(op, self);
}

Tensor polygamma_in_place(FormulaContext& c, const Tensor& self, Scalar n) {
  require_domain(c, self.dtype(), Domain::floating, "self");
  return aten::copy_(c, self, aten::polygamma(c, n, aten::clone(c, self)));
}

Tensor mvlgamma(OpContext& op, const Tensor& self, SymInt p) {
  require_domain(op, self.dtype(), Domain::real, "self");
  op.require(p >= 1, "p must be at least 1, but is {}", p);
  return op.empty(self.sizes(), to_inexact(self.dtype()));
}

Tensor mvlgamma_by_terms(FormulaContext& c, In self, SymInt p) {
  const Term shifts = fn::cast(fn::positions(p), to_inexact(self->dtype())) / 2;
  const Term terms = fn::lgamma(fn::unsqueeze(self, -1) - shifts);
  return (fn::sum(terms, Ints{-1}) + Term(p * (p - 1)) * (std::log(std::numbers::pi) / 4))
      .tensor(c);
}

Tensor ndtr(FormulaContext& c, In self) {
  return ((1 + Term("aten.erf", {self * (1 / std::numbers::sqrt2)})) * 0.5).tensor(c);
}

Tensor special_round(FormulaContext& c, const Tensor& self, int64_t decimals) {
  return decimals == 0 ? aten::round(c, self) : aten::round_decimals(c, self, decimals);
}

Tensor add_relu(OpContext& op, const Tensor& self, const Tensor& other, Scalar alpha) {
  Tensor result = binary<Domain::real>(op, self, other);
  const DType dtype = self.dtype();
  op.require(in_domain(dtype, Domain::real) && dtype != DType::uint8 && math_dtype(dtype) == dtype,
             "there is no kernel for {}", dtype);
  require_fits(op, alpha, dtype, "alpha");
  return result;
}

Tensor add_relu_by_steps(FormulaContext& c, const Tensor& self, Scalar other, Scalar alpha) {
  return aten::relu(c, aten::add(c, self, other, alpha));
}

void polygamma_vjp(VjpContext& c, In n, In x) { give_slope(c, x, fn::polygamma(n + 1, x)); }

/// The slope of `i1` and of `i1e` at 0 is a half, which their formulas give only as a limit.
template <bool kScaled>
void i1_vjp(VjpContext& c, In x) {
  const Term at_zero = x == 0;
  const Term away = fn::where(at_zero, 1, x);
  const Term slope =
      kScaled ? Term("aten.special_i0e", {away}) - outcome(c) * (fn::sgn(away) + 1 / away)
              : Term("aten.i0", {away}) - outcome(c) / away;
  give_slope(c, x, fn::where(at_zero, 0.5, slope));
}

template <int kSign>
void igamma_vjp(VjpContext& c, In a, In x) {
  withhold(c, a, "self");
  const Term order = promoted(c, a);
  give_slope(c, x, fn::exp((order - 1) * fn::log(x) - x - fn::lgamma(order)) * kSign);
}

void xlog1py_vjp(VjpContext& c, In a, In b) {
  const Term y = promoted(c, b);
  const Term logarithms("aten.special_xlog1py", {cotangent(c), y});
  give(c, a, fn::zeroed(logarithms, promoted(c, a) == 0 && y <= -1));
  give(c, b, cotangent(c) * a / (b + 1));
}

void zeta_vjp(VjpContext& c, In a, In q) {
  withhold(c, a, "self");
  const Term order = promoted(c, a);
  give_slope(c, q, -order * Term("aten.special_zeta", {order + 1, q}));
}

void define_special_unary(Family& family) {
  using C = VjpContext&;
  const auto define = [&](Names names, UnaryVjp vjp) {
    for (const char* name : names) family.def(name, kOfOneReal).vjp(vjp).in_place().out();
  };
  define({"lgamma", "special_gammaln"}, [](C c, In x) { give_slope(c, x, {"aten.digamma", {x}}); });
  define({"digamma", "special_digamma", "special_psi"},
         [](C c, In x) { give_slope(c, x, fn::polygamma(1, x)); });
  define({"i0", "special_i0"}, [](C c, In x) { give_slope(c, x, {"aten.special_i1", {x}}); });
  define({"special_i0e"}, [](C c, In x) {
    give_slope(c, x, Term("aten.special_i1e", {x}) - fn::sgn(x) * outcome(c));
  });
  define({"special_i1"}, i1_vjp<false>);
  define({"special_i1e"}, i1_vjp<true>);
  define({"special_entr"}, [](C c, In x) { give_slope(c, x, -1 - fn::log(x)); });
  define({"special_erfcx"},
         [](C c, In x) { give_slope(c, x, (x * outcome(c) - std::numbers::inv_sqrtpi) * 2); });
  define({"special_ndtri"},
         [](C c, In x) { give_slope(c, x, fn::exp(outcome(c) * outcome(c) / 2) * kRootOfTwoPi); });
  define({"special_log_ndtr"},
         [](C c, In x) { give_slope(c, x, fn::exp(x * x / -2 - outcome(c)) / kRootOfTwoPi); });
  for (const char* name : {"polygamma", "special_polygamma"}) {
    family.def(name, polygamma).vjp(polygamma_vjp).out();
  }
}

void define_special_binary(Family& family) {
  const auto define = [&](Names names, auto rule, BinaryVjp vjp) {
    for (const char* name : names) family.def(name, rule).vjp(vjp).in_place().out();
  };
  define({"igamma", "special_gammainc"}, binary<Domain::floating>, igamma_vjp<1>);
  define({"igammac", "special_gammaincc"}, binary<Domain::floating>, igamma_vjp<-1>);
  define({"special_xlog1py", "special_xlog1py.self_scalar", "special_xlog1py.other_scalar"},
         kOfTwoReals, xlog1py_vjp);
  define({"special_zeta", "special_zeta.self_scalar", "special_zeta.other_scalar"}, kOfTwoReals,
         zeta_vjp);
}

void define_special_composites(Registry& registry) {
  Family family(registry, "aten", {.overlap = kElementwise});
  const auto define = [&](const char* name, Value (*decomposition)(FormulaContext&)) {
    family.def(name, decomposition).out();
  };
  define("special_erf", same_as<"aten.erf">);
  define("special_erfc", same_as<"aten.erfc">);
  define("special_erfinv", same_as<"aten.erfinv">);
  define("special_exp2", same_as<"aten.exp2">);
  define("special_expit", same_as<"aten.sigmoid">);
  define("special_expm1", same_as<"aten.expm1">);
  define("special_log1p", same_as<"aten.log1p">);
  define("special_logit", same_as<"aten.logit">);
  define("special_sinc", same_as<"aten.sinc">);
  define("special_xlogy", same_as<"aten.xlogy.Tensor">);
  define("special_xlogy.self_scalar", same_as<"aten.xlogy.Scalar_Self">);
  define("special_xlogy.other_scalar", same_as<"aten.xlogy.Scalar_Other">);
  family.def("special_round", special_round).out_same_dtype();
  family.def("special_ndtr", ndtr);
  family.def("polygamma_", polygamma_in_place);
  for (const char* name : {"mvlgamma", "special_multigammaln"}) {
    family.def(name, mvlgamma).decomposition(mvlgamma_by_terms);
  }
  for (const char* name : {"_add_relu.Tensor", "_add_relu.Scalar"}) {
    family.def(name, add_relu).decomposition(add_relu_by_steps);
  }
}

/// PyTorch gives these no gradient.
void define_special_constants(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::pointwise, .differentiable = 0, .overlap = kElementwise});
  for (const std::string name :
       {"airy_ai", "bessel_j0", "bessel_j1", "bessel_y0", "bessel_y1", "modified_bessel_i0",
        "modified_bessel_i1", "modified_bessel_k0", "modified_bessel_k1",
        "scaled_modified_bessel_k0", "scaled_modified_bessel_k1", "spherical_bessel_j0"}) {
    family.def("special_" + name, kOfOneReal).out();
  }
  for (const char* name :
       {"chebyshev_polynomial_t", "chebyshev_polynomial_u", "chebyshev_polynomial_v",
        "chebyshev_polynomial_w", "shifted_chebyshev_polynomial_t",
        "shifted_chebyshev_polynomial_u", "shifted_chebyshev_polynomial_v",
        "shifted_chebyshev_polynomial_w", "hermite_polynomial_h", "hermite_polynomial_he",
        "laguerre_polynomial_l", "legendre_polynomial_p"}) {
    for (const char* overload : {"", ".x_scalar", ".n_scalar"}) {
      family.def(std::string("special_") + name + overload, kOfTwoReals).out();
    }
  }
}

}  // namespace

void register_special_function_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  define_special_unary(family);
  define_special_binary(family);
  define_special_composites(registry);
  define_special_constants(registry);
}

}  // namespace symshape::ops

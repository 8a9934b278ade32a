// Comparisons, predicates, and logical and bitwise operators. None has a gradient.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::ops {
namespace {

/// `isinf` and `isfinite`, which are constant for integers and then fill an `empty_like`.
Tensor classify(OpContext& op, const Tensor& self) {
  if (!is_inexact(self.dtype())) return allocated_like(op, self, DType::boolean);
  return elementwise(op, {self}, DType::boolean);
}

Tensor isclose(OpContext& op, const Tensor& self, const Tensor& other, double rtol, double atol) {
  require_dtype(op, other, "other", self.dtype());
  op.require(rtol >= 0 && atol >= 0, "rtol and atol must not be negative, but are {} and {}", rtol,
             atol);
  return elementwise(op, {self, other}, DType::boolean);
}

Tensor isin(OpContext& op, const Tensor& elements, const Tensor& test_elements) {
  require_domain(op, elements.dtype(), Domain::real, "elements");
  require_domain(op, test_elements.dtype(), Domain::real, "test_elements");
  if (!view_layout(op, test_elements.layout(), {test_elements.numel()})) {
    op.unsupported("PyTorch may refuse test_elements with these strides; make them contiguous");
  }
  if (test_elements.rank() > 1) detail::rely_on_layouts(op.env());
  return op.empty(elements.sizes(), DType::boolean);
}

Tensor isin_by_comparing(FormulaContext& c, const Tensor& elements, const Tensor& test_elements,
                         Unused, bool invert) {
  const DType dtype = result_type({elements, test_elements});
  const Term tests =
      fn::reshape(fn::cast(c.value_of(test_elements), dtype), {test_elements.numel()});
  const Term matches = fn::unsqueeze(fn::cast(c.value_of(elements), dtype), -1) == tests;
  const Term found = fn::any(matches, Ints{-1});
  return (invert ? !found : found).tensor(c);
}

Tensor isreal(FormulaContext& c, In self) {
  if (is_complex(self->dtype())) return (fn::imag(self) == 0).tensor(c);
  return Term("aten.ones_like", {self, DType::boolean}).tensor(c);
}

template <Arithmetic kRelation, Domain kDomain = Domain::ordered>
void define_comparison(Family& family, Names names) {
  for (const char* name : names) {
    family.def(name, binary<kDomain, Yields::boolean>)
        .fold(fold_binary<kRelation>)
        .in_place()
        .out();
  }
}

void register_comparisons(Family& family) {
  using enum Arithmetic;
  define_comparison<eq, Domain::any>(family, {"eq.Tensor", "eq.Scalar"});
  define_comparison<ne, Domain::any>(
      family, {"ne.Tensor", "ne.Scalar", "not_equal.Tensor", "not_equal.Scalar"});
  define_comparison<lt>(family, {"lt.Tensor", "lt.Scalar", "less.Tensor", "less.Scalar"});
  define_comparison<le>(family,
                        {"le.Tensor", "le.Scalar", "less_equal.Tensor", "less_equal.Scalar"});
  define_comparison<gt>(family, {"gt.Tensor", "gt.Scalar", "greater.Tensor", "greater.Scalar"});
  define_comparison<ge>(family,
                        {"ge.Tensor", "ge.Scalar", "greater_equal.Tensor", "greater_equal.Scalar"});
  family.def("isclose", isclose);
  for (const char* name : {"isin.Tensor_Tensor", "isin.Tensor_Scalar", "isin.Scalar_Tensor"}) {
    family.def(name, isin).batching(Batching::general).decomposition(isin_by_comparing);
  }
}

void register_predicates(Family& family) {
  family.def("isnan", unary<Domain::any, Yields::boolean>);
  family.def("isinf", classify);
  family.def("isfinite", classify);
  family.def("isreal", isreal);
  for (const char* name : {"isposinf", "isneginf", "signbit"}) {
    family.def(name, unary<Domain::ordered, Yields::boolean>).out_same_dtype();
  }
  family.def("logical_not", unary<Domain::any, Yields::boolean>)
      .in_place()
      .out()
      .fold(fold_logical_not);
  const auto connective = [&](const char* name) {
    return family.def(name, binary<Domain::any, Yields::boolean>).in_place().out();
  };
  connective("logical_and").fold(fold_binary<Arithmetic::logical_and>);
  connective("logical_or").fold(fold_binary<Arithmetic::logical_or>);
  connective("logical_xor");
}

void register_bitwise(Family& family) {
  family.def("bitwise_not", unary<Domain::bits>).in_place().out_same_dtype();
  for (const char* name :
       {"bitwise_and.Tensor", "bitwise_and.Scalar", "bitwise_and.Scalar_Tensor", "__and__.Tensor",
        "__and__.Scalar", "bitwise_or.Tensor", "bitwise_or.Scalar", "bitwise_or.Scalar_Tensor",
        "__or__.Tensor", "__or__.Scalar", "bitwise_xor.Tensor", "bitwise_xor.Scalar",
        "bitwise_xor.Scalar_Tensor", "__xor__.Tensor", "__xor__.Scalar"}) {
    family.def(name, binary<Domain::bits>).in_place().out();
  }
  for (const char* name :
       {"bitwise_left_shift.Tensor", "bitwise_left_shift.Tensor_Scalar",
        "bitwise_left_shift.Scalar_Tensor", "__lshift__.Tensor", "__lshift__.Scalar",
        "bitwise_right_shift.Tensor", "bitwise_right_shift.Tensor_Scalar",
        "bitwise_right_shift.Scalar_Tensor", "__rshift__.Tensor", "__rshift__.Scalar"}) {
    family.def(name, binary<Domain::integer>).in_place().out();
  }
}

}  // namespace

void register_logic_rules(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::pointwise, .differentiable = 0, .overlap = kElementwise});
  register_comparisons(family);
  register_predicates(family);
  register_bitwise(family);
}

}  // namespace symshape::ops

// Comparisons, predicates, and logical and bitwise operators. None has a gradient.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::ops {
namespace {

constexpr std::string_view kTensor = ".Tensor(Tensor self, Tensor other) -> Tensor";
constexpr std::string_view kScalar = ".Scalar(Tensor self, Scalar other) -> Tensor";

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

template <Arithmetic kRelation, Domain kDomain = Domain::ordered>
void define_comparison(Family& family, std::initializer_list<std::string_view> names) {
  constexpr auto kRule = binary<kDomain, Yields::boolean>;
  for (const std::string_view name : names) {
    family.def(schema(name, kTensor), kRule).fold(fold_binary<kRelation>).in_place().out();
    family.def(schema(name, kScalar), kRule).fold(fold_binary<kRelation>).in_place().out();
  }
}

void register_comparisons(Family& family) {
  define_comparison<Arithmetic::eq, Domain::any>(family, {"eq"});
  define_comparison<Arithmetic::ne, Domain::any>(family, {"ne", "not_equal"});
  define_comparison<Arithmetic::lt>(family, {"lt", "less"});
  define_comparison<Arithmetic::le>(family, {"le", "less_equal"});
  define_comparison<Arithmetic::gt>(family, {"gt", "greater"});
  define_comparison<Arithmetic::ge>(family, {"ge", "greater_equal"});
  family.def("isclose", isclose);
  constexpr std::string_view kFlags = ", *, bool assume_unique=False, bool invert=False) -> Tensor";
  for (const char* start : {"isin.Tensor_Tensor(Tensor elements, Tensor test_elements",
                            "isin.Tensor_Scalar(Tensor elements, Scalar test_element",
                            "isin.Scalar_Tensor(Scalar element, Tensor test_elements"}) {
    family.def(schema(start, kFlags), isin).batching(Batching::general);
  }
}

void register_predicates(Family& family) {
  family.def("isnan", unary<Domain::any, Yields::boolean>);
  family.def("isinf", classify);
  family.def("isfinite", classify);
  for (const char* name : {"isposinf", "isneginf", "signbit"}) {
    family.def(schema(name, "(Tensor self) -> Tensor"), unary<Domain::ordered, Yields::boolean>)
        .out_same_dtype();
  }
  family.def("logical_not", unary<Domain::any, Yields::boolean>)
      .in_place()
      .out()
      .fold(fold_logical_not);
  const auto connective = [&](std::string_view name) {
    return family
        .def(schema(name, "(Tensor self, Tensor other) -> Tensor"),
             binary<Domain::any, Yields::boolean>)
        .in_place()
        .out();
  };
  connective("logical_and").fold(fold_binary<Arithmetic::logical_and>);
  connective("logical_or").fold(fold_binary<Arithmetic::logical_or>);
  connective("logical_xor");
}

void register_bitwise(Family& family) {
  constexpr std::string_view kReflected = ".Scalar_Tensor(Scalar self, Tensor other) -> Tensor";
  // Python's `a &= b` is `__iand__`.
  const auto python_operator = [&](const std::string& name, auto rule) {
    family.def(schema("__" + name + "__", kTensor), rule).in_place("__i" + name + "__.Tensor");
    family.def(schema("__" + name + "__", kScalar), rule).in_place("__i" + name + "__.Scalar");
  };

  family.def("bitwise_not", unary<Domain::bits>).in_place().out_same_dtype();
  constexpr auto kOfBits = binary<Domain::bits>;
  for (const std::string name : {"and", "or", "xor"}) {
    family.def(schema("bitwise_" + name, kTensor), kOfBits).in_place().out();
    family.def(schema("bitwise_" + name, kScalar), kOfBits).in_place().out();
    family.def(schema("bitwise_" + name, kReflected), kOfBits);
    python_operator(name, kOfBits);
  }
  constexpr auto kShift = binary<Domain::integer>;
  for (const char* name : {"bitwise_left_shift", "bitwise_right_shift"}) {
    family.def(schema(name, kTensor), kShift).in_place().out();
    family.def(schema(name, ".Tensor_Scalar(Tensor self, Scalar other) -> Tensor"), kShift)
        .in_place()
        .out();
    family.def(schema(name, kReflected), kShift);
  }
  python_operator("lshift", kShift);
  python_operator("rshift", kShift);
}

}  // namespace

void register_logic_rules(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::pointwise,
                 .saves = Saves::nothing,
                 .differentiable = 0,
                 .overlap = kElementwise});
  register_comparisons(family);
  register_predicates(family);
  register_bitwise(family);
}

}  // namespace symshape::ops

// Typed calls, and the parts of a definition that the dispatcher itself uses.

#include <doctest/doctest.h>

#include <symshape/aten.hpp>
#include <symshape/contents.hpp>
#include <symshape/operator_parts.hpp>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

template <class Dim>
constexpr bool kSoftmaxTakes =
    requires(Context& c, Tensor x, Dim dim) { aten::softmax_int(c, x, dim); };

Tensor same_shape(OpContext& op, const Tensor& x) { return op.empty(x.sizes(), x.dtype()); }

Tensor shape_rule(OpContext& op, const Tensor& x, DType dtype) {
  return op.empty({x.rank()}, dtype);
}
Value shape_fold(ResultContext&, const Tensor& x) { return x.sizes(); }

SymInt one_for_each(ResultContext& op) { return op.result().numel(); }

Value smooth_twice(FormulaContext& c, const Tensor& x) {
  return c.context().call("host.smooth", {aten::t(c, c.context().call("host.smooth", {x}))});
}

Tensor twice(FormulaContext& c, const Tensor& x) { return aten::add(c, x, x); }
Tensor gram(FormulaContext& c, const Tensor& x) { return aten::mm(c, x, x); }
Value endless(FormulaContext& c) { return c.context().call(c.called(), c.arguments()); }

struct Definitions : Calls {
  std::string cost_of(std::string_view name, const Values& arguments) {
    const Operator& op = context.registry().at(name);
    const std::optional<SymInt> flops = context.flops(op, arguments, context.call(op, arguments));
    return flops ? flops->str() : "unknown";
  }

  Family family{context.registry(), "host"};
  const SymInt n = symbol("n", 6);
  const Tensor x = tensor({n, 4});
};

}  // namespace

TEST_CASE_FIXTURE(Definitions, "a typed call fills in defaults, and takes lists in braces") {
  CHECK(aten::tanh(context, x).str() == "float32[n, 4]");
  CHECK(aten::sum_dim_IntList(context, x, {0}, true).str() == "float32[1, 4]");
  CHECK(aten::sum_dim_IntList(context, x, {}, {}, DType::float64).str() == "float64[]");
  CHECK(aten::zeros(context, {}).str() == "float32[]");
  CHECK(aten::cat(context, {x, x}).str() == "float32[2 * n, 4]");
  CHECK(aten::max_dim(context, x, 1)[1].str() == "int64[n]");
  CHECK(aten::sym_size_int(context, x, 0).str() == "n");
  CHECK(aten::mul_(context, x, 2) == x);
  CHECK(error_of([&] { aten::tanh(context, Value("x")); }) ==
        "invalid_argument: aten.tanh.default: `self` must be Tensor, not 'x'");
  static_assert(kSoftmaxTakes<int> && kSoftmaxTakes<SymInt>);
  static_assert(!kSoftmaxTakes<double> && !kSoftmaxTakes<Tensor>);
}

TEST_CASE_FIXTURE(Definitions, "a decomposition gives an operator and its forms their rule") {
  family.def("twice(Tensor self) -> Tensor", twice).in_place().out();
  family.def("gram(Tensor self) -> Tensor", gram);
  const Tensor turned = aten::t(context, x);
  CHECK(layout_of(context.call("host.twice", {turned}).as_tensor()) == "[4, n] by [1, 4]");
  CHECK(context.call("host.twice_", {x}).as_tensor() == x);
  CHECK(context.call("host.twice.out", {x}, {{"out", tensor({0})}}).str() == "float32[n, 4]");
  CHECK(error_of([&] {
          context.call("host.gram", {x});
        }).starts_with("invalid_argument: host.gram.default: aten.mm.default: "));
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(Definitions, "a decomposition that calls itself is refused") {
  family.def("endless(Tensor self) -> Tensor", endless);
  CHECK(error_kind_of([&] { context.call("host.endless", {x}); }) == "limit");
  CHECK(aten::hstack(context, {x, x}).str() == "float32[n, 8]");
}

TEST_CASE_FIXTURE(Definitions,
                  "a fold's elements are converted to the dtype, and a decomposition can fold") {
  family.def("shape(Tensor self, ScalarType dtype=long) -> Tensor", shape_rule).fold(shape_fold);
  family.def("twice(Tensor self) -> Tensor", same_shape).decomposition(twice);
  const auto elements = [](const Value& result) {
    return Value(*contents(result.as_tensor())).str();
  };
  CHECK(elements(context.call("host.shape", {x})) == "[n, 4]");
  CHECK(elements(context.call("host.shape", {tensor({n, 300}), DType::uint8})) == "[n % 256, 44]");
  CHECK(elements(context.call("host.twice", {context.call("host.shape", {x})})) == "[2 * n, 8]");
}

TEST_CASE_FIXTURE(Definitions, "a cost is declared, or summed over the decomposition") {
  family.def("smooth(Tensor self) -> Tensor", same_shape).cost(one_for_each).in_place();
  family.def("smooth_twice(Tensor self) -> Tensor", smooth_twice);
  family.def("silent(Tensor self) -> Tensor", same_shape);
  CHECK(cost_of("host.smooth", {x}) == "4 * n");
  CHECK(cost_of("host.smooth_", {x}) == "4 * n");
  CHECK(cost_of("host.smooth_twice", {x}) == "8 * n");
  CHECK(cost_of("aten.t", {x}) == "0");
  CHECK(cost_of("host.silent", {x}) == "unknown");
}

TEST_CASE_FIXTURE(Definitions, "a definition is checked against its schema") {
  CHECK(error_of([&] { family.def("a(Tensor x) -> Tensor", same_shape).shape_only("mask"); }) ==
        "misuse: there is no parameter `mask` in a(Tensor x) -> Tensor");
  const auto no_parameters = +[](OpContext& op) { return op.empty({}, DType::int64); };
  CHECK(error_of([&] { family.def("b() -> Tensor", no_parameters).fold(shape_fold); }) ==
        "misuse: a part of host.b.default takes more parameters than its schema");
}

TEST_CASE_FIXTURE(Definitions, "a host's kernel can refuse to write over its operand") {
  family.def("blend(Tensor self, Tensor other) -> Tensor", same_shape)
      .overlap({.apart = "other"})
      .in_place();
  CHECK(context.call("host.blend_", {x, tensor({n, 4})}).as_tensor() == x);
  CHECK(error_kind_of([&] { context.call("host.blend_", {x, x}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Definitions, "a tensor's device picks the target") {
  const auto widened = [&](Device device) {
    return error_of(
        [&] { aten::_softmax(context, Tensor(x.layout(), DType::float16, device), 1, true); });
  };
  CHECK(widened({DeviceType::cuda}) == "no error");
  CHECK(widened({}).find("the CPU has no half_to_float") != std::string::npos);
  CHECK(widened({DeviceType::cpu, 0}) == widened({}));
}

}  // namespace symshape::test

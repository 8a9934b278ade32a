#include <doctest/doctest.h>

#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

#include "support/ops.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

Tensor halve(OpContext& op, const Tensor& self, std::int64_t dim) {
  Dims sizes = self.sizes();
  SymInt& size = sizes[op.axis(dim, self.rank())];
  op.require(size >= 4, "size {} is too small", size);
  op.require(size % 2 == 0, "size {} is odd", size);
  size = floordiv(size, 2);
  return op.empty(sizes, self.dtype());
}

struct HostCalls : Calls {
  HostCalls() {
    Family(context.registry(), "host").def("halve(Tensor self, int dim=0) -> Tensor", halve).out();
  }
};

struct Counter : Interpreter {
  std::string_view kind() const override { return "counter"; }
  Value call(Context& context, const Operator& op, Arguments arguments) override {
    ++calls;
    return context.call(op, arguments);
  }
  int calls = 0;
};

}  // namespace

TEST_CASE("every built-in schema parses, and every twin exists") {
  for (const Operator* op : Registry::aten().operators()) {
    CAPTURE(op->schema());
    CHECK_NOTHROW(op->parameters());
    if (op->form() == Form::in_place || op->form() == Form::out) {
      CHECK(op->mutates());
      CHECK(op->functional_twin() != nullptr);
    }
  }
}

TEST_CASE_FIXTURE(HostCalls, "a host's rule guards, and the guard knows the operator") {
  const Value half = context.call("host.halve", {tensor({symbol("n", 8, 4), 3})});
  CHECK(half.str() == "float32[n // 2, 3]");
  CHECK(guards() == Lines{"n % 2 == 0"});
  CHECK(env.guards().at(0).origin == "host.halve.default");
}

TEST_CASE_FIXTURE(HostCalls, "a refused call names the cause and leaves no guard") {
  const Tensor x = tensor({symbol("n", 7)});
  CHECK(error_of([&] { context.call("host.halve", {x}); }) ==
        "invalid_argument: host.halve.default: size n is odd (with self: float32[n])");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(HostCalls, "an out form resizes its argument") {
  const Tensor out = tensor({0});
  CHECK(context.call("host.halve.out", {tensor({8, 3})}, {{"out", out}}).as_tensor() == out);
  CHECK(layout_of(out) == "[4, 3] by [3, 1]");
  CHECK(out.storage().bytes().is(48));
  CHECK(out.version() == 1);
}

TEST_CASE_FIXTURE(HostCalls, "a bad definition is refused") {
  Family host(context.registry(), "host");
  CHECK(error_kind_of([&] { host.def("halve(Tensor self, int dim) -> Tensor", halve); }) ==
        "misuse");
  CHECK(error_kind_of([&] { host.def("short(Tensor self) -> Tensor", halve); }) == "misuse");
  CHECK(error_kind_of([&] { host.def("cut(Tensor self, int dim", halve); }) == "syntax");
  CHECK(error_kind_of([&] {
          host.def("f(Tensor self, int n=99999999999999999999) -> Tensor", halve);
        }) == "syntax");
  CHECK(error_kind_of([&] { host.def("f(Tensor self, int[two] n) -> Tensor", halve); }) ==
        "syntax");
  CHECK(context.registry().find("host.cut") == nullptr);
}

TEST_CASE_FIXTURE(Calls, "arguments must fit the schema") {
  const Tensor x = tensor({2, 3});
  CHECK(refusal("transpose.int", {x, 0}) ==
        "invalid_argument: aten.transpose.int: `dim1` is missing");
  CHECK(refusal("transpose.int", {x, 0, "a"}) ==
        "invalid_argument: aten.transpose.int: `dim1` must be int, not 'a'");
  CHECK(error_kind_of([&] { call("t", {x, 1}); }) == "invalid_argument");
  CHECK(error_kind_of([&] { call("t", {x}, {{"dim", 1}}); }) == "invalid_argument");
  CHECK(refusal("no_such", {x}) == "unsupported: there is no rule for aten.no_such");
}

TEST_CASE_FIXTURE(Calls, "an interpreter sees each call once, and stays after an error") {
  const auto counter = std::make_shared<Counter>();
  context.push(counter);
  run("t", {tensor({2, 3})});
  CHECK(error_kind_of([&] { run("t", {tensor({2, 3, 4})}); }) == "invalid_argument");
  CHECK(counter->calls == 2);
  CHECK(context.pop() == counter);
}

TEST_CASE_FIXTURE(Calls, "results require grad as in eager") {
  const Tensor x = tensor({2, 3});
  x.set(TensorFlag::requires_grad);
  CHECK(run("t", {x}).requires_grad());
  CHECK_FALSE(run("t", {x}).has(TensorFlag::leaf));
  CHECK_FALSE(run("detach", {x}).requires_grad());
  CHECK(error_kind_of([&] { run("t_", {x}); }) == "invalid_argument");

  const Context::ModeScope no_grad(context, {.grad = false});
  CHECK(run("t", {x}).view_creation() == ViewCreation::no_grad_mode);
  CHECK_FALSE(run("t_copy", {x}).requires_grad());
}

TEST_CASE_FIXTURE(HostCalls, "a lone list in braces is one argument") {
  CHECK(context.call("aten.zeros", {Values()}).as_tensor().rank() == 0);
}

TEST_CASE_FIXTURE(Calls, "a number fills a list of fixed length, and a list of one does not") {
  const Tensor image = tensor({1, 2, 3, 3});
  CHECK(str(run("upsample_nearest2d", {image, 4}).sizes()) == "[1, 2, 4, 4]");
  CHECK(refusal("upsample_nearest2d", {image, list({4})}).starts_with("invalid_argument"));
  CHECK(str(run("max_pool2d", {image, list({3})}).sizes()) == "[1, 2, 1, 1]");
}

TEST_CASE_FIXTURE(Calls, "a written tensor must not overlap a part of an operand") {
  const Tensor square = tensor({3, 3});
  CHECK(refusal("add_.Tensor", {square, square}) == "no error");
  CHECK(refusal("add_.Tensor", {square, run("t", {square})}).find("overlaps `other`") !=
        std::string::npos);

  const Tensor line = tensor({20});
  const SymInt n = symbol("n", 4);
  run("copy_", {line.view({{n}, {1}, 0}), line.view({{n}, {1}, 8})});
  CHECK(guards() == Lines{"n <= 8"});
}

TEST_CASE_FIXTURE(Calls, "an elementwise kernel refuses an expanded out before it resizes it") {
  CHECK(refusal("neg.out", {tensor({3})}, {{"out", strided({5}, {0})}}).starts_with("invalid"));
  CHECK(refusal("mm.out", {tensor({2, 2}), tensor({2, 2})}, {{"out", strided({5}, {0})}}) ==
        "no error");
}

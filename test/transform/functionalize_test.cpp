#include <doctest/doctest.h>

#include <symshape/registry.hpp>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

Values write_a_row(Context& c, const Values& in) {
  const Tensor sibling = aten(c, "t", in);
  aten(c, "add_.Tensor", {aten(c, "select.int", {in[0], 0, 1}), 1});
  return {sibling};
}

Tensor same_tensor(OpContext&, const Tensor& self) { return self; }

Tensor with_other_strides(OpContext& op, const Tensor& self) {
  return op.empty_strided(dense_layout(self.sizes(), Ints{1, 0}), self.dtype());
}

}  // namespace

TEST_CASE_FIXTURE(Calls,
                  "running statistics count as written, although the schema does not say so") {
  const auto changes = [&](bool training) {
    const Function normalise = [training](Context& c, const Values& in) {
      return Values{aten(c, "batch_norm",
                         {in[0], Value(), Value(), in[1], in[2], training, 0.1, 1e-5, false})};
    };
    return call_functional(context, normalise, {tensor({5, 4}), tensor({4}), tensor({4})})
        .changes.size();
  };
  CHECK(changes(true) == 2);
  CHECK(changes(false) == 0);
}

TEST_CASE_FIXTURE(Calls, "a write through a view reaches its base and its siblings") {
  CHECK(str(record(context, functionalize(write_a_row), {tensor({symbol("n", 3), 4})})) ==
        "inputs t0\n"
        "t1 = aten.permute.default(t0, [1, 0])\n"
        "t2 = aten.select.int(t0, 0, 1)\n"
        "t3 = aten.add.Tensor(t2, 1)\n"
        "t4 = aten.select_scatter.default(t0, t3, 0, 1)\n"
        "t5 = aten.permute.default(t4, [1, 0])\n"
        "t0 = aten.copy_.default(t0, t4, False)\n"
        "return t5\n");
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(Calls, "views can be removed too") {
  const Function function = functionalize(write_a_row, Removal::mutations_and_views);
  CHECK(operators_of(record(context, function, {tensor({3, 4})})) ==
        "permute_copy select_copy.int add.Tensor select_scatter permute_copy copy_");
}

TEST_CASE_FIXTURE(Calls, "changed inputs are reported and left alone") {
  const Tensor written = tensor({3, 4});
  const Tensor turned = tensor({2, 5});
  const Function function = [](Context& c, const Values& in) {
    aten(c, "t_", {in[2]});
    return write_a_row(c, {in[1]});
  };
  const FunctionalResult result =
      call_functional(context, function, {tensor({2}), written, turned});
  REQUIRE(result.changes.size() == 2);
  CHECK((result.changes[0].input == written));
  CHECK(result.changes[0].contents.str() == "float32[3, 4]");
  CHECK(!result.changes[0].layout);
  CHECK(!result.changes[1].contents.defined());
  CHECK(str(result.changes[1].layout->sizes) == "[5, 2]");
  CHECK(written.version() == 0);

  functionalize(function)(context, {tensor({2}), written, turned});
  CHECK(written.version() == 1);
  CHECK(layout_of(turned) == "[5, 2] by [1, 5]");
}

TEST_CASE_FIXTURE(Calls, "a write keeps its tensor's dtype and eager's checks") {
  const FunctionalizeScope scope(context);
  const Tensor half = scope.wrap(tensor({2}, DType::float16));
  CHECK((run("add_.Tensor", {half, tensor({2}, DType::float64)}) == half));
  CHECK(scope.unwrap(half).dtype() == DType::float16);
  CHECK(error_kind_of([&] { run("add_.Tensor", {half, tensor({3, 2})}); }) == "invalid_argument");
  CHECK(error_kind_of([&] { run("add_.Tensor", {tensor({2}), half}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "an out= overload becomes its plain one") {
  const Function function = [](Context& c, const Values& in) {
    return Values{aten(c, "sin.out", in, {{"out", aten(c, "empty.memory_format", {list({0})})}})};
  };
  const Recording recording = record(context, functionalize(function), {tensor({2, 3})});
  CHECK(operators_of(recording) == "empty.memory_format sin");
  CHECK(recording.outputs[0].str() == "float32[2, 3]");
}

TEST_CASE_FIXTURE(Calls, "a write through a part of a complex tensor reaches it") {
  const Function function = functionalize(chain({"imag", "zero_"}));
  CHECK(operators_of(record(context, function, {tensor({2}, DType::complex64)})) ==
        "view_as_real select.int zero view_as_real select_scatter view_as_complex view_as_real "
        "select.int copy_");
}

TEST_CASE_FIXTURE(Calls, "inputs that share a storage can be read but not written") {
  const Tensor base = tensor({3, 4});
  const Values inputs{base, run("t", {base})};
  CHECK(functionalize(chain({"sin"}))(context, inputs)[0].str() == "float32[3, 4]");
  CHECK(error_kind_of([&] { functionalize(chain({"sin_"}))(context, inputs); }) == "unsupported");
  CHECK(call_functional(context, chain({"sin_"}), {base, base}).changes.size() == 1);
}

TEST_CASE_FIXTURE(Calls, "a size that depends on data gets one symbol") {
  CHECK(functionalize(chain({"nonzero", "zero_"}))(context, {tensor({5})})[0].str() ==
        "int64[u0, 1]");
  CHECK(env.symbols().size() == 1);
}

TEST_CASE_FIXTURE(Calls, "suspended functionalization comes back as it was, after a throw too") {
  const FunctionalizeScope scope(context, Removal::mutations);
  CHECK(error_kind_of([&] {
          const SuspendFunctionalization suspended(context);
          { const SuspendFunctionalization again(context); }
          CHECK(!functionalization(context));
          CHECK(run("zeros", {list({2})}).wrapper() == nullptr);
          run("zeros", {list({-1})});
        }) == "invalid_argument");
  CHECK((functionalization(context) == Removal::mutations));
  CHECK(run("zeros", {list({2})}).wrapper() != nullptr);
}

TEST_CASE_FIXTURE(Calls, "the cross-check passes what is functionalized faithfully") {
  const CheckFunctionalization check(context);
  const Values outputs = functionalize(write_a_row)(context, {tensor({symbol("n", 3), 4})});
  CHECK(outputs[0].str() == "float32[4, n]");
}

TEST_CASE_FIXTURE(Calls, "the cross-check finds a twin with other strides") {
  Family family(context.registry(), "host");
  family.def("touch(Tensor self) -> Tensor", with_other_strides);
  family.def("touch_(Tensor(a!) self) -> Tensor(a!)", same_tensor).twin("host.touch");
  const FunctionalizeScope scope(context);
  const auto touch = [&](const Tensor& input) {
    return error_of([&] { context.call("host.touch_", {input}); });
  };
  const Tensor unchecked = scope.wrap(tensor({3, 4}));
  CHECK(touch(unchecked) == "no error");
  {
    const CheckFunctionalization check(context);
    CHECK(touch(scope.wrap(tensor({3, 4}))) ==
          "mismatch: output 0 of host.touch_.default(torch.empty_strided([3, 4], [4, 1], "
          "dtype=torch.float32)) is like torch.empty_strided([3, 4], [4, 1], dtype=torch.float32), "
          "but like torch.empty_strided([3, 4], [1, 3], dtype=torch.float32) when it is "
          "functionalized");
    CHECK(touch(scope.wrap(tensor({1, 4}))) == "no error");
    CHECK(error_kind_of([&] { run("sin", {unchecked}); }) == "mismatch");
  }
  CHECK(error_kind_of([&] { run("sin", {unchecked}); }) == "no error");
}

TEST_CASE_FIXTURE(Calls, "a write through as_strided is refused if it leaves the input") {
  const auto writing_at = [](std::int64_t offset) {
    return functionalize([offset](Context& c, const Values& in) {
      const Tensor part = aten(c, "as_strided", {in[0], list({2, 1}), list({1, 1}), offset});
      return Values{aten(c, "neg_", {aten(c, "t", {part})})};
    });
  };
  const Tensor row = run("select.int", {tensor({3, 4}), 0, 1});
  CHECK(error_kind_of([&] { writing_at(6)(context, {row}); }) == "no error");
  CHECK(error_kind_of([&] { writing_at(7)(context, {row}); }) == "unsupported");
  CHECK(error_kind_of([&] { writing_at(3)(context, {row}); }) == "unsupported");
}

TEST_CASE_FIXTURE(Calls, "transforms refuse a write that may or may not reach an alias") {
  const SymInt u = env.unbacked("u", {.min = 1});
  const auto writing_to = [](std::size_t target) -> Function {
    return [target](Context& c, const Values& in) {
      const Tensor own = aten(c, "t", {aten(c, "neg", in)});
      const Values both{own, aten(c, "flatten.using_ints", {own})};
      if (target < both.size()) aten(c, "neg_", {both[target]});
      return Values{aten(c, "sum", {both[1]})};
    };
  };
  for (const std::size_t target : {0, 1, 2}) {
    CAPTURE(target);
    const std::string expected = target == 2 ? "no error" : "data_dependent";
    const Function function = writing_to(target);
    CHECK(error_kind_of([&] { functionalize(function)(context, {tensor({u, 4})}); }) == expected);
    CHECK(error_kind_of([&] { grad(function)(context, {tensor({u, 4})}); }) == expected);
    CHECK(error_kind_of([&] {
            functionalize(vmap(function))(context, {tensor({3, u, 4})});
          }) == expected);
  }
}

}  // namespace symshape::test

#include <doctest/doctest.h>

#include "support/transforms.hpp"
#include "transform/wrapper.hpp"

namespace symshape::test {
namespace {

/// Notes each call with its first argument, and passes it down.
struct Log : Interpreter {
  std::string_view kind() const override { return "log"; }
  Value call(Context& context, const Operator& op, Arguments arguments) override {
    lines.push_back(op.name() + " " + arguments[0].str());
    return context.call(op, arguments);
  }
  Lines lines;
};

/// A wrapper as the converter makes them, which has joined no level.
Tensor converted(WrapperKind kind, std::int64_t level, const Tensor& inner, std::int64_t dim = 0) {
  Layout layout = inner.layout();
  if (kind == WrapperKind::batched) layout.erase(dim);
  return transform::make_wrapper({kind, level, inner, dim}, layout, nullptr);
}

}  // namespace

TEST_CASE_FIXTURE(Calls, "scopes push levels, and pop them on any exit") {
  CHECK(peek(context) == nullptr);
  CHECK(error_kind_of([&] {
          const VmapScope outer(context, 3);
          const GradScope inner(context);
          CHECK(current_level(context) == 2);
          CHECK(peek(context)->kind() == "grad");
          run("mm", {tensor({2, 3}), tensor({2, 3})});
        }) == "invalid_argument");
  CHECK(current_level(context) == 0);
}

TEST_CASE_FIXTURE(Calls, "lowering reaches the next interpreter") {
  const VmapScope outer(context, 3);
  const JvpScope inner(context);
  {
    const LowerScope lower(context);
    CHECK(peek(context)->kind() == "vmap");
    CHECK(error_of([&] { inner.unwrap(tensor({2})); }) ==
          "misuse: the jvp of level 2 is not on top of the stack");
  }
  CHECK(peek(context)->kind() == "jvp");
}

TEST_CASE_FIXTURE(Calls, "a cleared stack comes back, and its tensors with it") {
  const VmapScope scope(context, 3);
  const Tensor example = scope.wrap(tensor({3, 2}), 0);
  {
    const ClearedStack cleared(context);
    CHECK(peek(context) == nullptr);
    // This vmap has the same number as the saved one, and still is another.
    const VmapScope other(context, 5);
    CHECK(error_kind_of([&] { run("sin", {example}); }) == "misuse");
  }
  CHECK(scope.unwrap(run("sin", {example}), 0).str() == "float32[3, 2]");
}

TEST_CASE_FIXTURE(Calls, "the guard on the stack sees levels and settings, but no batch size") {
  const auto under_vmap = [&](SymInt size, Randomness randomness) {
    const VmapScope scope(context, size, randomness);
    return stack_state(context);
  };
  const auto once = under_vmap(2, Randomness::error);
  CHECK(once == std::vector<LevelState>{{"vmap", 1, "error"}});
  CHECK(once == under_vmap(7, Randomness::error));
  CHECK(once != under_vmap(2, Randomness::same));
  CHECK(once != stack_state(context));

  const Recorder recorder(context);
  const Context::ModeScope no_grad(context, {.grad = false});
  const GradScope outer(context);
  const FunctionalizeScope inner(context);
  CHECK(stack_state(context) ==
        std::vector<LevelState>{{"grad", 1, "no_grad"}, {"functionalize", 2, "mutations"}});
}

TEST_CASE_FIXTURE(Calls, "a host's interpreter sees batches below vmap and examples above it") {
  const auto below = std::make_shared<Log>();
  const auto above = std::make_shared<Log>();
  const InterpreterScope first(context, below);
  const VmapScope scope(context, 3);
  const Tensor example = scope.wrap(tensor({3, 2}), 0);
  const InterpreterScope second(context, above);
  run("sin", {example});
  CHECK(above->lines == Lines{"aten.sin.default float32[2]"});
  CHECK(below->lines == Lines{"aten.sin.default float32[3, 2]"});
}

TEST_CASE_FIXTURE(Calls, "a host's interpreter sees what a custom function calls") {
  const auto log = std::make_shared<Log>();
  const InterpreterScope scope(context, log);
  apply_function(context, custom_scale(), {tensor({2}), tensor({2})});
  CHECK(log->lines == Lines{"aten.mul.Tensor float32[2]"});
}

TEST_CASE_FIXTURE(Calls, "a tensor of a lower level is lifted") {
  const VmapScope outer(context, 3);
  const Tensor row = outer.wrap(tensor({3, 2}), 0);
  Tensor table;
  {
    const VmapScope inner(context, 5);
    table = inner.unwrap(run("add.Tensor", {row, inner.wrap(tensor({5, 2}), 0)}), 0);
  }
  CHECK(outer.unwrap(table, 0).str() == "float32[3, 5, 2]");
}

TEST_CASE_FIXTURE(Calls, "an escaped example does not join a later vmap of its level") {
  Tensor kept;
  {
    const VmapScope scope(context, 3);
    kept = scope.wrap(tensor({3, 2}), 0);
  }
  const VmapScope later(context, 3);
  CHECK(refusal("sin", {kept}) ==
        "misuse: float32[2] has escaped from the vmap of level 1; return it from the function "
        "instead");
}

TEST_CASE_FIXTURE(Calls, "wrappers from the converter rejoin each stack that has their levels") {
  const Tensor input = converted(WrapperKind::grad_tracking, 2,
                                 converted(WrapperKind::batched, 1, tensor({4, 3}), 1));
  input.set(TensorFlag::requires_grad);
  for (int trace = 0; trace < 2; ++trace) {
    const VmapScope batch(context, 3);
    Tensors gradients;
    {
      const GradScope scope(context);
      const Tensor output = run("sin", {input});
      CHECK(output.requires_grad());
      gradients = scope.gradients({output}, {tensor({4})}, {input});
    }
    CHECK(batch.unwrap(gradients[0], 0).str() == "float32[3, 4]");
  }
  CHECK(error_kind_of([&] { run("sin", {input}); }) == "misuse");
  const VmapScope other_size(context, 5);
  CHECK(error_kind_of([&] { run("sin", {input}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "a functional wrapper from the converter is an input") {
  const Tensor input = converted(WrapperKind::functional, 1, tensor({4}));
  const FunctionalizeScope scope(context);
  run("zero_", {input});
  CHECK(scope.changes().size() == 1);
}

TEST_CASE_FIXTURE(Calls, "transforms nest to a stated depth") {
  Function function = chain({"sin"});
  for (int level = 0; level < 64; ++level) function = functionalize(function);
  CHECK(function(context, {tensor({2})})[0].str() == "float32[2]");
  CHECK(error_of([&] { functionalize(function)(context, {tensor({2})}); }) ==
        "limit: transforms nest at most 64 deep");
}

}  // namespace symshape::test

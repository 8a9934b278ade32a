#include <doctest/doctest.h>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

/// `x * 2`, whose backward multiplies by 7.
CustomFunction sevenfold() {
  CustomFunction function{.name = "Sevenfold", .generate_vmap_rule = true};
  function.forward = [](Context& c, FunctionContext&, const Values& in) {
    return Values{aten(c, "mul.Tensor", {in[0], 2})};
  };
  function.setup_context = [](Context&, FunctionContext&, const Values&, const Values&) {};
  function.backward = [](Context& c, FunctionContext&, const Values& g) {
    return Values{aten(c, "mul.Tensor", {g[0], 7})};
  };
  return function;
}

Tensor requiring_grad(const Dims& sizes) {
  Tensor made = tensor(sizes);
  made.set(TensorFlag::requires_grad);
  return made;
}

}  // namespace

TEST_CASE_FIXTURE(Calls, "a scatter by strides is checked under a transform too") {
  const Function scatter = [](Context& c, const Values& in) {
    return Values{c.call("aten.as_strided_scatter", {in[0], in[1], Values{2, 2}, Values{1}})};
  };
  CHECK(error_of([&] {
          vmap(scatter)(context, {tensor({3, 8}), tensor({3, 2, 2})});
        }).starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Calls, "requires_grad, leaves and detach work at each level") {
  const GradScope outer(context);
  const Tensor x = outer.wrap(tensor({2}), true);
  const GradScope inner(context);
  const Tensor y = inner.wrap(tensor({2}), true);
  CHECK(y.has(TensorFlag::leaf));

  const Tensor of_x = run("sin", {x});
  CHECK(!of_x.requires_grad());
  CHECK(inner.unwrap(of_x).requires_grad());
  CHECK(requires_grad_at_any_level(of_x));

  const Tensor of_both = run("mul.Tensor", {x, y});
  CHECK(of_both.requires_grad());
  CHECK(!of_both.has(TensorFlag::leaf));
  CHECK(!requires_grad_at_any_level(run("detach", {of_both})));
  CHECK(!requires_grad_at_any_level(run("argmax", {of_both})));
  CHECK(!requires_grad_at_any_level(run("detach_", {of_both})));

  const Context::ModeScope no_grad(context, {.grad = false});
  CHECK(!requires_grad_at_any_level(run("mul.Tensor", {x, y})));
}

TEST_CASE_FIXTURE(Calls, "grad inside no_grad tracks its own level alone") {
  const Tensor weight = requiring_grad({2});
  CHECK(grad(chain({"sin", "sum"}))(context, {weight})[0].as_tensor().requires_grad());
  const Context::ModeScope no_grad(context, {.grad = false});
  const GradScope scope(context);
  const Tensor output = run("sin", {scope.wrap(weight, true)});
  CHECK(output.requires_grad());
  CHECK(!scope.unwrap(output).requires_grad());
}

TEST_CASE_FIXTURE(Calls, "a write through one view makes the base and its other views tracked") {
  const GradScope scope(context);
  const Tensor base = run("zeros", {list({2, 3})});
  const Tensor sibling = run("t", {base});
  run("copy_", {run("select.int", {base, 0, 0}), scope.wrap(tensor({3}), true)});
  CHECK(base.requires_grad());
  CHECK(sibling.requires_grad());
}

TEST_CASE_FIXTURE(Calls, "a write through a detached tensor spoils a saved one") {
  const GradScope scope(context);
  const Tensor x = scope.wrap(tensor({2}), true);
  const Tensor y = run("exp", {x});
  run("zero_", {run("detach", {y})});
  CHECK(error_of([&] { scope.gradients({y}, {tensor({2})}, {x}); }) ==
        "invalid_argument: a tensor that the gradient of aten.exp.default needs has been modified "
        "by an in-place operation: it is at version 1, and was saved at version 0");
}

TEST_CASE_FIXTURE(Calls, "indices are saved for the backward pass, and a bias is not") {
  const GradScope scope(context);
  const Tensor x = scope.wrap(tensor({3, 3}), true);
  const auto after_writing = [&](const Tensor& written, const Tensor& output) {
    run("zero_", {written});
    return error_kind_of([&] { scope.gradients({output}, {tensor(output.sizes())}, {x}); });
  };
  const Tensor index = scope.wrap(tensor({2}, DType::int64), false);
  CHECK(after_writing(index, run("embedding", {x, index})) == "invalid_argument");
  const Values sorted = flatten(call("sort", {x}));
  CHECK(after_writing(sorted[1].as_tensor(), sorted[0].as_tensor()) == "invalid_argument");
  const Tensor bias = scope.wrap(tensor({3}), false);
  CHECK(after_writing(bias, run("linear", {x, x, bias})) == "no error");
}

TEST_CASE_FIXTURE(Calls, "a backward pass and a forward one are plain operators") {
  const Values inputs{tensor({3, 2})};
  CHECK(operators_of(record(context, grad(chain({"sin", "tanh", "sum"})), inputs)) ==
        "sin tanh sum ones expand tanh_backward cos mul.Tensor");
  const Function pushed = [](Context& c, const Values& in) {
    return jvp(c, chain({"sin", "tanh"}), in, in).tangents;
  };
  CHECK(operators_of(record(context, pushed, inputs)) == "sin cos mul.Tensor tanh tanh_backward");
}

TEST_CASE_FIXTURE(Calls, "a write through a view reaches the gradient of its base") {
  const Function function = [](Context& c, const Values& in) {
    const Tensor base = aten(c, "clone", in);
    aten(c, "zero_", {aten(c, "select.int", {base, 0, 0})});
    return Values{base};
  };
  const Function pulled = [&](Context& c, const Values& in) {
    return vjp(c, function, {in[0]}).pullback(c, {in[1]});
  };
  const std::string calls = operators_of(record(context, pulled, {tensor({3, 2}), tensor({3, 2})}));
  CHECK(calls.find("select_scatter") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "summing a broadcast gradient does not ask whether a size is 1") {
  const SymInt n = env.symbol("n", {.min = 1, .hint = 4});
  const Function product = [](Context& c, const Values& in) {
    return Values{aten(c, "mul.Tensor", in)};
  };
  CHECK(grad(summed(product))(context, {tensor({1, 3}), tensor({n, 3})})[0].str() ==
        "float32[1, 3]");
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(Calls, "a formula sees the sizes that a tensor had before a change in place") {
  const Function function = [](Context& c, const Values& in) {
    const Tensor copy = aten(c, "clone", in);
    const Tensor sums = aten(c, "sum.dim_IntList", {copy, list({0})});
    aten(c, "t_", {copy});
    return Values{sums};
  };
  CHECK(grad(summed(function))(context, {tensor({3, 2})})[0].str() == "float32[3, 2]");
}

TEST_CASE_FIXTURE(Calls, "under autocast a gradient has its input's own dtype") {
  const Context::ModeScope autocast(context, {.autocast = DType::bfloat16});
  const Function product = [](Context& c, const Values& in) { return Values{aten(c, "mm", in)}; };
  CHECK(grad(summed(product))(context, {tensor({2, 3}), tensor({3, 4})})[0].str() ==
        "float32[2, 3]");
}

TEST_CASE_FIXTURE(Calls, "an output that does not depend on the input has a gradient of zeros") {
  CHECK(operators_of(record(context, grad(chain({"detach", "sum"})), {tensor({3, 2})})) ==
        "detach sum ones zeros_like");
}

TEST_CASE_FIXTURE(Calls, "a list of tensors has a list of gradients") {
  const Function function = [](Context& c, const Values& in) {
    return Values{aten(c, "sum", {aten(c, "cat", {in[0]})})};
  };
  const Value parts = list({tensor({2}), tensor({3})});
  CHECK(grad(function)(context, {parts})[0].str() == "[float32[2], float32[3]]");
}

TEST_CASE_FIXTURE(Calls, "argnums must name distinct floating inputs") {
  const auto refusal_of = [&](const GradOptions& options) {
    return error_of([&] {
      grad(chain({"sum"}), options)(context, {tensor({2}), tensor({2}, DType::int64), 5});
    });
  };
  CHECK(refusal_of({{1}}) ==
        "invalid_argument: grad needs floating or complex inputs, not int64[2]");
  CHECK(refusal_of({{2}}) == "invalid_argument: argnums names input 2, which is 5 and no tensor");
  CHECK(refusal_of({{3}}) == "invalid_argument: argnums names input 3, of 3 inputs");
  CHECK(refusal_of({{0, 0}}) == "invalid_argument: argnums names input 0 twice");
}

TEST_CASE_FIXTURE(Calls, "a custom backward takes the place of the formulas") {
  const Function function = [](Context& c, const Values& in) {
    return vjp(c, applying(sevenfold()), {in[0]}).pullback(c, {in[1]});
  };
  CHECK(str(record(context, function, {tensor({2}), tensor({2})})) ==
        "inputs t0, t1\n"
        "t2 = aten.mul.Tensor(t0, 2)\n"
        "t3 = aten.mul.Tensor(t1, 7)\n"
        "return t3\n");
  CHECK(operators_of(record(context, vmap(function), {tensor({3, 2}), tensor({3, 2})})) ==
        "mul.Tensor mul.Tensor");
}

TEST_CASE_FIXTURE(Calls, "a custom function stays whole where a backward pass may follow") {
  const Function batched = vmap(applying(sevenfold()));
  CHECK(operators_of(record(context, batched, {tensor({3, 2})})) == "mul.Tensor");
  const Recording recording = record(context, batched, {requiring_grad({3, 2})});
  CHECK(recording.outputs[0].as_tensor().requires_grad());
  CHECK(str(recording) ==
        "inputs t0\n"
        "[t1] = symshape.apply.default('Sevenfold', [t0])\n"
        "  inputs t0\n"
        "  t1 = aten.mul.Tensor(t0, 2)\n"
        "  return t1\n"
        "  inputs t2\n"
        "  t3 = aten.mul.Tensor(t2, 7)\n"
        "  return t3\n"
        "return t1\n");
}

TEST_CASE_FIXTURE(Calls, "each level of grad uses the custom backward") {
  int calls = 0;
  CustomFunction counted = sevenfold();
  counted.backward = [&](Context&, FunctionContext&, const Values& g) {
    ++calls;
    return g;
  };
  const Function squared = [&](Context& c, const Values& in) {
    return chain({"square", "sum"})(c, apply_function(c, counted, in));
  };
  grad(summed(grad(squared)))(context, {tensor({2})});
  CHECK(calls == 2);
}

TEST_CASE_FIXTURE(Calls, "a backward sees what was saved, and which gradients are needed") {
  CustomFunction function = custom_scale();
  function.forward = [](Context& c, FunctionContext&, const Values& in) {
    return Values{aten(c, "mul.Tensor", in), aten(c, "sin", {in[0]}), aten(c, "cos", {in[0]})};
  };
  function.setup_context = [](Context&, FunctionContext& saved, const Values& in,
                              const Values& out) {
    saved.saved_for_backward = {in[1].as_tensor()};
    saved.non_differentiable = {out[2].as_tensor()};
    saved.materialize_grads = false;
    saved.attributes.push_back({"factor", 3});
  };
  const Tensor weight = tensor({2});
  function.backward = [&](Context&, FunctionContext& saved, const Values& g) {
    CHECK(saved.needs_input_grad == std::vector{true, false});
    CHECK((saved.saved_for_backward == Tensors{weight}));
    CHECK(saved.attributes[0].value.str() == "3");
    CHECK(Value(g).str() == "[float32[2], None, None]");
    return Values{g[0], Value()};
  };
  const Function using_first = [&](Context& c, const Values& in) {
    const Values outputs = apply_function(c, function, in);
    CHECK(outputs[1].as_tensor().requires_grad());
    CHECK(!outputs[2].as_tensor().requires_grad());
    return outputs;
  };
  CHECK(grad(summed(using_first))(context, {tensor({2}), weight})[0].str() == "float32[2]");
}

TEST_CASE_FIXTURE(Calls, "writes around a custom function are checked") {
  const GradScope scope(context);
  const Tensor x = scope.wrap(tensor({2}), true);
  const Tensor saved = run("sin", {x});
  const Tensor y = apply_function(context, custom_scale(), {saved, x})[0].as_tensor();
  CHECK(error_kind_of([&] { scope.gradients({y}, {tensor({2})}, {x}); }) == "no error");

  CustomFunction in_place = sevenfold();
  in_place.forward = [](Context& c, FunctionContext&, const Values& in) {
    return Values{aten(c, "zero_", in)};
  };
  in_place.setup_context = [](Context&, FunctionContext& context, const Values& in, const Values&) {
    context.dirty = {in[0].as_tensor()};
  };
  CHECK((apply_function(context, in_place, {saved})[0].as_tensor() == saved));
  CHECK(error_kind_of([&] { scope.gradients({y}, {tensor({2})}, {x}); }) == "invalid_argument");
  CHECK(error_of([&] { apply_function(context, in_place, {x}); }) ==
        "invalid_argument: Sevenfold would write to a leaf that requires grad");
}

TEST_CASE_FIXTURE(Calls, "a custom vmap rule gets whole batches") {
  CustomFunction function = sevenfold();
  function.generate_vmap_rule = false;
  function.vmap = [](Context& c, const BatchInfo& info, const Values& in) {
    CHECK(info.batch_size.is(3));
    CHECK((info.in_dims == BatchDims{0}));
    return BatchedOutputs{{aten(c, "t", in)}, {1}};
  };
  CHECK(vmap(applying(function), {{1}})(context, {tensor({2, 3})})[0].str() == "float32[3, 2]");
}

TEST_CASE_FIXTURE(Calls, "a transform names the member that a custom function lacks") {
  const Values inputs{tensor({3, 2})};
  CustomFunction function = sevenfold();
  CHECK(error_of([&] { jvp(context, applying(function), inputs, inputs); }) ==
        "invalid_argument: Sevenfold needs a jvp for forward-mode derivatives");
  CHECK(error_kind_of([&] { functionalize(applying(function))(context, inputs); }) ==
        "unsupported");
  function.generate_vmap_rule = false;
  CHECK(error_kind_of([&] { vmap(applying(function))(context, inputs); }) == "invalid_argument");
  function.setup_context = nullptr;
  CHECK(error_of([&] { grad(summed(applying(function)))(context, inputs); }) ==
        "invalid_argument: Sevenfold needs a setup_context to run under grad");
  CHECK(apply_function(context, function, inputs)[0].str() == "float32[3, 2]");
}

}  // namespace symshape::test

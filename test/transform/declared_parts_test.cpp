// The parts that a host declares for its operators, as the transforms use them.

#include <doctest/doctest.h>

#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

Tensor like_first(OpContext& op, const Tensor& x) { return op.empty(x.sizes(), x.dtype()); }

Tensor host(Context& c, const std::string& name, const Values& arguments) {
  return c.call("host." + name, arguments).as_tensor();
}

Function host_call(const std::string& name) {
  return [name](Context& c, const Values& in) { return Values{host(c, name, in)}; };
}

// `times(x, y)` is an elementwise product, where `y` broadcasts to `x`.
Tensor times_jvp(JvpContext& c, const Tensor& x, const Tensor& y) {
  const Tensor by_x = c.has_tangent(x) ? host(c, "times", {c.tangent(x), y}) : Tensor();
  const Tensor by_y = c.has_tangent(y) ? host(c, "times", {x, c.tangent(y)}) : Tensor();
  if (by_x.defined() && by_y.defined()) return host(c, "plus", {by_x, by_y});
  return by_x.defined() ? by_x : by_y;
}

void times_transpose(TransposeContext& c, const Tensor& x, const Tensor& y) {
  if (c.is_linear(x)) c.give(x, host(c, "times", {c.cotangent(), y}));
  if (c.is_linear(y)) c.give(y, host(c, "times", {c.cotangent(), x}));
}

void plus_transpose(TransposeContext& c, const Tensor& x, const Tensor& y) {
  c.give(x, c.cotangent());
  c.give(y, c.cotangent());
}

Tensor grow_jvp(JvpContext& c, const Tensor& x) {
  return host(c, "times", {c.tangent(x), c.result()});
}

Tensor wave_jvp(JvpContext& c, const Tensor& x) {
  return host(c, "times", {c.tangent(x), aten::cos(c, x)});
}

void ramp_vjp(VjpContext& c, const Tensor& x) { c.give(x, host(c, "times", {c.cotangent(), x})); }

void pool_vjp(VjpContext& c, const Tensor& x) { c.give(x, host(c, "unpool", {c.cotangent(), x})); }

Tensor circular_jvp(JvpContext& c, const Tensor& x) { return host(c, "circular", {c.tangent(x)}); }

Tensor growing_jvp(JvpContext& c, const Tensor& x) { return aten::unsqueeze(c, c.tangent(x), 0); }

Value times_batch(BatchContext& c, const Tensor& x, const Tensor& y) {
  return c.is_batched(x) && !c.is_batched(y) ? host(c, "times", {c.whole(x), y}) : Value();
}

Tensor unbatched(BatchContext& c, const Tensor& x) { return aten::sum(c, c.whole(x)); }

Tensor evens(OpContext&, const Tensor& x) {
  return x.view({{ceildiv(x.size(0), 2)}, {2 * x.stride(0)}, x.storage_offset()});
}

void evens_inverse(InverseContext& view) {
  view.scatter_with("aten.slice_scatter", {0, 0, Value(), 2});
}

Tensor squared(FormulaContext& c, const Tensor& x) { return host(c, "times", {x, x}); }
Tensor shifted(FormulaContext& c, const Tensor& x, const Tensor& by) { return aten::add(c, x, by); }
Tensor first_row(FormulaContext& c, const Tensor& x) { return aten::select_int(c, x, 0, 0); }
Tensor doubled_in_place(FormulaContext& c, const Tensor& x) { return aten::mul_(c, x, 2); }

struct HostParts : Calls {
  HostParts() {
    Family family(context.registry(), "host");
    family.def("times(Tensor x, Tensor y) -> Tensor", like_first)
        .jvp(times_jvp)
        .transpose(times_transpose)
        .batch(times_batch);
    family.def("plus(Tensor x, Tensor y) -> Tensor", like_first).transpose(plus_transpose);
    family.def("grow(Tensor x) -> Tensor", like_first).jvp(grow_jvp).in_place();
    family.def("wave(Tensor x) -> Tensor", like_first).jvp(wave_jvp);
    family.def("faulty(Tensor x) -> Tensor", like_first).jvp(growing_jvp).batch(unbatched);
    family.def("ramp(Tensor x) -> Tensor", like_first).vjp(ramp_vjp).in_place();
    family.def("pool(Tensor x) -> Tensor", like_first).vjp(pool_vjp);
    family.def("unpool(Tensor g, Tensor like) -> Tensor", like_first).shape_only("like");
    family.def("circular(Tensor x) -> Tensor", like_first).jvp(circular_jvp);
    family.def("evens(Tensor(a) x) -> Tensor(a)", evens).inverse(evens_inverse).copy();
    family.def("squared(Tensor x) -> Tensor", squared);
    family.def("shifted(Tensor x, Tensor by) -> Tensor", shifted)
        .autocast(Autocast::lower_precision);
    family.def("first_row(Tensor(a) x) -> Tensor(a)", first_row);
    family.def("doubled_(Tensor(a!) x) -> Tensor(a!)", doubled_in_place);
  }

  std::string calls_of(const Function& function, const Values& inputs) {
    return operators_of(record(context, function, inputs));
  }
  /// The gradients of all `inputs`, given the last as the gradient of the result.
  static Function pulled_back(const Function& function) {
    return [function](Context& c, const Values& in) {
      GradOptions options{.argnums = {}};
      for (std::size_t n = 0; n + 1 < in.size(); ++n) options.argnums.push_back(n);
      return vjp(c, function, {in.begin(), in.end() - 1}, options).pullback(c, {in.back()});
    };
  }
  static Function pushed_forward(const Function& function) {
    return [function](Context& c, const Values& in) {
      return jvp(c, function, {in.begin(), in.end() - 1}, {in.back()}).tangents;
    };
  }

  const SymInt n = symbol("n", 6);
  const Tensor x = tensor({n, 4});
  const Tensor seed = tensor({n, 4});
};

}  // namespace

TEST_CASE_FIXTURE(HostParts,
                  "vmap uses a declared batch rule, and the general one where that declines") {
  const Tensor row = tensor({4});
  CHECK(calls_of(vmap(host_call("times"), {.in_dims = {0, std::nullopt}}), {x, row}) == "times");
  CHECK(calls_of(vmap(host_call("times"), {.in_dims = {0, 0}}), {x, x}) == "vmap_call");
  CHECK(error_of([&] { vmap(host_call("faulty"))(context, {x}); }) ==
        "invalid_argument: vmap: the batch rule of host.faulty.default returned float32[], whose "
        "sizes should be [n, 4]");
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(HostParts, "functionalize carries a write back through a declared inverse") {
  const Function write = [](Context& c, const Values& in) {
    aten::relu_(c, host(c, "evens", in));
    return in;
  };
  CHECK(str(record(context, functionalize(write), {tensor({n})})) ==
        "inputs t0\n"
        "t1 = host.evens.default(t0)\n"
        "t2 = aten.relu.default(t1)\n"
        "t3 = aten.slice_scatter.default(t0, t2, 0, 0, None, 2)\n"
        "t0 = aten.copy_.default(t0, t3, False)\n"
        "return t3\n");
  CHECK(calls_of(functionalize(write, Removal::mutations_and_views), {tensor({n})}) ==
        "evens_copy relu slice_scatter copy_");
}

TEST_CASE_FIXTURE(HostParts, "jvp runs a declared formula, and a linear operator is its own") {
  CHECK(str(record(context, pushed_forward(host_call("wave")), {x, seed})) ==
        "inputs t0, t1\n"
        "t2 = host.wave.default(t0)\n"
        "t3 = aten.cos.default(t0)\n"
        "t4 = host.times.default(t1, t3)\n"
        "return t4\n");
  CHECK(calls_of(pushed_forward(host_call("plus")), {x, tensor({n, 4}), seed}) ==
        "plus zeros plus");
  CHECK(error_of([&] {
          pushed_forward(host_call("faulty"))(context, {x, seed});
        }) ==
        "invalid_argument: the jvp of host.faulty.default returned float32[1, n, 4] as the tangent "
        "of float32[n, 4]");
}

TEST_CASE_FIXTURE(HostParts,
                  "a gradient is the transpose of the jvp, summed to its operand's sizes") {
  CHECK(str(record(context, pulled_back(host_call("times")), {x, tensor({4}), seed})) ==
        "inputs t0, t1, t2\n"
        "t3 = host.times.default(t0, t1)\n"
        "t4 = host.times.default(t2, t0)\n"
        "t5 = aten.sum.dim_IntList(t4, [0], False)\n"
        "t6 = host.times.default(t2, t1)\n"
        "return t6, t5\n");
  CHECK(calls_of(pulled_back(host_call("plus")), {x, tensor({n, 4}), seed}) == "plus");
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(HostParts, "a tangent is the transpose of the vjp") {
  CHECK(str(record(context, pushed_forward(host_call("ramp")), {x, seed})) ==
        "inputs t0, t1\n"
        "t2 = host.ramp.default(t0)\n"
        "t3 = host.times.default(t1, t0)\n"
        "return t3\n");
}

TEST_CASE_FIXTURE(HostParts, "a jvp that only calls its own operator cannot be transposed") {
  CHECK(error_of([&] {
          pulled_back(host_call("circular"))(context, {x, seed});
        }) ==
        "unsupported: a formula calls host.circular.default on a derivative, and that has no "
        "transpose");
  CHECK(context.stack().empty());
}

TEST_CASE_FIXTURE(HostParts, "an operator without a derivative is an error where one is needed") {
  const std::string refusal = "unsupported: host.unpool.default has no derivative";
  const Function unpool = [](Context& c, const Values& in) {
    return Values{host(c, "unpool", {in[0], in[0]})};
  };
  CHECK(error_of([&] { pulled_back(unpool)(context, {x, seed}); }) == refusal);
  CHECK(error_of([&] { pushed_forward(unpool)(context, {x, seed}); }) == refusal);
  const Function aside = [&](Context& c, const Values& in) {
    unpool(c, in);
    return in;
  };
  CHECK(calls_of(pulled_back(aside), {x, seed}) == "unpool");
}

TEST_CASE_FIXTURE(HostParts, "one tensor as two inputs has a gradient for each") {
  CHECK(calls_of(pulled_back(host_call("times")), {x, x, seed}) == "times alias times times");
}

TEST_CASE_FIXTURE(HostParts, "a backward pass needs just what the formula reads") {
  const auto writing = [](const std::string& name, bool to_result) {
    return pulled_back([=](Context& c, const Values& in) {
      const Tensor operand = host(c, "plus", {in[0], in[0]});
      const Tensor result = host(c, name, {operand});
      const Tensor kept = host(c, "plus", {result, result});
      aten::zero_(c, to_result ? result : operand);
      return Values{kept};
    });
  };
  CHECK(writing("grow", false)(context, {x, seed})[0].str() == "float32[n, 4]");
  CHECK(error_of([&] {
          writing("grow", true)(context, {x, seed});
        }) ==
        "invalid_argument: a tensor that the gradient of host.grow.default needs has been modified "
        "by an in-place operation: it is at version 1, and was saved at version 0");
  CHECK(context.stack().empty());
  // Only its sizes are needed.
  CHECK(writing("pool", false)(context, {x, seed})[0].str() == "float32[n, 4]");
}

TEST_CASE_FIXTURE(HostParts, "an in-place form copies its operand only if the formula reads it") {
  const auto in_place = [](const std::string& name) -> Function {
    return [name](Context& c, const Values& in) {
      return Values{host(c, name, {host(c, "plus", {in[0], in[0]})})};
    };
  };
  CHECK(calls_of(pulled_back(in_place("grow_")), {x, seed}) == "plus grow_ times add.Tensor");
  CHECK(calls_of(pulled_back(in_place("ramp_")), {x, seed}) == "plus clone ramp_ times add.Tensor");
  CHECK(calls_of(pushed_forward(in_place("ramp_")), {x, seed}) == "plus plus clone ramp_ times");
}

TEST_CASE_FIXTURE(HostParts, "formulas nest with the other transforms") {
  const Function first = pulled_back(host_call("grow"));
  CHECK(calls_of(vmap(first), {x, seed}) == "vmap_call vmap_call");
  CHECK(calls_of(pulled_back(vmap(host_call("grow"))), {x, seed}) == "vmap_call vmap_call");
  CHECK(hessian(summed(host_call("grow")))(context, {tensor({n})})[0].str() == "float32[n, n]");
  // The second derivative differentiates the `times` of the first.
  CHECK(calls_of(pulled_back(first), {x, seed, tensor({n, 4})}) == "grow times times times times");
}

TEST_CASE_FIXTURE(HostParts, "a decomposition stands in for each part that is left out") {
  CHECK(calls_of(host_call("squared"), {x}) == "squared");
  CHECK(calls_of(pulled_back(host_call("squared")), {x, seed}) == "times times times add.Tensor");
  CHECK(calls_of(vmap(host_call("first_row")), {x}) == "select.int");
  const Function write = [](Context& c, const Values& in) {
    host(c, "doubled_", {host(c, "first_row", in)});
    return Values();
  };
  CHECK(calls_of(functionalize(write), {x}) == "select.int mul.Tensor select_scatter copy_");
}

TEST_CASE_FIXTURE(HostParts, "a decomposition keeps a number and the operator's autocast") {
  const Function shift = [](Context& c, const Values& in) {
    return Values{host(c, "shifted", {in[0], 0.5})};
  };
  CHECK(str(record(context, vmap(shift), {x})) ==
        "inputs t0\nt1 = aten.add.Tensor(t0, 0.5)\nreturn t1\n");
  const Context::ModeScope autocast(context, {.autocast = DType::bfloat16});
  CHECK(shift(context, {x})[0].str() == "bfloat16[n, 4]");
  CHECK(vmap(shift)(context, {x})[0].str() == "bfloat16[n, 4]");
}

TEST_CASE_FIXTURE(HostParts, "a view of the last two dimensions leaves the batch in front") {
  const Function turn = [](Context& c, const Values& in) { return Values{aten::mT(c, in[0])}; };
  CHECK(calls_of(vmap(turn), {tensor({n, 2, 3})}) == "permute");
  CHECK(vmap(turn)(context, {tensor({n})})[0].str() == "float32[n]");
}

}  // namespace symshape::test

#include <doctest/doctest.h>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

Function calling(std::string name, Values rest = {}) {
  return [name = std::move(name), rest = std::move(rest)](Context& context, Values inputs) {
    inputs.insert(inputs.end(), rest.begin(), rest.end());
    return flatten(context.call("aten." + name, inputs));
  };
}

}  // namespace

TEST_CASE_FIXTURE(Calls, "rules by class leave plain operators") {
  const Values inputs{tensor({symbol("b", 3), 4, 5})};
  const Function function = chain({"t", "sin", "flatten.using_ints", "sum"});
  CHECK(operators_of(record(context, vmap(function), inputs)) ==
        "transpose.int sin flatten.using_ints sum.dim_IntList");
}

TEST_CASE_FIXTURE(Calls, "the general rule is one call, however deep the vmaps nest") {
  Family(context.registry(), "host")
      .def(
          "product(Tensor a, Tensor b) -> Tensor",
          +[](OpContext& op, const Tensor& a, const Tensor& b) {
            return op.empty({a.size(0), b.size(1)}, a.dtype());
          });
  const Function product = [](Context& c, const Values& in) {
    return Values{c.call("host.product", in)};
  };
  const Function nested = vmap(vmap(product, {{0, std::nullopt}}), {{std::nullopt, 0}});
  const Recording recording =
      record(context, nested, {tensor({symbol("b", 3), 4, 5}), tensor({7, 5, 6})});
  CHECK(str(recording) ==
        "inputs t0, t1\n"
        "t2 = symshape.vmap_call.default(t0, t1, op='host.product.default', batches=[[7, 'error', "
        "[False, True]], [b, 'error', [True, False]]])\n"
        "return t2\n");
  CHECK(layout_of(recording.outputs[0].as_tensor()) == "[7, b, 4, 6] by [24 * b, 24, 6, 1]");
}

TEST_CASE_FIXTURE(Calls, "a batched view has its true strides") {
  const Tensor batch = strided({3, 1, 4}, {20, 9, 2}, 5);
  const Tensor view = vmap(calling("squeeze"))(context, {batch})[0].as_tensor();
  CHECK(layout_of(view) == "[3, 4] by [20, 2] at 5");
  CHECK(view.shares_storage(batch));
}

TEST_CASE_FIXTURE(Calls, "a batched write counts once") {
  const Tensor batch = tensor({3, 4, 4});
  vmap(calling("addmm_"))(context, {batch, tensor({3, 4, 2}), tensor({3, 2, 4})});
  CHECK(batch.version() == 1);
}

TEST_CASE_FIXTURE(Calls, "an unbacked batch size needs no guard and no assertion") {
  const SymInt count = env.unbacked("u", {.min = 0});
  const Function function = [](Context& c, const Values& in) {
    const Tensor scores = aten(c, "mm", {aten(c, "relu", {in[0]}), in[1]});
    const Tensor flat = aten(c, "view", {aten(c, "softmax.int", {scores, 1}), list({-1})});
    return Values{aten(c, "mul.Tensor", {aten(c, "t", {scores}), aten(c, "sum", {flat})})};
  };
  const Values inputs{tensor({4, count, 5}), tensor({5, 6})};
  const VmapOptions options{{1, std::nullopt}};
  CHECK(vmap(function, options)(context, inputs)[0].str() == "float32[u, 6, 4]");
  CHECK(vmap(grad(summed(function), {{1}}), options)(context, inputs)[0].str() ==
        "float32[u, 5, 6]");
  CHECK(guards() == Lines{});
  CHECK(asserts() == Lines{});
}

TEST_CASE_FIXTURE(Calls, "batch sizes must be equal") {
  vmap(calling("add.Tensor"))(context, {tensor({symbol("a", 3)}), tensor({symbol("b", 3)})});
  CHECK(guards().size() == 1);
  CHECK(error_of([&] {
          vmap(calling("add.Tensor"))(context, {tensor({3}), tensor({4})});
        }) == "invalid_argument: vmap: dimension 0 of float32[4] must have the batch size 3");
}

TEST_CASE_FIXTURE(Calls, "an example without dimensions promotes as one") {
  const Values inputs{tensor({3}, DType::float64), tensor({3, 2}, DType::float32)};
  CHECK(vmap(calling("add.Tensor"))(context, inputs)[0].str() == "float32[3, 2]");
}

TEST_CASE_FIXTURE(Calls, "the batch dimension does not make up for one that an example lacks") {
  CHECK(error_kind_of([&] {
          vmap(calling("tril"))(context, {tensor({3, 3})});
        }) == "invalid_argument");
  CHECK(error_kind_of([&] {
          vmap(calling("cumsum", {-2}))(context, {tensor({3, 3})});
        }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "randomness decides whether a draw is batched") {
  const auto draw = [&](Randomness randomness) {
    const VmapScope scope(context, 3, randomness);
    return layout_of(scope.unwrap(run("rand", {list({2})}), 0));
  };
  CHECK(draw(Randomness::different) == "[3, 2] by [2, 1]");
  CHECK(draw(Randomness::same) == "[3, 2] by [0, 1]");
  CHECK(error_kind_of([&] { draw(Randomness::error); }) == "invalid_argument");

  const VmapScope scope(context, 3, Randomness::different);
  CHECK(error_kind_of([&] { run("normal_", {tensor({2})}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "dropout outside training draws nothing") {
  CHECK(vmap(calling("dropout", {0.5, false}))(context, {tensor({3, 2})})[0].str() ==
        "float32[3, 2]");
}

TEST_CASE_FIXTURE(Calls, "a size may depend on shared data, but not on batched data") {
  const VmapScope scope(context, 3);
  const Tensor example = scope.wrap(tensor({3, 4}), 0);
  const Tensor shared_mask = tensor({4}, DType::boolean);
  CHECK(scope.unwrap(run("masked_select", {example, shared_mask}), 0).str() == "float32[3, u0]");
  CHECK(error_kind_of([&] { run("nonzero", {example}); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls,
                  "a call whose sizes depend on data is checked before its batch rule runs") {
  const VmapScope scope(context, 3);
  const Tensor log_probs = scope.wrap(tensor({3, 5, 2, 4}), 0);
  const Tensor lengths = tensor({2}, DType::int64);
  const auto loss = [&](const Dims& targets) {
    context.call("aten._ctc_loss.Tensor",
                 {log_probs, tensor(targets, DType::int64), lengths, lengths});
  };
  CHECK(error_kind_of([&] { loss({}); }) == "invalid_argument");
  loss({2, 3});
  CHECK(env.symbols().size() == 1);
}

TEST_CASE_FIXTURE(Calls, "shared running statistics cannot follow a batch") {
  const VmapScope scope(context, 3);
  const Tensor example = scope.wrap(tensor({3, 5, 4}), 0);
  const auto normalise = [&](bool training) {
    run("batch_norm",
        {example, Value(), Value(), tensor({4}), tensor({4}), training, 0.1, 1e-5, false});
  };
  CHECK(error_kind_of([&] { normalise(false); }) == "no error");
  CHECK(error_kind_of([&] { normalise(true); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Calls, "an in-place view changes an example that vmap made") {
  const Values inputs{tensor({3, 4, 5})};
  CHECK(vmap(chain({"sin", "t_"}))(context, inputs)[0].str() == "float32[3, 5, 4]");
  CHECK(error_kind_of([&] { vmap(chain({"t_"}))(context, inputs); }) == "unsupported");
}

TEST_CASE_FIXTURE(Calls, "an output without an out_dim must be shared") {
  const Function function = [](Context&, const Values& in) { return Values{in[0], in[1], 7}; };
  const Values inputs{tensor({3}), tensor({2})};
  const std::nullopt_t none = std::nullopt;
  CHECK(Value(vmap(function, {{0, none}, {0, none, none}})(context, inputs)).str() ==
        "[float32[3], float32[2], 7]");
  CHECK(error_of([&] {
          vmap(function, {{0, none}, {none}})(context, inputs);
        }) == "invalid_argument: vmap: output 0 is batched, so it needs an out_dim");
  CHECK(error_kind_of([&] { vmap(function, {{0, none}})(context, inputs); }) == "invalid_argument");
}

}  // namespace symshape::test

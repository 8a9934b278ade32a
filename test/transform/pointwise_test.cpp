#include <doctest/doctest.h>

#include <symshape/aten.hpp>
#include <symshape/transforms.hpp>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

/// The first result of `aten.NAME` on the inputs and then `rest`.
Function formula_of(std::string name, Values rest = {}) {
  return [name = std::move(name), rest = std::move(rest)](Context& context, Values inputs) {
    inputs.insert(inputs.end(), rest.begin(), rest.end());
    return Values{flatten(context.call("aten." + name, inputs))[0]};
  };
}

TEST_CASE_FIXTURE(Calls, "an activation's gradient is its backward operator") {
  const Values inputs{tensor({symbol("n", 4, 0), 3})};
  CHECK(operators_of(record(context, grad(summed(formula_of("gelu"))), inputs))
            .ends_with("expand gelu_backward"));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a formula makes no call for a gradient that is not wanted") {
  const Values inputs{tensor({4, 3}), tensor({3})};
  CHECK(operators_of(record(context, grad(summed(formula_of("pow.Tensor_Tensor"))), inputs))
            .find("log") == std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "the gradient of cross-entropy is two backward operators") {
  const SymInt samples = symbol("n", 4);
  const Values inputs{tensor({samples, 10}), tensor({samples}, DType::int64)};
  CHECK(operators_of(record(context, grad(formula_of("cross_entropy_loss")), inputs))
            .ends_with("nll_loss_backward _log_softmax_backward_data"));
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a reduction over all dimensions spares the batch") {
  const Values inputs{tensor({symbol("b", 3, 0), 4, 5})};
  const Recording recording = record(context, vmap(formula_of("var")), inputs);
  CHECK(operators_of(recording) == "var.dim");
  CHECK(recording.outputs[0].str() == "float32[b]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "examples share a dropout's mask only if randomness says so") {
  const Values inputs{tensor({symbol("b", 3), 4})};
  const auto mask_with = [&](Randomness randomness) {
    const Function dropped = vmap(formula_of("dropout", {0.5, true}), {.randomness = randomness});
    return operators_of(record(context, dropped, inputs));
  };
  CHECK(mask_with(Randomness::same) == "empty.memory_format bernoulli.p mul.Tensor mul.Tensor");
  CHECK(mask_with(Randomness::different) ==
        "empty.memory_format expand bernoulli.p mul.Tensor mul.Tensor");
}

}  // namespace
}  // namespace symshape::test

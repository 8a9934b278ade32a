#include <doctest/doctest.h>

#include <symshape/aten.hpp>
#include <symshape/transforms.hpp>

#include "support/transforms.hpp"

namespace symshape::test {
namespace {

Function first_result_of(std::string name, Values rest = {}) {
  return [name = std::move(name), rest = std::move(rest)](Context& context, Values inputs) {
    inputs.insert(inputs.end(), rest.begin(), rest.end());
    return Values{flatten(context.call(name, inputs))[0]};
  };
}

TEST_CASE_FIXTURE(Calls, "the gradients of linear flatten nothing, and so need no guard") {
  const Tensor tokens = tensor({env.unbacked("kept", {.min = 0}), symbol("t", 5), 8});
  const Function gradients = grad(summed(first_result_of("aten.linear")), {{0, 1}});
  const Recording recording = record(context, gradients, {tokens, tensor({4, 8})});
  CHECK(operators_of(recording).ends_with("matmul tensordot"));
  CHECK(guards().empty());
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "a batch of products is one product, whatever its size") {
  const SymInt kept = env.unbacked("kept", {.min = 0});
  const Function product = first_result_of("aten.mm");
  CHECK(operators_of(
            record(context, vmap(product), {tensor({kept, 2, 3}), tensor({kept, 3, 4})})) == "bmm");
  CHECK(asserts().empty());
}

TEST_CASE_FIXTURE(Calls, "the derivative of a factorisation does not ask which side is longer") {
  const Tensor matrix = tensor({symbol("m", 5), symbol("n", 3)});
  for (const char* name : {"aten.linalg_qr", "aten._linalg_svd", "aten.linalg_lu_factor"}) {
    CAPTURE(name);
    CHECK(grad(summed(first_result_of(name)))(context, {matrix})[0].str() == "float32[m, n]");
    CHECK(guards().empty());
  }
}

TEST_CASE_FIXTURE(Calls,
                  "the gradient of cuDNN's layers is its kernel, for sequences of any length") {
  const Function layer = [](Context& c, const Values& x) {
    const Tensors weights{x[1].as_tensor(), x[2].as_tensor()};
    return Values{aten::_cudnn_rnn(c, x[0], weights, 2, {}, x[3], {}, 3, 4, 0, 1, false, 0.0, true,
                                   false, Dims(), {})[0]};
  };
  const Values inputs{tensor({symbol("t", 5), 2, 3}), tensor({12, 3}), tensor({12, 4}),
                      tensor({1, 2, 4})};
  const Recording recording = record(context, grad(summed(layer), {{0, 2}}), inputs);
  CHECK(operators_of(recording).ends_with("_cudnn_rnn_backward"));
  CHECK(recording.outputs[1].str() == "float32[12, 4]");
  CHECK(guards().empty());
}

}  // namespace
}  // namespace symshape::test

#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "arange counts its steps symbolically") {
  const SymInt n = symbol("n", 10);
  CHECK(run("arange", {n}).str() == "int64[n]");
  CHECK(run("arange.start_step", {n, 0, -2}).size(0).identical(floordiv(n + 1, 2)));
  CHECK(guards().empty());
  CHECK(run("arange.start", {5, n}).str() == "int64[n - 5]");
  CHECK(guards() == Lines{"n >= 5"});
  CHECK(run("arange.start_step", {0, 1, 0.3}).str() == "float32[4]");
  CHECK(refusal("arange.start_step", {0, 4, 0}).find("step must not be 0") != std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "the indices of the two triangles cover the matrix") {
  for (int offset = -5; offset <= 5; ++offset) {
    int lower = 0;
    for (int cell = 0; cell < 12; ++cell) lower += cell % 4 - cell / 4 <= offset ? 1 : 0;
    CHECK(run("tril_indices", {3, 4, offset}).size(1).is(lower));
    CHECK(run("triu_indices", {3, 4, offset + 1}).size(1).is(12 - lower));
  }
}

TEST_CASE_FIXTURE(Calls, "full takes its dtype from the value, and new_full from the tensor") {
  CHECK(run("full", {list({2}), true}).dtype() == DType::boolean);
  CHECK(run("full", {list({2}), 7}).dtype() == DType::int64);
  CHECK(run("new_full", {tensor({}, DType::float64), list({2}), 7}).dtype() == DType::float64);
}

TEST_CASE_FIXTURE(Calls, "a like factory keeps the order of the strides and closes their gaps") {
  CHECK(layout_of(run("zeros_like", {strided({2, 3}, {2, 8}, 5)})) == "[2, 3] by [1, 2]");
  CHECK(layout_of(run("bernoulli", {strided({2, 3}, {1, 2})})) == "[2, 3] by [3, 1]");
}

TEST_CASE_FIXTURE(Calls, "a size from data is asserted not to be negative") {
  const SymInt count = call("item", {tensor({}, DType::int64)}).as_int();
  CHECK(run("zeros", {list({count})}).size(0).identical(count));
  CHECK(asserts() == Lines{"u0 >= 0"});
}

TEST_CASE_FIXTURE(Calls, "a sparse factory is not modelled") {
  CHECK(refusal("zeros", {list({2})}, {{"layout", TensorKind::sparse_coo}})
            .starts_with("unsupported"));
}

TEST_CASE_FIXTURE(Calls, "sampling without replacement needs enough categories") {
  const Tensor weights = tensor({3, symbol("n", 10)});
  CHECK(run("multinomial", {weights, 4, true}).str() == "int64[3, 4]");
  CHECK(guards().empty());
  run("multinomial", {weights, 4});
  CHECK(guards() == Lines{"n >= 4"});
}

}  // namespace
}  // namespace symshape::test

#include <doctest/doctest.h>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

TEST_CASE_FIXTURE(Calls, "cat adds sizes, promotes, and skips tensors of sizes [0]") {
  const Tensor past = tensor({2, symbol("past", 5)}, DType::float16);
  CHECK(run("cat", {list({tensor({0}), past, past}), 1}).str() == "float32[2, 2 * past]");
  CHECK(guards().empty());
  CHECK(refusal("cat", {list({tensor({2, 3}), tensor({4, 5})})}).find("dimension 0 alone") !=
        std::string::npos);
}

TEST_CASE_FIXTURE(Calls, "cat is channels-last only if every input is") {
  const Tensor image = channels_last({2, 3, 4, 5});
  CHECK(layout_of(run("cat", {list({image, image}), 1})) == "[2, 6, 4, 5] by [120, 1, 30, 6]");
  CHECK(layout_of(run("cat", {list({image, tensor({2, 3, 4, 5})}), 1})) ==
        "[2, 6, 4, 5] by [120, 20, 5, 1]");
}

TEST_CASE_FIXTURE(Calls, "a roll by a whole turn loses the memory format") {
  const Tensor image = channels_last({2, 3, 4, 5});
  CHECK(run("roll", {image, list({1}), list({2})}).stride(1).is(1));
  CHECK(run("roll", {image, list({4}), list({2})}).stride(1).is(20));
}

TEST_CASE_FIXTURE(Calls, "padding to a multiple adds no guard on whether anything is added") {
  const SymInt n = symbol("n", 20);
  const Tensor padded = run("pad", {tensor({2, 3, n, 8}), list({0, 0, 0, -n % 7})});
  CHECK(env.known(padded.size(2) % 7 == 0) == Truth::yes);
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "reflection needs more elements than it adds") {
  CHECK(run("reflection_pad1d", {tensor({3, symbol("n", 8)}), list({3, 1})}).str() ==
        "float32[3, n + 4]");
  CHECK(guards() == Lines{"n >= 4"});
}

TEST_CASE_FIXTURE(Calls, "a scatter into a view keeps the gaps and the offset of its input") {
  const Tensor self = strided({2, 3}, {8, 2}, 1);
  const Tensor result = run("select_scatter", {self, tensor({3}), 0, 1});
  CHECK(layout_of(result) == "[2, 3] by [8, 2] at 1");
  CHECK_FALSE(result.shares_storage(self));
}

TEST_CASE_FIXTURE(Calls, "col2im undoes the sizes of im2col") {
  const Tensor columns = run("im2col", {tensor({2, 3, 5, 6}), 2, 1, 0, 1});
  CHECK(columns.str() == "float32[2, 12, 20]");
  CHECK(run("col2im", {columns, list({5, 6}), 2, 1, 0, 1}).str() == "float32[2, 3, 5, 6]");
}

TEST_CASE_FIXTURE(Calls, "pixel_unshuffle leaves the sizes of an empty tensor, as eager does") {
  CHECK(run("pixel_unshuffle", {tensor({1, 3, 4, 4}), 2}).str() == "float32[1, 12, 2, 2]");
  CHECK(run("pixel_unshuffle", {tensor({0, 3, 4, 4}), 2}).str() == "float32[0, 3, 4, 4]");
}

TEST_CASE_FIXTURE(Calls, "a quarter turn swaps sizes and strides, and blocks add up") {
  const SymInt n = symbol("n", 5);
  CHECK(layout_of(run("rot90", {tensor({n, 3})})) == "[3, n] by [1, 3]");
  CHECK(layout_of(run("rot90", {tensor({n, 3}), -2})) == "[n, 3] by [3, 1]");
  CHECK(run("block_diag", {list({tensor({n, 3}), tensor({2}, DType::float64)})}).str() ==
        "float64[n + 1, 5]");
  CHECK(run("fft_fftshift", {tensor({n, 3})}).str() == "float32[n, 3]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "the number of combinations is a polynomial") {
  CHECK(env.hint(run("combinations", {tensor({symbol("n", 5)}), 2}).size(0)) == 10);
  CHECK(guards().empty());
  CHECK(run("combinations", {tensor({4}), 4, true}).str() == "float32[35, 4]");
  CHECK(run("combinations", {tensor({2}), 4}).str() == "float32[0, 4]");
}

TEST_CASE_FIXTURE(Calls, "sequences are padded to the longest, whichever that is") {
  const Tensors sequences{tensor({symbol("a", 5), 3}), tensor({symbol("b", 7), 3})};
  CHECK(run("pad_sequence", {sequences, true}).str() == "float32[2, max(a, b), 3]");
  CHECK(guards().empty());
}

TEST_CASE_FIXTURE(Calls, "a list of outs is resized only if all of them will do") {
  const Tensor first = tensor({0});
  const Tensors wrong{first, tensor({0}, DType::int64)};
  CHECK(refusal("unbind_copy.int_out", {tensor({2, 3})}, {{"out", wrong}}).starts_with("invalid"));
  CHECK(first.str() == "float32[0]");
  call("unbind_copy.int_out", {tensor({2, 3})}, {{"out", Tensors{first, tensor({3})}}});
  CHECK(first.str() == "float32[3]");
}

}  // namespace
}  // namespace symshape::test

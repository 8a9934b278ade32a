#include "ops/repeated_calls.hpp"

#include <doctest/doctest.h>

#include <random>
#include <symshape/contents.hpp>
#include <symshape/counters.hpp>
#include <symshape/registry.hpp>

#include "support/ops.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

struct Repeating : Calls {
  Tensor once(std::string_view name, const Values& positional, bool remembers = true) {
    const Operator& op = context.registry().at("aten." + std::string(name));
    const Values bound = op.bind(positional, {});
    return (remembers ? repeated.call(op, bound) : context.call(op, bound)).as_tensor();
  }
  Tensor twice(std::string_view name, const Values& positional) {
    once(name, positional);
    return once(name, positional);
  }

  detail::RepeatedCalls repeated{context};
};

/// What the calls of one seed give, with their aliases, and then the guards.
Lines random_calls_told(unsigned seed, bool remembers) {
  Repeating calls;
  std::mt19937 random(seed);
  const SymInt n = calls.symbol("n", 4, 1);
  Tensors made{tensor({n, 4, 4}), tensor({n, 4, 4}), strided({n, 4, 4}, {1, n, 4 * n}),
               tensor({4, n, 4}, DType::int64)};
  made[1].set(TensorFlag::requires_grad);
  Lines told;
  for (int step = 0; step < 150; ++step) {
    const auto pick = [&] { return made[random() % std::min<std::size_t>(made.size(), 7)]; };
    const Tensor x = pick();
    const std::pair<std::string_view, Values> choices[] = {
        {"add.Tensor", {x, pick()}},
        {"transpose.int", {x, 0, random() % 3}},
        {"reshape.default", {x, list({-1, 4, 4})}},
        {"contiguous.default", {x}},
        {"mul.Tensor", {x, 0.5}},
        {"detach.default", {x}}};
    const auto& [name, arguments] = choices[random() % std::size(choices)];
    try {
      const Tensor y = calls.once(name, arguments, remembers);
      std::string line = y.str() + layout_of(y) + y.storage().bytes().str();
      for (const bool fact : {y.requires_grad(), y.has(TensorFlag::leaf), y.base().defined()})
        line += fact ? "+" : "-";
      for (const Tensor& earlier : made) line += y.storage() == earlier.storage() ? "s" : ".";
      told.push_back(line);
      made.push_back(y);
    } catch (const Error& error) {
      told.emplace_back(error.what());
    }
  }
  for (const Guard& guard : calls.env.guards())
    told.push_back(guard.text + (guard.layout_only ? " for layouts" : ""));
  return told;
}

}  // namespace

TEST_CASE_FIXTURE(Repeating, "a repeated call asks nothing, and gives a tensor of its own") {
  const SymInt n = symbol("n", 6);
  const Tensor earlier = twice("constant_pad_nd.default", {tensor({n, 4}), list({0, 0, 1, 1})});
  const auto asked = env.counters().questions;
  const Tensor padded = once("constant_pad_nd.default", {tensor({n, 4}), list({0, 0, 1, 1})});
  CHECK(env.counters().questions == asked);
  CHECK(layout_of(padded) == "[n + 2, 4] by [4, 1]");
  CHECK_FALSE(padded.shares_storage(earlier));
}

TEST_CASE_FIXTURE(Repeating,
                  "a repeated view is one of its own operand, whatever became of the last") {
  call("t_.default", {twice("view.default", {tensor({6}), list({2, 3})})});
  const Tensor x = tensor({6});
  const Tensor view = once("view.default", {x, list({2, 3})});
  CHECK(layout_of(view) == "[2, 3] by [3, 1]");
  CHECK(view.base() == x);
}

TEST_CASE_FIXTURE(Repeating, "a call is not repeated where more than layouts decides it") {
  SUBCASE("the size of the storage") {
    twice("as_strided.default", {tensor({8}).view({{2}, {1}}), list({8}), list({1})});
    CHECK_THROWS_AS(
        once("as_strided.default", {tensor({2}).view({{2}, {1}}), list({8}), list({1})}), Error);
  }
  SUBCASE("contents") {
    twice("neg.default", {tensor({1}, DType::int64)});
    const Tensor known = tensor({1}, DType::int64);
    set_contents(known, {5});
    CHECK(str(integer_contents(once("neg.default", {known})).value()) == "[-5]");
  }
  SUBCASE("data") {
    const Tensor earlier = twice("nonzero.default", {tensor({8})});
    CHECK_FALSE(once("nonzero.default", {tensor({8})}).size(0).identical(earlier.size(0)));
  }
  SUBCASE("modes") {
    twice("mm.default", {tensor({2, 2}), tensor({2, 2})});
    const Context::ModeScope scope(context, {.autocast = DType::bfloat16});
    CHECK(once("mm.default", {tensor({2, 2}), tensor({2, 2})}).dtype() == DType::bfloat16);
  }
}

TEST_CASE("random calls give the same with and without repeating") {
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    CHECK(random_calls_told(seed, true) == random_calls_told(seed, false));
  }
}

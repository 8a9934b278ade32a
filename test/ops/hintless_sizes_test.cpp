#include <doctest/doctest.h>

#include <functional>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

struct Hintless : Calls {
  SymInt input(std::string_view name, std::int64_t min) { return env.input(name, {.min = min}); }
};

using TwoSizes = std::function<Tensor(Calls&, SymInt, SymInt)>;

/// Compares the answer for hintless `a` and `b` with the answers for each pair of small numbers.
void check_against_constants(const TwoSizes& program) {
  Hintless open;
  const SymInt a = open.input("a", 0);
  const SymInt b = open.input("b", 0);
  const Tensor result = program(open, a, b);
  CHECK(open.asserts().empty());
  for (std::int64_t point = 0; point < 16; ++point) {
    CAPTURE(point);
    const ShapeEnv::Transaction undone(open.env);
    const SymBool here = a == point / 4 && b == point % 4;
    Calls fixed;
    Tensor expected;
    const bool runs = error_of([&] {
                        expected = program(fixed, point / 4, point % 4);
                      }).rfind("invalid_argument", 0) != 0;
    REQUIRE(open.env.try_check(here) == runs);
    if (!runs) continue;
    CHECK(open.env.known(equal(result.sizes(), expected.sizes())) == Truth::yes);
    if (is_empty(expected.sizes()).is(true)) continue;
    CHECK(open.env.known(result.storage_offset() == expected.storage_offset()) == Truth::yes);
    for (std::int64_t dim = 0; dim < result.rank(); ++dim) {
      if (expected.size(dim).is(1)) continue;
      CHECK(open.env.known(result.stride(dim) == expected.stride(dim)) == Truth::yes);
    }
  }
}

TEST_CASE_FIXTURE(Hintless, "two sizes without hints broadcast with a 1 on either side") {
  const Tensor x = tensor({input("a", 1), 8});
  const Tensor y = tensor({input("b", 1), 8});
  const Tensor sum = run("add.Tensor", {x, y});
  CHECK(layout_of(sum) == "[max(a, b), 8] by [8, 1]");
  CHECK(layout_of(run("mul.Tensor", {y, sum})) == "[max(a, b), 8] by [8, 1]");
  CHECK(guards().size() == 1);
  CHECK(env.known(env.parse_bool("a == b or a == 1 or b == 1")) == Truth::yes);
  CHECK(env.known(env.parse_bool("a == b")) == Truth::unknown);
}

TEST_CASE_FIXTURE(Hintless, "a size without a hint broadcasts to a constant or a hinted one") {
  const Tensor x = tensor({input("a", 1), input("b", 1)});
  CHECK(run("add.Tensor", {x, tensor({4, symbol("n", 5)})}).str() == "float32[4, n]");
  CHECK(env.known(env.parse_bool("(a == 1 or a == 4) and (b == 1 or b == n)")) == Truth::yes);
  CHECK(env.known(env.parse_bool("a == 4 or b == n")) == Truth::unknown);
}

TEST_CASE_FIXTURE(Calls, "an unbacked size that cannot be the other is asserted to be 1") {
  const auto flag = [&](std::string_view name) { return env.unbacked(name, {.min = 0, .max = 1}); };
  CHECK(layout_of(run("expand.default", {tensor({flag("u")}), list({3})})) == "[3] by [0]");
  CHECK(run("add.Tensor", {tensor({flag("v")}), tensor({3})}).str() == "float32[3]");
  CHECK(asserts().size() == 2);
  CHECK(env.known(env.parse_bool("u == 1 and v == 1")) == Truth::yes);
  CHECK(refusal("add.Tensor", {tensor({2}), tensor({3})}).starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Hintless, "a rank that hangs on a size without a hint is an error") {
  CHECK(refusal("squeeze.dim", {tensor({input("a", 1)}), 0}).starts_with("data_dependent"));
}

TEST_CASE("rules on sizes without hints agree with those on constants") {
  const auto transposed = [](Calls& c, const Dims& sizes) {
    return c.run("t.default", {tensor(sizes)});
  };
  SUBCASE("a stretched operand has no say in the order") {
    check_against_constants([&](Calls& c, SymInt a, SymInt b) {
      return c.run("add.Tensor", {transposed(c, {3, a}), tensor({b, 3})});
    });
  }
  SUBCASE("expand, and what is computed from it") {
    const auto expanded = [&](Calls& c, SymInt a, SymInt b) {
      return c.run("expand.default", {transposed(c, {3, a}), Dims{b, 3}});
    };
    check_against_constants(expanded);
    check_against_constants(
        [&](Calls& c, SymInt a, SymInt b) { return c.run("neg.default", {expanded(c, a, b)}); });
  }
  SUBCASE("matmul") {
    check_against_constants([](Calls& c, SymInt a, SymInt b) {
      return c.run("matmul.default", {tensor({a, 2, 3}), tensor({b, 3, 4})});
    });
  }
  SUBCASE("cat and slice") {
    check_against_constants([](Calls& c, SymInt a, SymInt b) {
      const Tensor both = c.run("cat.default", {Tensors{tensor({a, 2}), tensor({b, 2})}});
      return c.run("slice.Tensor", {both, 0, b - 2, a, 2});
    });
  }
}

}  // namespace
}  // namespace symshape::test

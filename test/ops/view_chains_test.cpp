// Random chains of views, copies and writes on symbolic sizes, against the same chains on
// constants. test/torch/test_view_chains.py compares such chains with eager PyTorch.

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <symshape/inspect.hpp>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

/// What a seed draws depends only on ranks, so it is the same chain at any sizes.
class Chain {
 public:
  Chain(Calls& calls, unsigned seed, SymInt a, SymInt b) : calls_(calls), random_(seed) {
    Dims sizes{a, b, 2, 4};
    std::rotate(sizes.begin(), sizes.begin() + below(4), sizes.end());
    input = below(3) == 0 ? channels_last(sizes) : tensor(sizes);
    result = input;
  }

  void run() {
    for (int step = 0; step < 5; ++step) result = next(result);
  }

  Tensor input;
  Tensor result;
  std::string text;

 private:
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(random_() % count); }

  Tensor call(std::string_view name, const Values& arguments) {
    text += std::string(name) + Value(arguments).str() + "\n";
    return calls_.run(name, arguments);
  }

  Tensor next(const Tensor& x) {
    const std::int64_t dim = below(x.rank());
    const std::int64_t other = below(x.rank());
    Dims merged = x.sizes();
    if (dim > 0) {
      merged[dim - 1] *= merged[dim];
      merged.erase_at(dim);
    }
    switch (below(12)) {
      case 0:
      case 1:
        return call("transpose.int", {x, dim, other});
      case 2:
        return call("slice.Tensor", {x, dim, below(2), Value(), 1 + below(2)});
      case 3:
        return call("view.default", {x, merged});
      case 4:
      case 5:
        return call("reshape.default", {x, merged});
      case 6:
        return call("contiguous.default", {x});
      case 7:
        return call("neg.default", {x});
      case 8:
        return call("add.Tensor", {x, tensor(x.sizes().slice(dim, x.sizes().size()))});
      case 9:
        return call("unsqueeze.default", {x, dim});
      case 10: {
        Dims wider = x.sizes();
        wider.insert_at(0, input.size(below(4)));
        return call("expand.default", {x, wider});
      }
      default:
        return call("neg_.default", {x});
    }
  }

  Calls& calls_;
  std::mt19937 random_;
};

bool all_accept(const std::vector<Guard>& guards, const Assignment& at) {
  return std::all_of(guards.begin(), guards.end(),
                     [&](const Guard& guard) { return accepts(guard.condition, at); });
}

std::string shown_at(const Dims& dims, const Assignment& at) {
  Dims numbers;
  for (const SymInt item : dims) numbers.push_back(evaluate(item, at).value_or(-1));
  return str(numbers);
}

void check_layout(const Chain& symbolic, const Chain& fixed, const Assignment& at) {
  const Tensor& ours = symbolic.result;
  const Tensor& expected = fixed.result;
  if (expected.shares_storage(fixed.input)) CHECK(ours.may_share_storage(symbolic.input));
  if (ours.storage() == symbolic.input.storage()) CHECK(expected.shares_storage(fixed.input));
  if (is_empty(expected.sizes()).is(true)) return;
  Dims strides{ours.storage_offset()};
  Dims expected_strides{expected.storage_offset()};
  for (std::int64_t dim = 0; dim < ours.rank(); ++dim) {
    if (expected.size(dim).is(1)) continue;
    strides.push_back(ours.stride(dim));
    expected_strides.push_back(expected.stride(dim));
  }
  CHECK(shown_at(strides, at) == str(expected_strides));
}

/// Returns whether the chain ran on symbols. `declare` makes a symbol of a name and a hint.
template <class Declare>
bool check_chain(unsigned seed, Declare declare) {
  Calls calls;
  const SymInt a = declare(calls.env, "a", 1 + seed % 3);
  const SymInt b = declare(calls.env, "b", 1 + seed / 3 % 3);
  Chain symbolic(calls, seed, a, b);
  if (error_kind_of([&] { symbolic.run(); }) != "no error") return false;
  CAPTURE(seed);
  CAPTURE(symbolic.text);
  const std::vector<Guard> guards = calls.env.guards();
  const std::vector<Guard> size_guards = calls.env.size_guards();
  for (std::int64_t point = 0; point < 16; ++point) {
    const Assignment at{{"a", point / 4}, {"b", point % 4}};
    if (!all_accept(size_guards, at)) continue;
    CAPTURE(str(at));
    Calls constant_calls;
    Chain fixed(constant_calls, seed, point / 4, point % 4);
    const std::string outcome = error_of([&] { fixed.run(); });
    if (outcome.starts_with("unsupported")) continue;
    REQUIRE(outcome == "no error");
    CHECK(shown_at(symbolic.result.sizes(), at) == str(fixed.result.sizes()));
    if (all_accept(guards, at)) check_layout(symbolic, fixed, at);
  }
  return true;
}

TEST_CASE("a chain runs wherever its size guards accept, and has its layout where all do") {
  int ran = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    ran += check_chain(seed, [](ShapeEnv& env, std::string_view name, std::int64_t hint) {
      return env.symbol(name, {.min = 0, .hint = hint});
    });
  }
  CHECK(ran >= 30);
}

TEST_CASE("a chain on sizes without hints is right at all that its guards accept") {
  int ran = 0;
  for (unsigned seed = 0; seed < 20; ++seed) {
    ran += check_chain(seed, [](ShapeEnv& env, std::string_view name, std::int64_t) {
      return env.input(name, {.min = 0});
    });
  }
  CHECK(ran >= 10);
}

}  // namespace
}  // namespace symshape::test

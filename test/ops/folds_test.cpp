// The contents that built-in operators give to small tensors.

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <symshape/aten.hpp>
#include <symshape/contents.hpp>
#include <symshape/inspect.hpp>

#include "support/ops.hpp"

namespace symshape::test {
namespace {

struct Folding : Calls {
  static Tensor holding(const Dims& sizes, Values elements, DType dtype = DType::int64) {
    Tensor made = tensor(sizes, dtype);
    set_contents(made, std::move(elements));
    return made;
  }
  static std::string elements_of(const Tensor& tensor) {
    const std::optional<Values> known = contents(tensor);
    return known ? Value(*known).str() : "unknown";
  }
  std::string item_of(const Value& number, DType dtype) {
    return aten::item(c, aten::scalar_tensor(c, number, dtype)).str();
  }

  Context& c = context;
  const SymInt n = symbol("n", 6);
  const SymInt m = symbol("m", 4);
};

std::int64_t stored_as(std::int64_t value, DType dtype) {
  if (dtype == DType::boolean) return value != 0 ? 1 : 0;
  if (dtype == DType::uint8) return static_cast<std::uint8_t>(value);
  if (dtype == DType::int8) return static_cast<std::int8_t>(value);
  return dtype == DType::int16 ? static_cast<std::int16_t>(value) : value;
}

struct Kernel {
  std::string name;
  std::int64_t (*compute)(std::int64_t, std::int64_t);
};

}  // namespace

TEST_CASE_FIXTURE(Folding, "the item of a scalar tensor is its number") {
  CHECK(item_of(n, DType::int64) == "n");
  CHECK(item_of(n, DType::boolean) == "n != 0");
  CHECK(item_of(n, DType::float64) == "float(n)");
  CHECK(item_of(-2.7, DType::int32) == "-2");
  CHECK(aten::is_nonzero(c, aten::full(c, {1}, n - m)).str() == "n != m");
  CHECK(env.symbols().size() == 2);
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(Folding, "a call still runs if its decomposition declines to fold it") {
  const Tensor put =
      aten::index_put(c, holding({2}, {0, 0}), {holding({1}, {1})}, holding({1}, {7}));
  CHECK(put.str() == "int64[2]");
}

TEST_CASE_FIXTURE(Folding, "a float holds a number as it rounds it") {
  CHECK(item_of(16777217, DType::float32) == "16777216.0");
  CHECK(item_of(0.1, DType::float32) == "0.10000000149011612");
  CHECK(item_of(env.symbol("k", {.min = 0, .max = 1000, .hint = 5}), DType::float32) == "float(k)");
  CHECK(elements_of(aten::scalar_tensor(c, n, DType::float32)) == "[None]");
  CHECK(elements_of(aten::scalar_tensor(c, 257, DType::bfloat16)) == "[None]");
}

TEST_CASE_FIXTURE(Folding, "a shape that is computed with tensors needs no unbacked symbol") {
  const Tensor x = tensor({n, m, 8});
  Tensors sizes;
  for (const SymInt size : x.sizes()) sizes.push_back(aten::scalar_tensor(c, size, DType::int64));
  const Tensor shape = aten::stack(c, sizes);
  const Tensor leading = aten::gather(c, shape, 0, aten::arange(c, 2));
  const Tensor wanted =
      aten::cat(c, {aten::prod_dim_int(c, leading, 0, true), aten::full(c, {1}, -1)});
  Dims target;
  for (const Tensor& size : aten::unbind_int(c, wanted))
    target.push_back(aten::item(c, size).as_int());
  CHECK(aten::reshape(c, x, target).str() == "float32[n * m, 8]");
  CHECK(env.symbols().size() == 2);
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(Folding, "copies move elements, known or not") {
  const Tensor grid = holding({2, 3}, {n, 1, 2, m, 4, 5});
  CHECK(elements_of(aten::reshape(c, aten::t(c, grid), {6})) == "[n, m, 1, 4, 2, 5]");
  CHECK(elements_of(aten::flip(c, grid, {-1})) == "[2, 1, n, 5, 4, m]");
  CHECK(elements_of(aten::select_copy_int(c, grid, 1, 0)) == "[n, m]");
  CHECK(elements_of(aten::index_select(c, grid, 1, holding({2}, {2, 0}))) == "[2, n, 5, m]");
  CHECK(elements_of(aten::gather(c, grid, 0, holding({1, 3}, {1, 0, n}))) == "[m, 1, None]");
  CHECK(elements_of(aten::index(c, grid, {holding({1}, {-1})})) == "[m, 4, 5]");
  CHECK(elements_of(aten::hstack(c, {grid, tensor({2, 1}, DType::int64)})) ==
        "[n, 1, 2, None, m, 4, 5, None]");
  CHECK(elements_of(aten::stack(c, {holding({2}, {n, m}), holding({2}, {7, 8})}, 1)) ==
        "[n, 7, m, 8]");
}

TEST_CASE_FIXTURE(Folding, "arithmetic broadcasts, and adds no guard") {
  const Tensor pair = holding({2}, {n, m});
  CHECK(elements_of(aten::add(c, holding({2, 1}, {0, 1}), pair, 2)) ==
        "[2 * n, 2 * m, 2 * n + 1, 2 * m + 1]");
  CHECK(elements_of(aten::where_self(c, aten::lt_Scalar(c, holding({2}, {-1, 3}), 0), pair, 7)) ==
        "[n, 7]");
  CHECK(elements_of(aten::clamp(c, pair, {}, 5)) == "[min(n, 5), min(m, 5)]");
  CHECK(elements_of(aten::floor_divide(c, pair, holding({2}, {2, n - 3}))) == "[n // 2, None]");
  CHECK(elements_of(aten::div(c, pair, 2)) == "unknown");
  CHECK(elements_of(aten::lt_Scalar(c, pair, 2.5)) == "unknown");
  CHECK(guards() == Lines{});
}

TEST_CASE_FIXTURE(Folding, "what may overflow 64 bits is unknown") {
  constexpr std::int64_t kMultiplier = 6364136223846793005;
  CHECK(elements_of(aten::mul(c, holding({1}, {n}), kMultiplier)) == "[None]");
  CHECK(!integer_contents(aten::mul(c, holding({1}, {3}), kMultiplier)));
}

TEST_CASE_FIXTURE(Folding, "after a write an item depends on data again") {
  const Tensor count = aten::scalar_tensor(c, n, DType::int64);
  aten::add_(c, aten::view(c, count, {1}), 1);
  CHECK(aten::item(c, count).str() == "u0");
}

TEST_CASE("folded arithmetic wraps as the kernels do") {
  using I = std::int64_t;
  const std::vector<Kernel> kernels = {
      {"add.Tensor", [](I a, I b) { return a + b; }},
      {"sub.Tensor", [](I a, I b) { return a - b; }},
      {"mul.Tensor", [](I a, I b) { return a * b; }},
      {"maximum", [](I a, I b) { return std::max(a, b); }},
      {"lt.Tensor", [](I a, I b) { return I{a < b}; }},
      {"logical_and", [](I a, I b) { return I{a != 0 && b != 0}; }},
      {"remainder.Tensor", [](I a, I b) { return b == 0 ? 0 : (a % b + b) % b; }},
  };
  const std::vector<DType> dtypes = {DType::uint8, DType::int8, DType::int16, DType::int64};
  std::mt19937 random(1);
  int compared = 0;
  for (int sample = 0; sample < 150; ++sample) {
    Folding f;
    const Kernel& kernel = kernels[random() % kernels.size()];
    const DType left = dtypes[random() % dtypes.size()];
    const DType right = dtypes[random() % dtypes.size()];
    const I offset = static_cast<I>(random() % 600) - 300;
    const Tensor a = aten::_to_copy(f.c, Folding::holding({1}, {f.n * 50}), left);
    const Tensor b = aten::_to_copy(f.c, Folding::holding({1}, {sample % 2 * f.m + offset}), right);
    const Tensor result = f.run(kernel.name, {a, b});
    const std::optional<Dims> folded = integer_contents(result);
    CHECK(f.guards() == Lines{});
    for (I point = 2; folded && point < 900; point += 97, ++compared) {
      CAPTURE(sample);
      CAPTURE(point);
      const I real = kernel.compute(stored_as(point * 50, left),
                                    stored_as(sample % 2 * (point + 1) + offset, right));
      CHECK(evaluate((*folded)[0], {{"n", point}, {"m", point + 1}}) ==
            stored_as(real, result.dtype()));
    }
  }
  CHECK(compared > 1000);
}

}  // namespace symshape::test

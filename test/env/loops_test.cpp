#include <doctest/doctest.h>

#include <string>
#include <symshape/build.hpp>
#include <symshape/inspect.hpp>
#include <symshape/loops.hpp>

#include "support/errors.hpp"
#include "support/trace.hpp"

namespace symshape::test {
namespace {

/// Sizes `m`, `n` and `k` of at least 0, and loops and questions as text.
struct Kernel {
  explicit Kernel(std::initializer_list<std::pair<const char*, const char*>> extents = {}) {
    for (const char* name : {"m", "n", "k"}) env.symbol(name, {.min = 0, .hint = 24});
    for (const auto& [name, extent] : extents) nest.loop(name, nest.parse_int(extent));
  }

  SymInt operator()(std::string_view text) const { return nest.parse_int(text); }
  std::string simple(std::string_view index) const { return nest.simplify((*this)(index)).str(); }
  static std::string text(const std::optional<SymInt>& value) {
    return value ? value->str() : "none";
  }
  static std::string text(const IndexBounds& bounds) {
    return text(bounds.min) + " to " + text(bounds.max);
  }
  std::string range(std::string_view index) const { return text(nest.bounds((*this)(index))); }
  std::string stride(std::string_view index, std::string_view variable) const {
    return text(nest.stride((*this)(index), (*this)(variable)));
  }

  ShapeEnv env;
  LoopNest nest{env};
};

TEST_CASE("the manual's example of a nest") {
  ShapeEnv env;
  const SymInt m = env.symbol("m", {.min = 1, .hint = 64});
  const SymInt n = env.symbol("n", {.min = 1, .hint = 48});
  LoopNest nest(env);
  const SymInt i = nest.loop("i", m);  // 0 <= i < m
  const SymInt j = nest.loop("j", n);

  const SymInt flat = i * n + j;
  const SymInt transposed = flat % n * m + floordiv(flat, n);
  CHECK(nest.simplify(transposed).str() == "m * j + i");
  CHECK(nest.bounds(transposed).max.value().str() == "m * n - 1");
  CHECK(nest.stride(transposed, j).value().str() == "m");
  CHECK(nest.fits(transposed, 32).str() == "m * n <= 2147483648");
}

TEST_CASE("a nest outlasts rolled-back work, and a copied environment knows its variables") {
  Kernel kernel({{"i", "m"}, {"j", "n"}});
  for (int round = 0; round < 20; ++round) {
    const ShapeEnv::Transaction trial(kernel.env);
    LoopNest inner = kernel.nest;
    const SymInt lane = inner.loop("lane", 4 + round);
    CHECK(inner.simplify(floordiv(kernel("j") * (4 + round) + lane, 4 + round)).str() == "j");
  }
  CHECK(kernel.range("i * n + j") == "0 to m * n - 1");
  const auto copy = kernel.env.copy();
  CHECK(error_kind_of([&] { copy->check(copy->carry(kernel("i")) < 5); }) == "misuse");
  CHECK(copy->symbols().size() == 3);
}

TEST_CASE("a loop's range is known to its nest, and to nothing else") {
  Kernel kernel({{"i", "n"}});
  const SymInt i = kernel("i");
  const SymInt n = kernel("n");
  CHECK(kernel.nest.known(i < n) == Truth::yes);
  CHECK(kernel.nest.known(i < 0) == Truth::no);
  CHECK(kernel.nest.known(i < 5) == Truth::unknown);
  CHECK(kernel.simple("i * max(n, 1)") == "n * i");

  // The loop may be empty.
  CHECK(kernel.simple("max(n, 1)") == "max(n, 1)");
  CHECK(kernel.env.known(n >= 1) == Truth::unknown);
  CHECK(kernel.env.guards().empty());
  CHECK(kernel.env.guard(n >= 1));
  CHECK(texts(kernel.env.guards()) == TextLines{"n >= 1"});
}

TEST_CASE("a loop that never runs is no contradiction") {
  Kernel kernel({{"i", "0"}, {"j", "-n"}});
  CHECK(kernel.simple("i + j") == "i + j");
  CHECK(kernel.nest.fits(kernel("i * n"), 8).is(true));
  CHECK(kernel.env.known(kernel("n") == 5) == Truth::unknown);
}

TEST_CASE("no guard can name a loop variable") {
  Kernel kernel({{"i", "n"}});
  const SymInt i = kernel("i");
  CHECK(error_of([&] {
          kernel.env.check(i < 5);
        }).starts_with("misuse: cannot guard or check `i <= 4`: `i` is a loop variable"));
  CHECK(error_kind_of([&] { kernel.env.guard(i < 5); }) == "misuse");
  CHECK(error_kind_of([&] { kernel.env.guard(i); }) == "misuse");
  CHECK(error_kind_of([&] { floordiv(kernel("n"), i); }) == "misuse");
  CHECK(error_kind_of([&] { kernel.env.unbacked("u", {.max = i}); }) == "misuse");
  CHECK(kernel.env.hint(i) == std::nullopt);
  CHECK(kernel.env.symbols().size() == 3);
  CHECK(kernel.env.guards().empty());
  CHECK(kernel.env.asserts().empty());
  CHECK(kernel.env.known(i < 5) == Truth::unknown);
}

TEST_CASE("nests share names, and refuse each other's variables") {
  Kernel kernel({{"i", "n"}});
  LoopNest inner = kernel.nest;
  const SymInt j = inner.loop("", 4);
  CHECK(j.str() == "i0");
  CHECK(error_of([&] { kernel.nest.simplify(j); }) ==
        "misuse: `i0` is no variable of this LoopNest");
  CHECK(error_kind_of([&] { inner.stride(j, kernel("n")); }) == "misuse");
  CHECK(error_kind_of([&] { inner.loop("i", 4); }) == "invalid_argument");
  CHECK(error_kind_of([&] { inner.loop("n", 4); }) == "invalid_argument");
  CHECK(error_kind_of([&] { inner.fits(j, 0); }) == "invalid_argument");

  LoopNest other(kernel.env);
  CHECK(Kernel::text(other.bounds(other.loop("i", 3, 8))) == "3 to 7");
  CHECK(kernel.range("i") == "0 to n - 1");
  while (other.loops().size() < 64) other.loop("", 2);
  CHECK(error_kind_of([&] { other.loop("", 2); }) == "limit");
}

TEST_CASE("splits, fusions and permutations collapse") {
  const Kernel kernel({{"i", "m"}, {"j", "n"}, {"f", "m * n"}, {"g", "m * n * k"}, {"c", "105"}});
  CHECK(kernel.simple("(i * n + j) // n") == "i");
  CHECK(kernel.simple("(i * n + j) % n") == "j");
  CHECK(kernel.simple("f // n * n + f % n") == "f");
  CHECK(kernel.simple("f // n % m") == "f // n");
  CHECK(kernel.simple("(f % n * m + f // n) % m * n + (f % n * m + f // n) // m") == "f");
  CHECK(kernel.simple("g // (n * k) * n + g // k % n") == "g // k");
  CHECK(kernel.simple("(m * n - 1 - f) // n + f // n") == "m - 1");
  CHECK(kernel.simple("(c % 7 * 15 + c // 7 % 5 * 3 + c // 35) // 15") == "c % 7");
  CHECK(kernel.simple("(c % 7 * 15 + (c // 7 + 1) % 15) // 15") == "c % 7");
  CHECK(kernel.simple("(i * (n + 2) + j + 1) // (n + 2)") == "i");
}

TEST_CASE("a division that is needed stays") {
  const Kernel kernel({{"i", "m"}, {"j", "n + 1"}, {"f", "m * n"}});
  CHECK(kernel.simple("(i * n + j) // n") == "i + j // n");
  CHECK(kernel.simple("(i * n + j) % n") == "j % n");
  CHECK(kernel.simple("(2 * f + 1) // 5 % 4") == "(2 * f + 1) // 5 % 4");
  CHECK(kernel.simple("(f + 3) % (m * n) % n") == "(f + 3) % n");
}

TEST_CASE("tiles collapse where their size divides the extent") {
  Kernel kernel({{"r", "m"}, {"t", "n // 8"}, {"e", "8"}, {"u", "m // k"}, {"v", "k"}});
  CHECK(kernel.simple("(r * n + 8 * t + e) // n") == "r");
  CHECK(kernel.simple("(r * n + 8 * t + e) % 8") != "e");
  kernel.env.check(kernel.env.parse_bool("n % 8 == 0 and m % k == 0"));
  CHECK(kernel.simple("(r * n + 8 * t + e) % 8") == "e");
  CHECK(kernel.simple("(r * n + 8 * t + e) // 8 % (n // 8)") == "t");
  CHECK(kernel.range("r * n + 8 * t + e") == "0 to m * n - 1");
  CHECK(kernel.simple("(e * m + u * k + v) // k % (m // k)") == "u");
}

TEST_CASE("a choice whose winner is known is made") {
  Kernel kernel({{"i", "n"}, {"j", "i + 1"}});
  CHECK(kernel.simple("min(i + 1, n) + max(j, i)") == "2 * i + 1");
  CHECK(kernel.simple("j if j < n else 0") == "j");
  CHECK(kernel.simple("j // (i + 1)") == "0");
  CHECK(kernel.simple("min(i, m)") == "min(m, i)");
  kernel.env.check(kernel("n") <= kernel("m"));
  CHECK(kernel.simple("min(i, m)") == "i");
}

TEST_CASE("bounds are expressions in the sizes") {
  const Kernel kernel({{"i", "m"}, {"j", "n"}, {"f", "m * n"}, {"g", "6 * m * n"}, {"c", "385"}});
  CHECK(kernel.range("i * n + j") == "0 to m * n - 1");
  CHECK(kernel.range("k - j") == "k - n + 1 to k");
  CHECK(kernel.range("f % n * m + f // n") == "0 to m * n - 1");
  CHECK(kernel.range("(g % 6 * m + g // (6 * n)) * n + g // 6 % n") == "0 to 6 * m * n - 1");
  CHECK(kernel.range("(f % n * m + f // n + 3) % (m * n)") == "0 to m * n - 1");
  CHECK(kernel.range("j - j // 2") == "0 to n - (n + 1) // 2");
  CHECK(Kernel({{"i", "n + 30"}}).range("i % 2 + i % 3 + i % 5") == "0 to 7");
  CHECK(kernel.range("j % 8") == "0 to min(n - 1, 7)");
  CHECK(kernel.range("(2 * c + 2) % 770") == "0 to 768");
  CHECK(kernel.range("c // 3 + c % 3") == "0 to 129");
  CHECK(kernel.range("j * (k - 5)") == "min((n - 1) * (k - 5), 0) to max((n - 1) * (k - 5), 0)");
  CHECK(kernel.range("2 ** j") == "1 to none");
}

TEST_CASE("bounds over inner loops give what a tile reads") {
  Kernel kernel({{"t", "(n + 7) // 8"}, {"e", "8"}});
  kernel.nest.assume(kernel("8 * t + e") < kernel("n"));
  CHECK(Kernel::text(kernel.nest.loops()[1].end) == "min(n - 8 * t, 8)");
  CHECK(kernel.range("8 * t + e") == "0 to n - 1");
  CHECK(Kernel::text(kernel.nest.bounds(kernel("8 * t + e"), {kernel("e")})) ==
        "8 * t to min(n - 1, 8 * t + 7)");
}

TEST_CASE("a bound has a value where a protected division has none") {
  const Kernel kernel({{"i", "n"}});
  const IndexBounds bounds = kernel.nest.bounds(kernel("(i + m // k) if k > 0 else i"));
  const Assignment at{{"m", 3}, {"n", 3}, {"k", 0}};
  CHECK(evaluate(bounds.min.value(), at) == 0);
  CHECK((!bounds.max || evaluate(*bounds.max, at) >= 2));
}

TEST_CASE("the stride of an index is what a step adds") {
  const Kernel kernel({{"i", "m"}, {"j", "n"}, {"f", "m * n"}, {"one", "1"}});
  CHECK(kernel.stride("(i * n + j) % n * m + (i * n + j) // n", "j") == "m");
  CHECK(kernel.stride("k - 2 * i * n", "i") == "-2 * n");
  CHECK(kernel.stride("i * j", "i") == "j");
  CHECK(kernel.stride("i", "j") == "0");
  CHECK(kernel.stride("one * n", "one") == "n");
  CHECK(kernel.stride("f // n", "f") == "none");
  CHECK(kernel.stride("i * i", "i") == "none");
}

TEST_CASE("an index fits 32 bits under the weakest guard") {
  Kernel kernel({{"i", "m"}, {"j", "n"}});
  const SymBool fits = kernel.nest.fits(kernel("i * n + j"));
  CHECK(fits.str() == "m * n <= 2147483648");
  CHECK(kernel.nest.fits(kernel("j + k"), 8).str() == "n <= 0 or n + k <= 128");
  CHECK(kernel.nest.fits(kernel("-j"), 8).str() == "n <= 129");
  CHECK(kernel.nest.fits(kernel("2 ** j")).str() == "n <= 0");
  CHECK(kernel.env.guard(fits));
  CHECK(kernel.nest.fits(kernel("j * m + i")).is(true));
}

TEST_CASE("a sum of many remainders and clamps has bounds") {
  Kernel kernel({{"i", "1000000"}});
  SymInt remainders = 0;
  SymInt clamps = 0;
  for (int k = 2; k < 42; ++k) {
    remainders += min(kernel("i") % k, 5);
    clamps += min(kernel("i"), k);
  }
  CHECK(Kernel::text(kernel.nest.bounds(remainders)) == "0 to 190");
  CHECK(Kernel::text(kernel.nest.bounds(clamps)) == "0 to 860");
}

TEST_CASE("a long chain of remainders is answered, if not simplified") {
  Kernel kernel({{"i", "n"}});
  SymInt index = kernel("i");
  for (int round = 0; round < 12; ++round)
    index = unchecked::mod(3 * index + 1, kernel("m") + round);
  const Assignment at{{"m", 7}, {"n", 9}, {"i", 5}};
  CHECK(evaluate(kernel.nest.simplify(index), at) == evaluate(index, at));
  CHECK(evaluate(kernel.nest.bounds(index).max.value(), at) == 17);
}

}  // namespace
}  // namespace symshape::test

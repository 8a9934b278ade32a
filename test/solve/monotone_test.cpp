#include "solve/monotone.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "expr/evaluate.hpp"
#include "solve/by_proof.hpp"
#include "solve/learner.hpp"
#include "support/knowledge.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

/// Each letter is a size, which may be 0.
struct Sizes : Knowledge {
  explicit Sizes(std::string_view fact = "True") {
    for (const char name : std::string_view("abcdehijklmnostwxyz"))
      declare(std::string(1, name), {.min = 0});
    REQUIRE(assume(fact));
  }
  std::string by_proof(std::string_view text) { return print(proved_form(solver, read(text))); }
  detail::Range bounds(std::string_view text) { return proved_range(solver, read(text)); }
};

bool holds_of_sizes(std::string_view query, std::string_view fact = "True") {
  return Sizes(fact).proves(query) && Sizes(fact).decide(query) == Truth::yes;
}

TEST_CASE("pooling shrinks a tensor, and padding grows it") {
  CHECK(holds_of_sizes("((h + 1) // 2) * ((w + 1) // 2) <= h * w"));
  CHECK(holds_of_sizes("n*c * ((d+1)//2) * ((h+1)//2) * ((w+1)//2) <= n*c*d*h*w"));
  CHECK(holds_of_sizes("((h + 3) // 4) * ((w + 3) // 4) <= ((h + 1) // 2) * ((w + 1) // 2)"));
  CHECK(holds_of_sizes("4 * c * (h // 4) * (w // 4) <= c * (h // 2) * (w // 2)"));
  CHECK(holds_of_sizes("c * h * w <= c * ((h + 7) // 8) * 8 * ((w + 7) // 8) * 8"));
  CHECK(holds_of_sizes("((h+7)//8) * ((w+7)//8) <= 4 * ((h+15)//16) * ((w+15)//16)"));
  CHECK(holds_of_sizes("((h + k - 1) // k) * ((w + k - 1) // k) <= h * w", "k >= 1"));
  CHECK(holds_of_sizes("c * h * w <= c * -(-h // k) * k * -(-w // j) * j"));
  CHECK(holds_of_sizes("min(a, x) * min(b, y) * c <= a * b * c"));
  CHECK(holds_of_sizes("a * b * c <= x * y * z", "a <= x and b <= y and c <= z"));
  CHECK_FALSE(holds_of_sizes("((h + 1) // 2) * ((w + 1) // 2) < h * w"));
}

TEST_CASE("an index in mixed radix stays inside its tensor") {
  CHECK(holds_of_sizes("(t % n) * m + t // n < m * n", "t < m * n"));
  CHECK(holds_of_sizes("(t % a)*b*c + (t // a % b)*c + t // (a*b) < a*b*c", "t < a*b*c"));
  CHECK(holds_of_sizes("(t % 4)*2*c + (t // 4 % 2)*c + t // 8 < 8*c", "t < 8*c"));
  CHECK(
      holds_of_sizes("((t%a*d + t//(a*b*c))*b + t//a%b)*c + t//(a*b)%c < a*b*c*d", "t < a*b*c*d"));
  CHECK(holds_of_sizes("((t%3*d + t//(6*c))*2 + t//3%2)*c + t//6%c < 6*c*d", "t < 6*c*d"));
  CHECK(holds_of_sizes("(((i*b + j)*c + k)*d + l)*e + o < a*b*c*d*e",
                       "i < a and j < b and k < c and l < d and o < e"));
  CHECK(Knowledge({"0 <= t < m * n"}).proves("(t % n) * m + t // n < m * n"));
  CHECK_FALSE(holds_of_sizes("(t % n) * m + t // n < m * n", "t <= m * n"));
}

std::string some_factor(Random& random, const std::string& x) {
  const std::string k = random.pick({"2", "3", "4", "k", "k"});
  const std::vector<std::string> forms = {x,
                                          x,
                                          x + " // " + k,
                                          "(" + x + " + " + k + " - 1) // " + k,
                                          "-(-" + x + " // " + k + ") * " + k,
                                          x + " % " + k,
                                          "min(" + x + ", " + k + ")",
                                          "max(" + x + ", " + k + ")",
                                          x + " - 1",
                                          k + " - 1"};
  return "(" + forms[random.next() % forms.size()] + ")";
}

/// The one tier by itself, which no search answers for.
struct Descent {
  Descent(std::int64_t least, std::string_view fact) {
    for (const char* name : {"a", "b", "k"}) facts.declare(read(name), {.min = least});
    detail::Learner(read.arena, facts, ranges, simplifier).learn(read(fact));
  }
  bool proves(std::string_view query) {
    const detail::SolverOptions options;
    detail::Budget budget(1500, options, reserve);
    return holds_by_monotony(
        read(query), true, {read.arena, facts, ranges, budget, [](detail::Expr) { return false; }});
  }

  Expressions read;
  detail::Facts facts{read.arena};
  detail::Reserve reserve{read.arena};
  detail::Ranges ranges{read.arena, facts, reserve};
  detail::Simplifier simplifier{read.arena, facts, ranges};
};

TEST_CASE("what is proved of random products holds at each point") {
  int proved = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const auto side = [&] {
      const std::string first = some_factor(random, "a");
      const std::string product = first + " * " + some_factor(random, "b");
      return random.one_in(3) ? product + " + " + some_factor(random, "a") : product;
    };
    const std::string left = side();
    const std::string query = left + " <= " + side();
    const std::string fact =
        random.pick({"True", "True", "a < b * k", "a <= b", "k <= a", "k < 0"});
    const std::int64_t least = fact == "k < 0" ? -3 : random.pick({0, 0, 1, 2, -2});
    INFO(query, " where ", fact, ", from ", least);
    Descent known(least, fact);
    if (!known.proves(query)) continue;
    ++proved;
    const detail::Expr fails = known.read("(" + fact + ") and not " + query);
    detail::Evaluator point;
    bool ever_fails = false;
    for (int code = 0; code < 6 * 6 * 6; ++code) {
      point.assign(known.read("a"), least + code % 6);
      point.assign(known.read("b"), least + code / 6 % 6);
      point.assign(known.read("k"), least + code / 36);
      ever_fails |= least + code / 36 != 0 && point.truth(fails) == true;
    }
    CHECK_FALSE(ever_fails);
  }
  CHECK(proved >= 10);
}

TEST_CASE("bounds are as tight as can be proved") {
  CHECK(Sizes().bounds("s - s // 2") == detail::Range::at_least(0));
  CHECK(Sizes("s <= 2**62").bounds("s - s // 2") == detail::Range{0, detail::Wide(1) << 61});
  CHECK(Sizes("3 <= s <= 100").bounds("s - min(s, 10)") == detail::Range{0, 90});
  CHECK(Sizes().bounds("h * w - (h // 2) * (w // 2)") == detail::Range::at_least(0));
  CHECK(Sizes("a < b and b < c").bounds("a - c") == detail::Range::at_most(-2));
}

TEST_CASE("what can be proved is used to simplify") {
  CHECK(Sizes("a <= b and b <= c").by_proof("min(a, c) + 1") == "a + 1");
  CHECK(Sizes().by_proof("max(s - s // 2, 0)") == Sizes().simplified("s - s // 2"));
  CHECK(Sizes().by_proof("max(((h + 1) // 2) * ((w + 1) // 2), h * w)") == "h * w");
  CHECK(Sizes("a < b and b < c").by_proof("a % c + a // c") == "a");
  CHECK(Sizes("a < b and b < c").by_proof("x if a < c else y") == "x");
  CHECK(Sizes().by_proof("min(a, b) + max(a, b) - a - b") == "0");
  CHECK(Sizes("a <= b").by_proof("min(a, c)") == "min(a, c)");
}

}  // namespace
}  // namespace symshape::test

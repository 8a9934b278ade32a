#include "solve/lemmas.hpp"

#include <doctest/doctest.h>

#include <string>

#include "expr/evaluate.hpp"
#include "solve/smtlib.hpp"
#include "solve/z3_check.hpp"
#include "support/expressions.hpp"

namespace symshape::test {
namespace {

using detail::Expr;

/// A new lemma needs a monomial here on which it fires.
constexpr const char* kMonomials[] = {"a * b",
                                      "a * b * c",
                                      "a * a",
                                      "b * c * d * d",
                                      "a // b",
                                      "c // (d + 1)",
                                      "a % b",
                                      "c % d",
                                      "d ** c",
                                      "a & c",
                                      "a | b",
                                      "a ^ b",
                                      "(a * a + a * b) // 4",
                                      "d ** (c + 1)",
                                      "math.floor(c / 3)",
                                      "math.ceil(0.3 * d)",
                                      "int(d * 1.5)",
                                      "round(c / 2.0)",
                                      "math.ceil(a / 2)",
                                      "round(a / 3)",
                                      "int(a / 2)",
                                      "int(a * 0.3 + 0.5)",
                                      "math.floor((a - 2) / 2 + 1)",
                                      "a >> c"};
constexpr std::pair<int, int> kBounds[] = {{-3, 3}, {-2, 3}, {0, 3}, {2, 4}};

struct Setting {
  Setting() {
    for (std::size_t i = 0; i < 4; ++i) {
      facts.declare(read.symbol(std::string(1, "abcd"[i])),
                    {.min = kBounds[i].first, .max = kBounds[i].second});
    }
  }

  /// Where `monomial` has a value, by evaluation at each point; and, if `with_z3`, everywhere.
  void check(const detail::Cases& cases, Expr monomial, bool with_z3) {
    const Expr claim = read.arena.connective(detail::Kind::logical_or, cases);
    INFO(detail::print(claim));
    detail::Evaluator point;
    bool holds = true;
    for (int code = 0; code < 7 * 6 * 4 * 3; ++code) {
      for (int i = 0, rest = code; i < 4; ++i) {
        const int count = kBounds[i].second - kBounds[i].first + 1;
        point.assign(facts.declared()[i], kBounds[i].first + rest % count);
        rest /= count;
      }
      holds = holds && (!point.integer(monomial) || point.truth(claim) == true);
    }
    CHECK(holds);
    if (!with_z3) return;
    detail::SmtScript script;
    script.require(read("-3 <= a <= 3 and -2 <= b <= 3 and 0 <= c <= 3 and 2 <= d <= 4"));
    script.require(read.arena.logical_not(claim));
    CHECK(detail::check_with_z3(script).outcome != detail::Outcome::found);
  }

  Expressions read;
  detail::Facts facts{read.arena};
  detail::Reserve reserve{read.arena};
  detail::Ranges ranges{read.arena, facts, reserve};
  detail::Simplifier simplifier{read.arena, facts, ranges};
  detail::LemmaContext context{read.arena, ranges, simplifier, [](Expr) { return true; }, {}};
};

TEST_CASE("each lemma fires, and all that it states is true") {
  for (const detail::Lemma& lemma : detail::lemmas()) {
    INFO(std::string(lemma.name));
    Setting setting;
    std::size_t stated = 0;
    for (const char* text : kMonomials) {
      const Expr monomial = setting.read(text);
      if (monomial->kind != lemma.kind) continue;
      setting.context.stated.clear();
      lemma.state(setting.context, monomial);
      for (const detail::Cases& cases : setting.context.stated) {
        setting.check(cases, monomial, lemma.kind == detail::Kind::mod);
        ++stated;
      }
    }
    CHECK(stated > 0);
  }
}

TEST_CASE("the cases of a polynomial's sign leave no point out") {
  Setting setting;
  const Expr multipliers[] = {setting.read("b"), setting.read("a"), setting.read("c * d")};
  for (const char* text : {"a + 3", "a", "a - 2 * b + 1"}) {
    const Expr p = setting.read(text);
    setting.check(cases_of_sign(setting.context, p, multipliers), p, true);
  }
}

}  // namespace
}  // namespace symshape::test

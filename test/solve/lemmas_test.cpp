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
constexpr const char* kMonomials[] = {"a * b",  "a * b * c",    "a * a", "b * c * d * d",
                                      "a // b", "c // (d + 1)", "a % b", "c % d",
                                      "d ** c", "a & c",        "a | b", "a ^ b"};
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
  detail::Ranges ranges{read.arena, facts};
  detail::LemmaContext context{read.arena, ranges, [](Expr) { return true; }, {}};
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

TEST_CASE("the cases around a factor's value leave no point out") {
  Setting setting;
  const Expr products[] = {setting.read("a * b"), setting.read("a * a"), setting.read("a * c * d")};
  for (const int value : {-3, 0, 2}) {
    setting.check(cases_around(setting.context, setting.read("a"), value, products), products[0],
                  true);
  }
}

}  // namespace
}  // namespace symshape::test

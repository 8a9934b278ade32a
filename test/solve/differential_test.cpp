// Random facts and queries, against evaluation at many points and against Z3.
// SYMSHAPE_QUERIES sets how many queries are asked, and SYMSHAPE_SEED the first scenario.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "expr/evaluate.hpp"
#include "solve/z3_check.hpp"
#include "support/knowledge.hpp"
#include "support/random_expression.hpp"

namespace symshape::test {
namespace {

using detail::Conclusion;
using detail::Evaluator;
using detail::Expr;
using detail::Integer;
using detail::Parsed;
using detail::Type;

constexpr int kRoundsPerScenario = 4;
constexpr int kQueriesPerRound = 5;
constexpr int kSide = 5;
/// Z3 costs a hundred times what the rest does, so it checks only some scenarios.
constexpr std::uint64_t kScenariosPerZ3 = 50;
const char* const kNames[] = {"a", "b", "c"};

std::uint64_t setting(const char* name, std::uint64_t fallback) {
  const char* text = std::getenv(name);
  return text ? std::strtoull(text, nullptr, 10) : fallback;
}

struct Tally {
  std::uint64_t queries = 0;
  std::uint64_t proved = 0;
  std::uint64_t contingent = 0;
  std::uint64_t proofs_given_to_z3 = 0;
};

class Scenario {
 public:
  Scenario(std::uint64_t seed, Tally& tally)
      : trees_(seed, {.symbolic_divisors = seed % 3 != 0,
                      .bit_operations = seed % 7 == 1,
                      .huge_constants = seed % 11 == 2}),
        with_floats_(seed % 9 == 4),
        with_z3_(detail::has_z3() && seed % kScenariosPerZ3 == 0),
        tally_(tally) {
    known_.solver.options().validate = with_z3_;
    std::int64_t lows[3];
    for (int i = 0; i < 3; ++i) {
      lows[i] = random().one_in(8) ? random().between(-70, 70) : random().between(-4, 2);
      detail::Declaration declared;
      if (!random().one_in(3)) declared.min = lows[i];
      if (random().one_in(3)) declared.max = lows[i] + kSide - 1;
      if (random().one_in(2)) declared.hint = lows[i] + random().between(0, kSide - 1);
      known_.declare(kNames[i], declared);
      log_ += std::string(kNames[i]) + " in " + (declared.min ? declared.min->str() : "") + ".." +
              (declared.max ? declared.max->str() : "") + "; ";
    }
    for (int code = 0; code < kSide * kSide * kSide; ++code) {
      Evaluator& point = points_.emplace_back();
      for (int i = 0, rest = code; i < 3; ++i, rest /= kSide) {
        point.assign(known_.read.symbol(kNames[i]), lows[i] + rest % kSide);
      }
      accepted_.push_back(code);
    }
  }

  void run() {
    for (int round = 0; round < kRoundsPerScenario; ++round) {
      const std::size_t mark = known_.solver.mark();
      const std::vector<int> accepted = accepted_;
      const std::string log = log_;
      for (std::int64_t i = random().between(0, 2); i > 0; --i) add_fact();
      for (int i = 0; i < kQueriesPerRound; ++i) ask();
      if (!random().one_in(3)) continue;
      known_.solver.roll_back(mark);
      accepted_ = accepted;
      log_ = log;
      for (const std::string& text : asked_) check_decision(text, parse(text), Effort::ranges);
    }
  }

 private:
  Random& random() { return trees_.random; }
  Evaluator& some_point() { return points_[accepted_[random().next() % accepted_.size()]]; }
  Parsed parse(const std::string& text, Type type = Type::boolean) {
    return known_.read.parse(text, type);
  }
  static std::optional<bool> truth(Evaluator& point, const Parsed& parsed) {
    return point.truth(parsed.defined) == true ? point.truth(parsed.value) : std::nullopt;
  }

  std::string integer() {
    const std::string text = trees_.integer(static_cast<int>(random().between(1, 3))).text();
    if (!with_floats_ || random().one_in(3)) return text;
    const std::string scaled =
        random().one_in(3)
            ? text + " / " + trees_.integer(1).text()
            : text + random().pick({" * 0.75", " / 3", " * -0.1", " + 0.5", " // 1.5"});
    return random().pick({"math.floor(", "math.ceil(", "int(", "round("}) + scaled + ")";
  }

  /// Often a comparison that just holds, or just fails, at the points that the facts accept.
  std::string condition() {
    if (random().one_in(3))
      return trees_.condition(static_cast<int>(random().between(2, 3))).text();
    const std::string text = random().one_in(2) ? integer() : integer() + " - " + integer();
    const Expr value = parse(text, Type::integer).value;
    std::optional<Integer> bound = some_point().integer(value);
    if (random().one_in(3)) return text + random().pick({" == ", " != "}) + bound.value_or(0).str();
    const bool least = random().one_in(2);
    for (const int code : accepted_) {
      const std::optional<Integer> here = points_[code].integer(value);
      if (here && (!bound || (*here < *bound) == least)) bound = here;
    }
    const Integer edge = bound.value_or(0) + (least ? 1 : -1) * random().between(0, 1);
    return text + (least ? " >= " : " <= ") + edge.str() + (with_floats_ ? ".25" : "");
  }

  void add_fact() {
    std::string text = condition();
    if (truth(some_point(), parse(text)) == false) text = "not (" + text + ")";
    const Parsed fact = parse(text);
    std::vector<int> left = accepted_;
    std::erase_if(left, [&](int code) { return truth(points_[code], fact) != true; });
    if (left.empty()) return;
    log_ += text + "; ";
    accepted_ = left;
    INFO(log_);
    REQUIRE(known_.assume(text));
  }

  bool occurs(const Parsed& query, bool value) {
    return std::any_of(accepted_.begin(), accepted_.end(),
                       [&](int code) { return truth(points_[code], query) == value; });
  }

  void check_decision(const std::string& text, const Parsed& query, Effort effort) {
    INFO(log_, " ask ", text);
    const Truth answer = known_.solver.decide(query.value, effort);
    if (answer != Truth::unknown) CHECK_FALSE(occurs(query, answer == Truth::no));
  }

  void check_simplified(const Parsed& query) {
    if (query.value->size == 0 || query.value->operand(0)->type != Type::integer) return;
    const Expr operand = query.value->operand(0);
    const Expr simple = known_.solver.simplify(operand);
    const detail::Range range = known_.solver.range(operand);
    CHECK(std::all_of(accepted_.begin(), accepted_.end(), [&](int code) {
      const std::optional<Integer> value = points_[code].integer(operand);
      return !value || (points_[code].integer(simple) == value && range.contains(*value));
    }));
  }

  static std::optional<bool> truth_at(const detail::Model& model, const Parsed& query) {
    Evaluator point;
    for (const detail::Binding& binding : model) point.assign(binding.symbol, binding.integer);
    return truth(point, query);
  }

  void ask() {
    const std::string text = asked_.emplace_back(condition());
    const Parsed query = parse(text);
    INFO(log_, " ask ", text);
    ++tally_.queries;
    check_simplified(query);
    if (random().one_in(2)) check_decision(text, query, Effort::built_in);
    const detail::Judgement judgement =
        known_.solver.prove(query.value, query.defined, with_z3_ ? Effort::full : Effort::built_in);
    REQUIRE(judgement.conclusion != Conclusion::contradiction);
    if (judgement.conclusion == Conclusion::contingent) {
      ++tally_.contingent;
      CHECK(truth_at(judgement.true_at, query) == true);
      CHECK(truth_at(judgement.false_at, query) == false);
    } else if (judgement.conclusion != Conclusion::unknown) {
      ++tally_.proved;
      tally_.proofs_given_to_z3 += with_z3_ ? 1 : 0;
      CHECK_FALSE(occurs(query, judgement.conclusion == Conclusion::never));
    }
  }

  RandomTrees trees_;
  bool with_floats_;
  bool with_z3_;
  Tally& tally_;
  Knowledge known_;
  std::vector<Evaluator> points_;
  std::vector<int> accepted_;
  std::vector<std::string> asked_;
  std::string log_;
};

TEST_CASE("answers agree with evaluation and with Z3") {
  const std::uint64_t wanted = setting("SYMSHAPE_QUERIES", 1500);
  Tally tally;
  for (std::uint64_t seed = setting("SYMSHAPE_SEED", 0); tally.queries < wanted; ++seed) {
    CAPTURE(seed);
    CHECK_NOTHROW(Scenario(seed, tally).run());
  }
  INFO(tally.queries, " queries, ", tally.proved, " proved, ", tally.contingent, " contingent");
  CHECK(tally.proved + tally.contingent >= tally.queries * 8 / 10);
  if (std::getenv("SYMSHAPE_QUERIES"))
    MESSAGE(tally.proofs_given_to_z3, " proofs were given to Z3");
}

}  // namespace
}  // namespace symshape::test

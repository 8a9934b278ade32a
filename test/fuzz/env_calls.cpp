// Calls of a `ShapeEnv`. Each value is also computed in plain integers at a few points, and
// wherever the final lists accept a point, every answer must have been right there.

#include <array>
#include <bitset>
#include <cmath>
#include <symshape/compile.hpp>
#include <symshape/constraints.hpp>
#include <symshape/prove.hpp>

#include "fuzz/choices.hpp"
#include "fuzz/oracles.hpp"
#include "fuzz/target.hpp"
#include "support/random_expression.hpp"

namespace symshape::fuzz {
namespace {

using detail::Integer;

/// The first point holds the hints.
constexpr std::size_t kPoints = 12;
using PointSet = std::bitset<kPoints>;

template <class Predicate>
PointSet points_where(Predicate holds) {
  PointSet points;
  for (std::size_t at = 0; at < kPoints; ++at) points[at] = holds(at);
  return points;
}

struct Number {
  SymInt value;
  std::array<Integer, kPoints> at;
};

struct Condition {
  SymBool value;
  PointSet holds;
};

struct Answer {
  std::string call;
  PointSet right;
};

/// What the environment should know. A rollback restores an earlier copy.
struct Model {
  std::vector<Number> symbols;
  std::vector<Number> numbers;
  std::vector<Condition> conditions;
  std::vector<Answer> answers;
  /// Points that break a promise, or that the model cannot follow.
  PointSet excluded;
  /// Those of them where some number is too large to compute.
  PointSet too_large;
  /// Points where some number has no value. A promise about it is not true there.
  PointSet undefined;
};

class EnvCalls {
 public:
  explicit EnvCalls(std::string_view input) : choices_(input), env_({.use_smt = false}) {}

  void run() {
    try {
      declare();
      while (!choices_.empty()) step();
      succeeds([&] { judge(); });
    } catch (const Fault& fault) {
      throw Fault(fault.what() + ("\nafter:\n" + log_));
    }
  }

 private:
  void step() {
    const std::size_t choice = choices_.below(32);
    if (choice < 3) return declare();
    if (choice < 13) return compute();
    if (choice < 14) return compute_in_floats();
    if (choice < 26) return ask(condition());
    if (choice < 28) return ask(number());
    if (choice < 29) return review();
    if (depth_ < 4) choice == 29 ? transact() : assume(condition());
  }

  bool call(const std::string& text, const std::function<void()>& body) {
    log_ += std::string(2 * depth_, ' ') + text + "\n";
    return succeeds_or_leaves_no_trace(env_, body);
  }

  void answered(PointSet right) {
    const std::size_t start = log_.rfind('\n', log_.size() - 2) + 1;
    model_.answers.push_back({log_.substr(start), right | ~assumed_});
  }

  void declare() {
    const std::int64_t hint = choices_.integer();
    const bool hinted = !choices_.one_in(3);
    const std::int64_t least = std::min(hint, choices_.pick<std::int64_t>({2, 0, 1, -4}));
    const std::int64_t most = std::max<std::int64_t>(hint, 16);
    const std::size_t ends = choices_.below(4);
    SymbolSpec spec{.hint = hinted ? std::optional(hint) : std::nullopt};
    if (ends != 3) spec.min = least;
    if (ends == 2) spec.max = most;
    Number symbol;
    test::Random random(model_.symbols.size());
    for (std::size_t at = 0; at < kPoints; ++at) {
      const bool stays = at == 0 || random.one_in(2);
      symbol.at[at] = stays ? hint : std::clamp(random.between(-4, 16), least, most);
    }
    const std::string text = "symbol(" + std::to_string(least) + ", " + std::to_string(most) +
                             ", ends " + std::to_string(ends) + (hinted ? ", hint " : ", is ") +
                             std::to_string(hint) + ")";
    if (!call(text, [&] { symbol.value = env_.symbol("", spec); })) return;
    model_.symbols.push_back(symbol);
    model_.numbers.push_back(symbol);
  }

  Number number() {
    if (!model_.numbers.empty() && !choices_.one_in(3)) {
      return model_.numbers.rbegin()[std::ptrdiff_t(choices_.below(model_.numbers.size()))];
    }
    Number constant{choices_.integer()};
    constant.at.fill(*constant.value.concrete());
    return constant;
  }

  static std::optional<Integer> apply(const std::string& op, const Integer& a, const Integer& b) {
    return test::Tree{op, {{.constant = a}, {.constant = b}}}.value({});
  }

  Condition condition() {
    using Compare = SymBool (*)(SymInt, SymInt);
    static const std::vector<std::pair<std::string, Compare>> comparisons = {
        {"==", operator== }, {"!=", operator!= }, {"<", operator<}, {">=", operator>= } };
    const auto comparison = choices_.among(comparisons);
    const Number a = number();
    const Number b = number();
    Condition made{true, PointSet().set()};
    succeeds([&] {
      made = {comparison.second(a.value, b.value), points_where([&](std::size_t at) {
                return apply(comparison.first, a.at[at], b.at[at]) == Integer(1);
              })};
      const std::size_t join = model_.conditions.empty() ? 0 : choices_.below(6);
      if (join < 3) return;
      const Condition other = choices_.among(model_.conditions);
      if (join == 3) made = {made.value && other.value, made.holds & other.holds};
      if (join == 4) made = {made.value || other.value, made.holds | other.holds};
      if (join == 5) made = {!other.value, ~other.holds};
    });
    return model_.conditions.emplace_back(made);
  }

  /// Adds a result, unless `symbolic` throws. `plain` gives nothing where Python raises.
  void add_number(const std::string& text, const std::function<SymInt()>& symbolic,
                  const std::function<std::optional<Integer>(std::size_t)>& plain) {
    Number result;
    if (!call(text, [&] { result.value = symbolic(); })) return;
    answered(points_where([&](std::size_t at) {
      std::optional<Integer> value;
      if (!succeeds([&] { value = plain(at); })) {
        model_.excluded.set(at);
        model_.too_large.set(at);
      }
      if (!value) model_.undefined.set(at);
      result.at[at] = value.value_or(0);
      return value.has_value();
    }));
    model_.numbers.push_back(result);
  }

  void compute() {
    using Compute = SymInt (*)(SymInt, SymInt);
    static const std::vector<std::pair<std::string, Compute>> operations = {
        {"+", operator+ },
         {"-", operator- },
          {"*", operator* }, {"//", floordiv},
           {"%", operator% }, {"min", min}, {"max", max}, {"**", pow},
            {"<<", operator<< },
             {">>", operator>> },
              {"&", operator& },
               {"|", operator| }, {"^", operator^ }, {"//", floordiv}, {"%", operator% } };
    const Number a = number();
    const Number b = number();
    const std::string operands = "(" + a.value.str() + ", " + b.value.str() + ")";
    const std::size_t choice = choices_.below(operations.size() + 1);
    if (choice == operations.size()) {
      const Condition test = condition();
      return add_number(
          "select by " + test.value.str() + operands,
          [&] { return select(test.value, a.value, b.value); },
          [&](std::size_t at) { return test.holds[at] ? a.at[at] : b.at[at]; });
    }
    const auto& operation = operations[choice];
    add_number(
        operation.first + operands, [&] { return operation.second(a.value, b.value); },
        [&](std::size_t at) { return apply(operation.first, a.at[at], b.at[at]); });
  }

  void compute_in_floats() {
    const Number a = number();
    const double scale = choices_.pick({0.5, 0.1, 1.5, -0.75, 1.0 / 3});
    const bool up = choices_.one_in(2);
    add_number(
        (up ? "ceil(" : "floor(") + SymFloat(scale).str() + " * (" + a.value.str() + "))",
        [&] { return up ? ceil(to_float(a.value) * scale) : floor(to_float(a.value) * scale); },
        [&](std::size_t at) {
          if (abs(a.at[at]) > Integer(std::int64_t{1} << 60)) model_.excluded.set(at);
          if (model_.excluded[at]) return Integer(0);
          const double product = static_cast<double>(*a.at[at].to_int64()) * scale;
          return Integer(static_cast<std::int64_t>(up ? std::ceil(product) : std::floor(product)));
        });
  }

  void ask(const Condition& question) {
    const SymBool value = question.value;
    const auto is = [&](bool answer) { answered(answer ? question.holds : ~question.holds); };
    const auto try_call = [&](const std::string& name, const std::function<void()>& body) {
      call(name + "(" + value.str() + ")", body);
    };
    switch (choices_.below(8)) {
      case 0:
      case 1:
        return try_call("guard", [&] { is(env_.guard(value)); });
      case 2:
        return try_call("check", [&] { env_.check(value), is(true); });
      case 3:
        return try_call("try_check", [&] { env_.try_check(value) ? is(true) : void(); });
      case 4:
        return try_call("promise", [&] {
          env_.promise(value);
          model_.excluded |= assumed_ & (~question.holds | model_.undefined);
        });
      case 5:
        return try_call("known", [&] {
          const Truth truth = env_.known(value);
          if (truth != Truth::unknown) is(truth == Truth::yes);
        });
      case 6:
        return try_call("prove", [&] {
          const Verdict verdict = prove(env_, value, {.explain = true}).verdict;
          if (verdict == Verdict::always || verdict == Verdict::never)
            is(verdict == Verdict::always);
        });
      default:
        try_call("guard_or", [&] { env_.guard_or(value, false); });
        try_call("guard_size_oblivious", [&] { env_.guard_size_oblivious(value); });
    }
  }

  void ask(const Number& number) {
    const std::string operand = "(" + number.value.str() + ")";
    const auto lies_within = [&](const Bounds& bounds) {
      answered(points_where([&](std::size_t at) {
        return (!bounds.min || number.at[at] >= Integer(*bounds.min)) &&
               (!bounds.max || number.at[at] <= Integer(*bounds.max));
      }));
    };
    const std::size_t choice = choices_.below(4);
    if (choice == 0) call("bounds" + operand, [&] { lies_within(env_.bounds(number.value)); });
    if (choice == 1) {
      call("guard" + operand, [&] {
        const std::int64_t value = env_.guard(number.value);
        lies_within({value, value});
      });
    }
    if (choice < 2) return;
    add_number(
        "simplify" + operand, [&] { return env_.simplify(number.value); },
        [&](std::size_t at) { return number.at[at]; });
  }

  /// Calls that record nothing, but fill caches.
  void review() {
    call("guards()", [&] { env_.guards(), env_.asserts(); });
    if (model_.symbols.empty()) return;
    Constraints constraints;
    const SymInt size = choices_.among(model_.symbols).value;
    const std::size_t kind = choices_.below(3);
    if (kind == 0) constraints.ranges.push_back({size, {choices_.integer(), choices_.integer()}});
    if (kind == 1) constraints.equal.push_back({size, number().value});
    if (kind == 2) constraints.derived.push_back({size, choices_.integer(), choices_.integer()});
    call("check_constraints(" + size.str() + ")", [&] { check_constraints(env_, constraints); });
  }

  void some_steps() {
    ++depth_;
    for (std::size_t left = 1 + choices_.below(6); left > 0 && !choices_.empty(); --left) step();
    --depth_;
  }

  void transact() {
    const Model before = model_;
    ShapeEnv::Transaction transaction(env_);
    log_ += "transaction\n";
    some_steps();
    if (choices_.one_in(2)) return transaction.commit();
    log_ += "rolled back\n";
    model_ = before;
  }

  void assume(const Condition& assumption) {
    std::optional<ShapeEnv::Assume> scope;
    if (!call("assume(" + assumption.value.str() + ")",
              [&] { scope.emplace(env_, assumption.value); })) {
      return;
    }
    const Model before = model_;
    const PointSet outer = std::exchange(assumed_, assumed_ & assumption.holds);
    some_steps();
    assumed_ = outer;
    // What was computed meanwhile is right only under the assumption.
    model_.numbers = before.numbers;
    model_.conditions = before.conditions;
  }

  void judge() {
    require_guards_hold_at_hints(env_);
    require_stored_form_loads(env_);
    const GuardProgram program = compile_guards(env_, scalar_signature(env_));
    const std::vector<SymbolInfo> symbols = env_.symbols();
    require(symbols.size() == model_.symbols.size(), "symbols come and go with transactions");
    for (std::size_t at = 0; at < kPoints; ++at) {
      Assignment point;
      std::vector<std::int64_t> hinted;
      for (std::size_t i = 0; i < symbols.size(); ++i) {
        const std::int64_t value = *model_.symbols[i].at[at].to_int64();
        point.push_back({symbols[i].name, value});
        if (symbols[i].spec.hint) hinted.push_back(value);
      }
      const bool accepted = all_accept(env_.guards(), point);
      // A program can compare an integer that is too large to evaluate.
      const bool is_run = program.accepts({.ints = hinted});
      require(is_run == accepted || (is_run && model_.too_large[at]),
              "compiled guards agree with evaluation", str(point));
      if (accepted && !model_.excluded[at] && all_accept(env_.asserts(), point)) judge(at, point);
    }
  }

  void judge(std::size_t at, const Assignment& point) const {
    for (const Answer& answer : model_.answers) {
      require(answer.right[at], "an answer is right wherever the guards accept",
              answer.call + str(point));
    }
    for (const Number& number : model_.numbers) {
      const std::optional<std::int64_t> expected = number.at[at].to_int64();
      if (!expected || evaluate(number.value, point) == expected) continue;
      require(false, "a value is right wherever the guards accept",
              number.value.str() + " at " + str(point));
    }
  }

  Choices choices_;
  ShapeEnv env_;
  Model model_;
  PointSet assumed_ = PointSet().set();
  std::size_t depth_ = 0;
  std::string log_;
};

}  // namespace

void fuzz_env_calls(std::string_view input) {
  succeeds([&] { EnvCalls(input).run(); });
}

}  // namespace symshape::fuzz

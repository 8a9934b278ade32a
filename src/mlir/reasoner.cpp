#include "mlir/reasoner.hpp"

#include <algorithm>
#include <symshape/loops.hpp>
#include <symshape/prove.hpp>
#include <symshape/simplify.hpp>
#include <variant>

#include "mlir/lowering.hpp"
#include "mlir/meaning.hpp"

namespace symshape::passes {
namespace {

/// Full effort reads every connected fact, so a long function would take quadratic time. Among
/// more than a few it has a budget.
constexpr std::size_t kFewFacts = 256;
constexpr std::size_t kMaxFactsRead = 1'000'000;

std::optional<bool> decided(Truth truth) {
  return truth == Truth::unknown ? std::nullopt : std::optional(truth == Truth::yes);
}

/// That the last of `parts` follows from the others. If all have values everywhere, a premise is
/// left out where the rest holds without it.
SymBool joined(Meaning& meaning, const std::vector<SymBool>& parts, bool is_total) {
  SymBool result = parts.back();
  for (std::size_t i = parts.size() - 1; i-- > 0;) {
    if (!is_total || !meaning.proves(parts[i] || result)) result = !parts[i] || result;
  }
  return result;
}

}  // namespace

Reasoner::Reasoner(Terms& terms, bool use_smt) noexcept : terms_(terms), use_smt_(use_smt) {}

Reasoner::~Reasoner() = default;

template <class Question>
auto Reasoner::ask(const Question& question) noexcept {
  try {
    if (!meaning_) meaning_ = std::make_unique<Meaning>(terms_, use_smt_);
    while (meaning_->fact_count() < facts_.size()) {
      meaning_->push_fact(facts_[meaning_->fact_count()]);
    }
    return question(*meaning_);
  } catch (const std::exception&) {
    return decltype(question(*meaning_))();
  }
}

void Reasoner::assume(Term fact) noexcept {
  // One by one, each part may show that the next does not wrap.
  for (const Term part : terms_.conjuncts(fact)) facts_.push_back(part);
}

void Reasoner::leave() noexcept {
  facts_.resize(scopes_.back());
  scopes_.pop_back();
  while (meaning_ && meaning_->fact_count() > facts_.size()) meaning_->pop_fact();
}

std::optional<bool> Reasoner::truth(Term condition) noexcept {
  return ask([&](Meaning& meaning) {
    return decided(meaning.env().known(meaning.condition(condition), Effort::built_in));
  });
}

std::optional<bool> Reasoner::truth_at_length(Term condition) noexcept {
  return ask([&](Meaning& meaning) {
    const bool is_affordable =
        facts_.size() <= kFewFacts || (facts_read_ += facts_.size()) <= kMaxFactsRead;
    const Effort effort = is_affordable ? Effort::full : Effort::built_in;
    return decided(meaning.env().known(meaning.condition(condition), effort));
  });
}

bool Reasoner::follows(Term condition) noexcept {
  return truth_at_length(condition) == true ||
         ask([](Meaning& meaning) { return meaning.is_unreachable(); });
}

bool Reasoner::same(Term a, Term b) noexcept {
  return a == b || ask([&](Meaning& meaning) {
           const SymInt first = meaning.env().simplify(meaning.low_bits(a).value);
           return first.identical(meaning.env().simplify(meaning.low_bits(b).value));
         });
}

std::optional<Wide> Reasoner::fixed(Term number) noexcept {
  return ask([&](Meaning& meaning) -> std::optional<Wide> {
    const auto value = meaning.env().simplify(meaning.low_bits(number).value).concrete();
    return value ? terms_.constant_of(terms_.constant(*value, terms_[number].width)) : std::nullopt;
  });
}

std::optional<Term> Reasoner::simplest(Term number, bool never_wraps) noexcept {
  return ask([&](Meaning& meaning) {
    const Node node = terms_[number];
    ShapeEnv& env = meaning.env();
    const SymInt simple = LoopNest(env).simplify(env.simplify(meaning.low_bits(number).value));
    // Under the promise the operands fit, which is often all that bounds the new steps.
    SymBool operands_fit = true;
    for (std::size_t i = 0; never_wraps && node.arity == 2 && i < 2; ++i) {
      const SymInt operand = meaning.as_signed(node.operand[i]).value;
      operands_fit = operands_fit && meaning.inside({operand, {}}, Interval::of_signed(node.width));
    }
    const Branch promised(env, operands_fit);
    return lower_number(meaning, terms_, simple, node.width, never_wraps);
  });
}

std::optional<std::string> Reasoner::counterexample(Term condition) noexcept {
  return ask([&](Meaning& meaning) -> std::optional<std::string> {
    ShapeEnv& env = meaning.env();
    if (meaning.is_unreachable()) return std::nullopt;
    // Only a contingent query has witnesses, and the free symbol lets this one be true.
    const Proof proof = prove(env, meaning.condition(condition) || env.input("") == 0);
    if (proof.verdict != Verdict::contingent) return std::nullopt;
    std::string text;
    for (const WitnessValue& entry : proof.false_at) {
      const std::optional<Term> symbol = meaning.term_of(env.find_symbol(entry.name)->value);
      if (!symbol || terms_.symbol_of(*symbol).name.empty()) continue;
      text += (text.empty() ? "" : ", ") + entry.name + " = " + std::get<SymInt>(entry.value).str();
    }
    return text;
  });
}

std::optional<std::vector<EntryCondition>> Reasoner::minimize(
    const std::vector<Clause>& clauses) noexcept {
  // Each is read under those before it, which leaves their conjunction as it is.
  std::vector<SymBool> guards;
  enter();
  for (const Clause& clause : clauses) {
    std::vector<SymBool> parts;
    enter();
    const auto read = [&](Term part) {
      ask([&](Meaning& meaning) {
        parts.push_back(meaning.env().simplify(meaning.condition(part)));
        return true;
      });
      assume(part);
    };
    std::ranges::for_each(clause.premises, read);
    read(clause.conclusion);
    leave();
    const Term whole = terms_.implication(clause);
    ask([&](Meaning& meaning) {
      if (parts.size() <= clause.premises.size()) return false;
      guards.push_back(joined(meaning, parts, !terms_[whole].may_divide_by_zero));
      return true;
    });
    assume(whole);
  }
  leave();
  if (guards.size() != clauses.size()) return std::nullopt;
  return ask([&](Meaning& meaning) -> std::optional<std::vector<EntryCondition>> {
    std::vector<EntryCondition> fewest;
    for (const SimplifiedGuard& guard : simplify_guards(meaning.env(), guards).guards) {
      const std::optional<Term> term = lower_condition(meaning, terms_, guard.condition);
      if (!term) return std::nullopt;
      fewest.push_back({*term, guard.text});
    }
    return fewest;
  });
}

}  // namespace symshape::passes

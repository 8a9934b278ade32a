#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <symshape/branch.hpp>
#include <symshape/shape_env.hpp>
#include <utility>
#include <vector>

#include "mlir/terms.hpp"

namespace symshape::passes {

/// What terms are as unbounded integers, under a stack of facts. A term is translated when it is
/// first needed, and the translation lasts as long as the facts that it was made under.
class Meaning {
 public:
  struct Number {
    SymInt value;
    Interval range;
  };

  Meaning(const Terms& terms, bool use_smt);
  ~Meaning();

  ShapeEnv& env() { return env_; }
  std::size_t fact_count() const { return facts_.size(); }
  void push_fact(Term fact);
  void pop_fact();
  /// Whether the facts were found to contradict each other.
  bool is_unreachable() const;

  SymBool condition(Term term);
  /// A number with the same low bits as `term`. Sums and products need no more, so a wrap that
  /// cancels out is never seen.
  Number low_bits(Term term);
  Number as_signed(Term term);
  /// The term that a symbol of the environment stands for.
  std::optional<Term> term_of(SymInt symbol) const;

  bool proves(SymBool claim) { return env_.known(claim, Effort::built_in) == Truth::yes; }
  /// That `number` is within `limits`.
  SymBool inside(const Number& number, const Interval& limits);

 private:
  struct Entry {
    std::optional<Number> number;
    std::optional<SymInt> wrapped;
    std::optional<SymBool> condition;
  };
  struct Fact {
    std::size_t translated_before = 0;
    std::optional<Branch> scope;
  };

  Entry& entry(Term term);
  /// The entry, to be forgotten with the newest fact.
  Entry& note(Term term);
  SymInt constant(Wide value);
  SymInt combine(SymKind kind, SymInt a, SymInt b);
  Number new_symbol(const Symbol& symbol);
  Number as_unsigned(Term term);
  bool has_no_sign(Number& number);

  Number translate_number(const Node& node);
  Number ring_operation(Code code, const Number& a, const Number& b);
  Number division(const Node& node);
  Number extremum(const Node& node);
  Number bit_operation(const Node& node);
  SymBool translate_condition(const Node& node);
  SymBool comparison(const Node& node);

  const Terms& terms_;
  ShapeEnv env_;
  std::vector<Entry> entries_;
  std::vector<Term> translated_;
  std::vector<std::pair<SymInt, Term>> symbols_;
  std::list<Fact> facts_;
};

}  // namespace symshape::passes

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mlir/terms.hpp"

namespace symshape::passes {

class Meaning;

struct EntryCondition {
  Term term;
  std::string text;
};

/// Answers questions about terms under scoped facts. MLIR is built without exceptions, so the
/// engine's end here: a question that fails has no answer.
class Reasoner {
 public:
  Reasoner(Terms& terms, bool use_smt) noexcept;
  ~Reasoner();

  /// `leave` forgets what was assumed since the matching `enter`.
  void enter() noexcept { scopes_.push_back(facts_.size()); }
  void leave() noexcept;
  void assume(Term fact) noexcept;

  std::optional<bool> truth(Term condition) noexcept;
  /// The same with more effort, for what is worth it.
  std::optional<bool> truth_at_length(Term condition) noexcept;
  /// Whether `condition` is shown to hold, or the facts to be impossible.
  bool follows(Term condition) noexcept;
  /// Whether the facts' equalities make the two numbers one expression.
  bool same(Term a, Term b) noexcept;
  /// The constant that the facts' ranges leave for `number`.
  std::optional<Wide> fixed(Term number) noexcept;
  /// The cheapest equal term found; see `lower_number`.
  std::optional<Term> simplest(Term number, bool never_wraps) noexcept;
  /// Values of the named symbols, as `n = 1, i0 = 0`, at which the facts hold and `condition`
  /// fails.
  std::optional<std::string> counterexample(Term condition) noexcept;
  /// A short list that accepts just what `clauses` accept. Ask it with no facts.
  std::optional<std::vector<EntryCondition>> minimize(const std::vector<Clause>& clauses) noexcept;

 private:
  template <class Question>
  auto ask(const Question& question) noexcept;

  Terms& terms_;
  bool use_smt_;
  std::unique_ptr<Meaning> meaning_;  // Made, and told the facts, only when there is a question.
  std::vector<Term> facts_;
  std::vector<std::size_t> scopes_;
  std::size_t facts_read_ = 0;
};

}  // namespace symshape::passes

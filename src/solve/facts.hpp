#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "expr/arena.hpp"
#include "solve/answers.hpp"
#include "solve/range.hpp"
#include "solve/real_range.hpp"

namespace symshape::detail {

/// What the facts say of one node beyond what follows from its operands. A boolean node is true.
/// A sum has no constant, no common divisor, and a positive first coefficient.
struct Statement {
  Expr node = nullptr;
  Range range;
  RealRange real;
  std::vector<Expr> symbols;
  /// The same as a condition, once a search has needed that.
  mutable Expr condition = nullptr;
  /// It still holds, but simpler statements say the same.
  bool retired = false;
  bool is_news = false;
};

/// The store of what is known, with its undo trail. It draws no conclusions.
///
/// The facts that were given hold exactly where the replacements and the statements that are not
/// retired do.
class Facts {
 public:
  /// A state of the facts: what `now()` and `mark()` were.
  struct Moment {
    std::uint64_t time = 0;
    std::size_t mark = 0;
  };

  explicit Facts(Arena& arena) : arena_(arena) {}

  void declare(Expr symbol, const Declaration& declaration);
  const Declaration& declaration(Expr symbol) const { return state(symbol).declaration; }
  std::span<const Expr> declared() const { return declared_; }

  void add_given(Expr fact);
  std::span<const Expr> given() const { return given_; }

  /// The statement on `node`, or on the negation of a boolean, or null.
  const Statement* statement(Expr node) const {
    return node->id < places_.size() && places_[node->id] ? &statements_[places_[node->id] - 1]
                                                          : nullptr;
  }
  /// The nodes above `symbol` that have a statement.
  std::span<const Expr> mentions(Expr symbol) const { return state(symbol).mentions; }
  /// Whether a sum over these symbols can have a statement.
  bool may_relate(std::uint64_t symbol_mask) const { return (symbol_mask & ~related_) == 0; }
  /// These replace the node's earlier statement.
  void state(Expr node, const Range& range);
  void state(Expr node, const RealRange& range);
  void retire(Expr node);

  Expr replacement(Expr symbol) const { return state(symbol).replacement; }
  Moment replaced_at(Expr symbol) const { return state(symbol).replaced_at; }
  void replace(Expr symbol, Expr value);
  /// How deep `symbol` lies under replacements that are not linear.
  unsigned nesting(Expr symbol) const { return state(symbol).nesting; }
  void raise_nesting(Expr symbol, unsigned nesting);

  /// A statement that began, changed or came back and has not been dismissed since, or null.
  const Statement* latest_news() const { return news_.empty() ? nullptr : statement(news_.back()); }
  void dismiss_news();

  std::size_t mark() const { return trail_.size(); }
  void roll_back(std::size_t mark);

  /// Advances with each change, and is never 0.
  std::uint64_t now() const { return clock_; }
  /// Whether nothing about these symbols has changed since `time`.
  bool unchanged_since(std::uint64_t time, std::uint64_t symbol_mask) const {
    if (time == clock_) return true;
    for (; symbol_mask != 0; symbol_mask &= symbol_mask - 1) {
      if (changed_at_[std::countr_zero(symbol_mask)] > time) return false;
    }
    return time != 0;
  }
  /// Whether the facts of that moment all still hold.
  bool still_holds(Moment moment) const {
    const auto [time, mark] = moment;
    return mark == 0 || (mark <= trail_.size() && trail_[mark - 1].time <= time);
  }
  /// Covers each symbol that facts connect to those of `symbol_mask`.
  std::uint64_t connected(std::uint64_t symbol_mask) const;

 private:
  struct SymbolState {
    Declaration declaration;
    Expr replacement = nullptr;
    Moment replaced_at;
    unsigned nesting = 0;
    std::vector<Expr> mentions;
  };
  enum class Action : std::uint8_t { given, created, narrowed, retired, replaced, nested };
  struct Change {
    Action action;
    Expr node;
    std::uint64_t time;
    Range range;  // What `narrowed` overwrote.
    RealRange real;
    bool was_retired = false;
    unsigned nesting = 0;  // What `nested` overwrote.
  };

  const SymbolState& state(Expr symbol) const {
    return symbol->index < symbols_.size() ? symbols_[symbol->index] : undeclared_;
  }
  SymbolState& writable(Expr symbol);
  Statement& stated(Expr node) { return statements_[places_[node->id] - 1]; }
  Statement& open(Expr node);
  void place(Expr node, std::size_t place);
  void announce(Statement& statement);
  void touch(std::uint64_t symbol_mask);
  void link(std::uint64_t symbol_mask);
  void undo(const Change& change);

  Arena& arena_;
  SymbolState undeclared_;
  std::vector<SymbolState> symbols_;  // By `Node::index`.
  std::vector<Expr> declared_;
  std::vector<Expr> given_;
  std::vector<Statement> statements_;
  std::vector<std::uint32_t> places_;  // By node id: one more than the statement's place.
  std::vector<Expr> news_;
  std::vector<Change> trail_;
  std::uint64_t clock_ = 1;
  std::array<std::uint64_t, 64> changed_at_{};
  // These two only grow, which costs time after a roll-back but is safe.
  std::uint64_t related_ = 0;
  std::vector<std::uint64_t> components_;
};

}  // namespace symshape::detail

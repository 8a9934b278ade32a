#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "expr/evaluate.hpp"
#include "solve/answers.hpp"
#include "solve/facts.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

/// Keeps one point at which the facts hold, at first the hints, and tries points near it. Moving a
/// symbol rechecks only the statements that mention it.
///
/// Conditions must be simplified, for replaced symbols have no value here.
class Prober {
 public:
  Prober(Facts& facts, Ranges& ranges) : facts_(facts), ranges_(ranges) {}

  /// Moves the point until the facts hold there. Gives null, or a statement that it cannot meet.
  const Statement* settle();
  /// Moves the point to a model of some statements, and of all that are connected to them.
  void move_to(const Model& model);

  // These need a point that has settled.
  std::optional<bool> truth(Expr condition);
  /// Moves to a nearby point at which `condition` is true, if it finds one.
  bool reach(Expr condition);
  enum class Probe : std::uint8_t { missed, met_some, met_all };
  /// Looks for a nearby point that gives `condition` this `value`, and meets the first `breadth`
  /// statements about each symbol that moves. The point stays where it is.
  Probe probe(Expr condition, bool value, std::size_t breadth);
  /// Whether `condition` fails where all its symbols are large, or all but one, as far as the first
  /// `breadth` statements about each allow. A product can hide from `probe` behind a factor of 0.
  bool fails_at_corner(Expr condition, std::size_t breadth);
  /// Moves large values towards 0 while `condition` stays true.
  void shrink(Expr condition);
  /// The value of `expr`, which stands for `symbol`.
  std::optional<Binding> read(Expr symbol, Expr expr);

 private:
  /// What a move is for: a value of a condition, or meeting a statement.
  struct Aim {
    Expr node;
    bool value;
    const Statement* statement;
    std::size_t breadth = SIZE_MAX;
  };

  void place(std::span<const Expr> symbols);
  void set(const Binding& binding);
  bool can_go_on();
  Binding nearest(Expr symbol, bool to_hint);
  bool is_met(const Statement& statement);
  bool is_met(const Aim& aim);
  bool keeps_facts(Expr symbol, std::size_t breadth);
  bool attempt(const Aim& aim, std::span<const Binding> moves, bool stay);
  bool approach(const Aim& aim, bool stay);
  bool pursue(const Aim& aim, std::span<const Expr> symbols, bool stay);
  bool move_integer(const Aim& aim, Expr symbol, bool stay);
  bool move_real(const Aim& aim, Expr symbol, bool stay);
  void add_roots(Expr node, Wide level, Expr symbol, std::vector<Wide>& roots);

  Facts& facts_;
  Ranges& ranges_;
  Evaluator evaluator_;
  std::vector<Binding> point_;  // By `Node::index`; without a symbol until it is placed.
  std::vector<Expr> symbols_;
  std::vector<Binding> moves_;
  std::vector<Binding> undo_;
  std::vector<Wide> candidates_;
  std::uint64_t paid_work_ = 0;  // The evaluator's work that the reserve has been charged for.
  bool skipped_ = false;         // Whether the last attempt left a statement unchecked.
};

}  // namespace symshape::detail

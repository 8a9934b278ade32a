#include "solve/linear_pieces.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "expr/sum_builder.hpp"
#include "solve/eliminator.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxPieceExtrema = 8;
constexpr std::size_t kMaxPieceOperands = 5;
constexpr std::size_t kMaxPieceVariables = 64;
constexpr std::size_t kMaxCells = 32;
constexpr std::size_t kMaxPieces = 6;
constexpr std::int64_t kPieceSteps = 6'000;

/// How an expression compares with the wanted value, as a bit for each cell.
struct Standing {
  std::uint64_t at_least = 0;
  std::uint64_t at_most = 0;

  /// Of a `min` or `max` without operands.
  static Standing of_empty(Kind kind) {
    return kind == Kind::min ? Standing{UINT64_MAX, 0} : Standing{0, UINT64_MAX};
  }
  Standing with(Kind kind, const Standing& other) const {
    if (kind == Kind::min) return {at_least & other.at_least, at_most | other.at_most};
    return {at_least | other.at_least, at_most & other.at_most};
  }
};

class Pieces {
 public:
  Pieces(Arena& arena, Ranges& ranges, Expr whole)
      : arena_(arena), ranges_(ranges), whole_(whole) {}

  Expr rejoin() {
    if (!gather(whole_)) return nullptr;
    winners_.resize(extrema_.size());
    if (!find_cells(0)) return nullptr;
    standings_.resize(pieces_.size());
    for (std::size_t cell = 0; cell < cells_.size(); ++cell) compare_pieces(cell);
    return smallest_form();
  }

 private:
  struct Cell {
    std::vector<Expr> margins;  // None is negative in the cell.
    Expr value;
  };

  /// Lists the extrema, inner ones first, and makes every other monomial a variable.
  bool gather(Expr integer) {
    const Terms terms(integer);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Expr monomial = terms.monomial(i);
      if (std::ranges::count(is_extremum(monomial) ? extrema_ : variables_, monomial) != 0)
        continue;
      if (!is_extremum(monomial)) {
        if (variables_.size() == kMaxPieceVariables) return false;
        add_variable(monomial);
        continue;
      }
      if (++entered_ > kMaxPieceExtrema || monomial->size > kMaxPieceOperands) return false;
      for (const Expr operand : monomial->operands()) {
        if (!gather(operand)) return false;
      }
      extrema_.push_back(monomial);
    }
    return true;
  }

  void add_variable(Expr monomial) {
    variables_.push_back(monomial);
    const Range range = ranges_.of(monomial);
    Eliminator::Entry own{eliminator_.add_variable(), 1};
    if (range.has_min()) eliminator_.add({&own, 1}, -range.min, false, 0);
    own.coefficient = -1;
    if (range.has_max()) eliminator_.add({&own, 1}, range.max, false, 0);
  }

  Expr with_winners(Expr integer) {
    const Terms terms(integer);
    SumBuilder total(arena_);
    total.add(terms.constant());
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto found = std::ranges::find(extrema_, terms.monomial(i));
      total.add(terms.coefficient(i),
                found == extrema_.end() ? terms.monomial(i) : winners_[found - extrema_.begin()]);
    }
    return total.finish();
  }

  /// A row that is too large is dropped, which only makes a cell seem larger.
  void require(Expr margin) {
    const Terms terms(margin);
    row_.clear();
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const auto place = std::ranges::find(variables_, terms.monomial(i)) - variables_.begin();
      row_.push_back({static_cast<std::uint32_t>(place), terms.coefficient(i).small()});
    }
    eliminator_.add(row_, saturate(terms.constant()), false, 1);
  }

  bool is_impossible() { return eliminator_.solve(budget_) == Outcome::impossible; }

  /// Tries each winner of this extremum and of the later ones. A tie goes to the first operand.
  bool find_cells(std::size_t next) {
    if (next == extrema_.size()) {
      const Expr value = with_winners(whole_);
      if (std::ranges::count(pieces_, value) == 0) pieces_.push_back(value);
      cells_.push_back({margins_, value});
      return cells_.size() <= kMaxCells && pieces_.size() <= kMaxPieces;
    }
    const Integer sign = extrema_[next]->kind == Kind::max ? 1 : -1;
    std::vector<Expr> options;
    for (const Expr operand : extrema_[next]->operands()) options.push_back(with_winners(operand));
    const std::size_t rows = eliminator_.mark();
    const std::size_t margins = margins_.size();
    for (std::size_t winner = 0; winner < options.size(); ++winner) {
      for (std::size_t other = 0; other < options.size(); ++other) {
        if (other == winner) continue;
        const Term lead[] = {{sign, options[winner]}, {-sign, options[other]}};
        require(margins_.emplace_back(arena_.sum(lead, other < winner ? -1 : 0)));
      }
      winners_[next] = options[winner];
      if (!is_impossible() && !find_cells(next + 1)) return false;
      eliminator_.retract(rows);
      margins_.resize(margins);
    }
    return true;
  }

  void compare_pieces(std::size_t place) {
    const Cell& cell = cells_[place];
    for (const Expr margin : cell.margins) require(margin);
    const std::size_t rows = eliminator_.mark();
    const auto never_exceeds = [&](Expr a, Expr b) {
      if (a == b) return true;
      const Term excess[] = {{1, a}, {-1, b}};
      require(arena_.sum(excess, -1));
      const bool never = is_impossible();
      eliminator_.retract(rows);
      return never;
    };
    const std::uint64_t bit = std::uint64_t{1} << place;
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if (never_exceeds(cell.value, pieces_[i])) standings_[i].at_least |= bit;
      if (never_exceeds(pieces_[i], cell.value)) standings_[i].at_most |= bit;
    }
    eliminator_.retract(0);
  }

  /// A set of pieces is a bit for each.
  Standing standing_of(Kind kind, unsigned set) const {
    Standing all = Standing::of_empty(kind);
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if ((set >> i & 1) != 0) all = all.with(kind, standings_[i]);
    }
    return all;
  }

  ExprList members_of(unsigned set) const {
    ExprList members;
    for (std::size_t i = 0; i < pieces_.size(); ++i) {
      if ((set >> i & 1) != 0) members.push_back(pieces_[i]);
    }
    return members;
  }

  Expr smallest_form() {
    const std::uint64_t everywhere = (std::uint64_t{1} << cells_.size()) - 1;
    const unsigned all = (1U << pieces_.size()) - 1;
    Expr best = nullptr;
    for (const Kind outer : {Kind::max, Kind::min}) {
      const Kind inner = outer == Kind::max ? Kind::min : Kind::max;
      for (unsigned inside = 1; inside <= all; ++inside) {
        const Standing core = standing_of(inner, inside);
        for (unsigned outside = 0; outside <= all; ++outside) {
          if ((inside & outside) != 0) continue;
          const Standing form = core.with(outer, standing_of(outer, outside));
          if ((form.at_least & form.at_most & everywhere) != everywhere) continue;
          ExprList operands = members_of(outside);
          operands.push_back(arena_.extremum(inner, as_span(members_of(inside))));
          const Expr candidate = arena_.extremum(outer, as_span(operands));
          if (!best || candidate->weight < best->weight) best = candidate;
        }
      }
    }
    return best;
  }

  Arena& arena_;
  Ranges& ranges_;
  Expr whole_;
  SolverOptions uncancelled_;
  Budget budget_{kPieceSteps, uncancelled_, ranges_.reserve()};
  Eliminator eliminator_;
  std::vector<Eliminator::Entry> row_;
  std::vector<Expr> variables_;
  std::vector<Expr> extrema_;
  std::size_t entered_ = 0;

  // Of the cell that is being found.
  std::vector<Expr> winners_;
  std::vector<Expr> margins_;

  std::vector<Cell> cells_;
  std::vector<Expr> pieces_;
  std::vector<Standing> standings_;
};

}  // namespace

Expr from_linear_pieces(Arena& arena, Ranges& ranges, Expr integer) {
  return Pieces(arena, ranges, integer).rejoin();
}

}  // namespace symshape::detail

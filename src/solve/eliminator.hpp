#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "solve/answers.hpp"
#include "solve/budget.hpp"
#include "solve/range.hpp"

namespace symshape::detail {

/// Decides linear constraints over the integers by eliminating variables, as in Pugh's Omega test.
///
/// A variable goes by pairing each lower bound with each upper bound, and each new row is divided
/// by the gcd of its coefficients. If no rows are left, values are found in reverse order. Where
/// the pairing is not exact for integers and leaves a gap, the dark shadow and the splinters settle
/// it.
class Eliminator {
 public:
  struct Entry {
    std::uint32_t variable;
    std::int64_t coefficient;
  };
  /// A set of case splits, a bit for each.
  using Reasons = std::uint64_t;

  void clear();
  std::uint32_t add_variable() { return variables_++; }
  /// Adds `constant + entries >= 0`, or `== 0`. A variable comes once. A row with reasons can be
  /// retracted; any other stays.
  void add(std::span<Entry> entries, Wide constant, bool equality, Reasons reasons);
  std::size_t mark() const { return assumed_.size(); }
  void retract(std::size_t mark) { assumed_.resize(mark); }
  /// How many rows with reasons were too large to add.
  std::size_t dropped() const { return dropped_; }

  /// `found` leaves out any row whose numbers were too large, so its values need checking.
  Outcome solve(Budget& budget);
  /// After `found`; as near to 0 as the order of elimination allows.
  Wide value(std::uint32_t variable) const { return values_[variable]; }
  /// After `impossible`: the splits that it rests on.
  Reasons conflict() const { return conflict_; }

 private:
  /// Its entries are `pool_[begin, begin + size)`, by variable.
  struct Row {
    Wide constant;
    Reasons reasons;
    std::uint32_t begin;
    std::uint16_t size;
    bool equality;
  };
  using Rows = std::vector<Row>;
  /// An eliminated variable, and its rows in `saved_`.
  struct Step {
    std::uint32_t variable;
    std::uint32_t begin;
    std::uint32_t end;
  };
  struct Usage {
    std::uint32_t lower = 0;
    std::uint32_t upper = 0;
    std::uint32_t next = 0;  // The end of its rows in `occurrences_`.
    bool steep_lower = false;
    bool steep_upper = false;

    bool is_exact() const { return !steep_lower || !steep_upper; }
    std::int64_t growth() const { return std::int64_t{lower} * upper - lower - upper; }
  };

  std::span<const Entry> entries(const Row& row) const {
    return {pool_.data() + row.begin, row.size};
  }
  std::int64_t coefficient(const Row& row, std::uint32_t variable) const;
  void finish(Row row, Rows& into);
  void combine(const Row& a, std::int64_t times_a, const Row& b, std::int64_t times_b, Wide offset,
               Rows& into);
  Outcome run(Rows& rows, unsigned nesting);
  bool merge_parallel(Rows& rows);
  bool eliminate_equality(Rows& rows);
  void count_usage(const Rows& rows);
  bool eliminate_exact(Rows& rows);
  Step save(std::uint32_t variable, std::span<const std::uint32_t> places, const Rows& rows);
  void pair_up(const Step& step, bool dark, Rows& into);
  Outcome eliminate_inexact(const Rows& rows, unsigned nesting);
  Outcome try_splinters(const Rows& rows, const Step& step, unsigned nesting);
  bool choose_value(const Step& step);

  std::uint32_t variables_ = 0;
  std::size_t dropped_ = 0;
  std::vector<Entry> pool_;
  Rows lasting_;
  Rows assumed_;

  // Of one `solve`, and kept only for their memory.
  Budget* budget_ = nullptr;
  Reasons conflict_ = 0;
  std::vector<Wide> values_;
  std::vector<Step> steps_;
  Rows working_;
  Rows saved_;
  Rows spare_;
  std::vector<std::pair<std::uint32_t, std::int64_t>> upper_bounds_;  // In `saved_`, and how steep.
  std::vector<Usage> usage_;
  std::vector<std::uint32_t> occurrences_;
  std::vector<std::uint32_t> table_;
  std::vector<std::uint8_t> taken_;
};

}  // namespace symshape::detail

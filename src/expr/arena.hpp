#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/integer.hpp"
#include "expr/node.hpp"
#include "expr/node_store.hpp"
#include "expr/scale.hpp"

namespace symshape::detail {

/// A product that would expand to more terms than this stays factored.
inline constexpr std::size_t kMaxExpandedTerms = 256;
/// A power of a higher constant degree stays a `pow`.
inline constexpr std::int64_t kMaxExpandedDegree = 16;
/// A `min` or `max` of more operands is an error of kind `limit`.
inline constexpr std::size_t kMaxExtremumOperands = 512;
/// So is a product of more factors.
inline constexpr std::size_t kMaxFactors = 1024;
/// So is a sum of more terms, which no printed text has.
inline constexpr std::size_t kMaxTerms = 262'144;
/// So is an `and` or an `or` of more operands.
inline constexpr std::size_t kMaxOperands = 32'768;
/// So is an `and` or an `or` of more operands that may lack a value. Where it has one is a
/// condition of quadratic size.
inline constexpr std::size_t kMaxPartialOperands = 256;

struct Term {
  Integer coefficient;
  Expr expr;
};

/// Owns expressions and builds them in canonical form. It knows no facts, and nothing is undone.
///
/// A result has the value of the operation asked for *wherever that has one*: `x // x` is 1. Who
/// divides by what may be zero keeps `domain(...)` as a condition. An operation that never has a
/// value, such as `x // 0`, is an error of kind `arithmetic`. Passing a limit is one of kind
/// `limit`.
class Arena {
 public:
  /// The number of nodes, and so a bound on their ids.
  std::size_t size() const { return store_.size(); }
  std::size_t bytes() const { return store_.bytes(); }
  void charge(std::size_t bytes) { store_.charge(bytes); }
  /// A measure of the time that building has taken so far, for budgets.
  std::uint64_t work() const { return store_.work(); }
  NodeStore::Allowance allow(std::size_t bytes) { return {store_, bytes}; }

  /// A new symbol, whatever its name. Looking names up is the owner's job.
  Expr symbol(std::string_view name, Type type = Type::integer);
  std::span<const Expr> symbols() const { return symbols_; }

  Expr integer(const Integer& value);
  Expr real(double value);
  Expr boolean(bool value);

  // Integers.
  Expr add(Expr a, Expr b);
  Expr add(Expr a, const Integer& b);
  Expr sub(Expr a, Expr b);
  Expr neg(Expr a);
  Expr mul(Expr a, Expr b);
  Expr mul(Expr a, const Integer& b);
  /// `constant + coefficient * expr + ...`, for any integer expressions in any order.
  Expr sum(std::span<const Term> terms, const Integer& constant = 0);
  /// A monomial that stands for `sum`; see long_sums.hpp.
  Expr group(Expr sum) { return store_.group(sum); }
  Expr product(std::span<const Expr> operands);
  Expr floordiv(Expr a, Expr b);
  Expr floordiv(Expr a, const Integer& b);
  Expr ceildiv(Expr a, Expr b);
  /// `a / b` for a positive `b`, rounded to the nearest integer, and to the even one on a tie.
  Expr nearest_quotient(Expr a, const Integer& b);
  Expr mod(Expr a, Expr b);
  Expr mod(Expr a, const Integer& b);
  /// The polynomial `q` with `a == q * b`, or null if there is none. `b` is not the constant 0.
  Expr exact_quotient(Expr a, Expr b);
  Expr min(Expr a, Expr b);
  Expr max(Expr a, Expr b);
  /// `kind` is `min` or `max`; there is at least one operand.
  Expr extremum(Kind kind, std::span<const Expr> operands);
  Expr abs(Expr a);
  Expr pow(Expr base, Expr exponent);
  Expr shift_left(Expr a, Expr count);
  Expr shift_right(Expr a, Expr count);
  /// `kind` is `bit_and`, `bit_or` or `bit_xor`.
  Expr bitwise(Kind kind, Expr a, Expr b);

  /// The two branches have one type, which may be any.
  Expr select(Expr condition, Expr then, Expr otherwise);

  // Reals. `kind` is one of `floor` to `real_log2`, with operands of the types that it names.
  Expr real_op(Kind kind, Expr a);
  Expr real_op(Kind kind, Expr a, Expr b);

  // Comparisons of integers, reals, or one of each.
  Expr eq(Expr a, Expr b);
  Expr ne(Expr a, Expr b);
  Expr lt(Expr a, Expr b);
  Expr le(Expr a, Expr b);
  Expr gt(Expr a, Expr b) { return lt(b, a); }
  Expr ge(Expr a, Expr b) { return le(b, a); }
  /// `p >= 0`, `p == 0` or `p != 0`, for `kind` `ge`, `eq` or `ne`.
  Expr compare_to_zero(Kind kind, Expr p);

  /// Cached in the node, so it costs a load after the first time.
  Expr logical_not(Expr a);
  Expr logical_and(Expr a, Expr b);
  Expr logical_or(Expr a, Expr b);
  /// `kind` is `logical_and` or `logical_or`; any number of operands.
  Expr connective(Kind kind, std::span<const Expr> operands);

  /// The operation of `node` on other operands, as many as it has. A sum keeps its coefficients.
  Expr rebuild(Expr node, std::span<const Expr> operands);

  /// Where the operation `kind` has a value, given that its operands have: `b != 0` for a division,
  /// `b >= 0` for `pow`, and so on. It leaves out an overflow that needs a symbol past 64 bits.
  Expr domain(Kind kind, Expr a, Expr b = nullptr);

 private:
  friend class Relocation;
  friend class SumBuilder;

  enum class Memo : std::uint8_t { add, sub, mul, floordiv, mod, eq, lt, le };
  struct Recent {
    std::uint64_t operands = 0;
    Expr result = nullptr;
  };
  static constexpr std::size_t kRecentResults = 1024;

  /// The result of `build`, which is skipped if it ran on these operands a short while ago.
  template <class Build>
  Expr memoised(Memo operation, Expr a, Expr b, Build build) {
    if (recent_.empty()) {
      if (size() < 96) return build();  // A small arena does not repay the table.
      recent_.resize(kRecentResults);
    }
    // The operation only shifts the slot, so equal keys in one slot have equal operations.
    const std::uint64_t key = std::uint64_t{a->id} << 32 | b->id;
    const std::size_t slot = (key * 0x9E3779B97F4A7C15 >> 48) + static_cast<std::size_t>(operation);
    Recent& recent = recent_[slot % kRecentResults];
    if (recent.result == nullptr || recent.operands != key) recent = {key, build()};
    return recent.result;
  }

  Expr node(Kind kind, Type type, Expr a, Expr b = nullptr);
  Expr expand_product(Expr a, Expr b);
  Expr divide_by_symbolic(Kind kind, Expr a, Expr b);
  Expr compare_reals(Kind kind, Expr a, Expr b);

  NodeStore store_;
  std::vector<Recent> recent_;
  Expr booleans_[2] = {};
  Expr small_integers_[17] = {};
  std::vector<Expr> symbols_;
  Scales scales_;
};

}  // namespace symshape::detail

#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/integer.hpp"

namespace symshape::detail {

struct Node;
/// Nodes are interned, so two expressions of one arena are the same if their pointers are.
using Expr = const Node*;

/// No node is deeper, so a walk may recurse. Nodes are shared: a walk must memoise by `id`, unless
/// `weight` is small.
inline constexpr unsigned kMaxDepth = 200;

enum class Type : std::uint8_t { integer, real, boolean };

/// An integer is a constant, a sum, or a *monomial*: a product or an *atom* (every other kind).
/// Operands that commute are sorted by `id`.
enum class Kind : std::uint8_t {
  // Of more than one type.
  constant,  ///< `value`, `real`, or for a boolean `value` as 0 or 1.
  symbol,    ///< An integer or a real.
  select,    ///< (condition, then, otherwise); an integer or a real.

  // Integers.
  sum,       ///< `value + coefficient(i) * operand(i) + ...` over monomials; `3*x` is a sum too.
  product,   ///< Two or more atoms, repeated for powers. Past the expansion cap also sums.
             ///< Or one sum alone, which is a *group*; see long_sums.hpp.
  floordiv,  ///< (x, d). A constant `d` is at least 2.
  mod,       ///< (x, d), with `d` never constant: `x % c` is the sum `x - c*(x // c)`.
  min,       ///< Two or more operands.
  max,       ///< Two or more operands; `abs(x)` is `max(x, -x)`.
  pow,  ///< (base, exponent), where the exponent is symbolic or large. `a << k` has `pow(2, k)`.
  shift_right,  ///< (a, count), where the count is symbolic or large.
  bit_and,
  bit_or,
  bit_xor,
  floor,  ///< Of a real, like the next three.
  ceil,
  trunc,
  round,

  // Reals, with operands in the order given.
  to_real,   ///< Of an integer.
  truediv,   ///< Of two integers.
  real_add,  ///< From here on they are in the order of `RealOp`.
  real_sub,
  real_mul,
  real_div,
  real_floordiv,
  real_mod,
  real_pow,
  real_min,
  real_max,
  real_copysign,
  real_round,  ///< (x, digits), where the digits are a real constant that is whole.
  real_neg,
  real_abs,
  real_sqrt,
  real_cos,
  real_cosh,
  real_sin,
  real_sinh,
  real_tan,
  real_tanh,
  real_asin,
  real_acos,
  real_atan,
  real_asinh,
  real_exp,
  real_log,
  real_log2,

  // Booleans. In the first three, the coefficients of `p` have no common divisor.
  ge,           ///< (p): `p >= 0`.
  eq,           ///< (p): `p == 0`, with the first coefficient positive.
  ne,           ///< (p): `p != 0`, likewise.
  real_lt,      ///< (a, b). In these three one operand may be an integer; it is compared exactly.
  real_le,      ///< (a, b).
  real_eq,      ///< (a, b).
  logical_not,  ///< Only of the three above, since a NaN makes `not a < b` differ from `a >= b`.
  logical_and,  ///< Two or more. Operands that are `partial` come last, in the order given.
  logical_or,   ///< Likewise.
};

struct IdSpan {
  std::uint32_t first;
  std::uint32_t last;
};

struct Node {
  Kind kind;
  Type type;
  /// Whether some operation in it can lack a value, such as a division by a symbol.
  bool partial;
  /// Whether a real occurs in it.
  bool has_real;
  std::uint16_t depth;
  /// Dense, in order of creation, and greater than the ids of its operands.
  std::uint32_t id;
  std::uint32_t hash;
  /// The number of operands.
  std::uint32_t size;
  /// The number of nodes if it were written as a tree; saturates.
  std::uint32_t weight;
  /// Of a symbol: its place in `Arena::symbols()`. Of a group: its `leaves()`.
  std::uint32_t index;
  /// For the owner of the arena: where it keeps track of this node, or 0.
  mutable std::uint32_t handle;
  /// Bit `index % 64` of each symbol in it. Exact while the arena has at most 64 symbols.
  std::uint64_t symbol_mask;
  /// Its symbol if it has exactly one, else null.
  Expr sole_symbol;
  /// Of a constant, or the constant term of a sum; else 0.
  Integer value;
  const Expr* operand_data;
  union {
    const Integer* coefficient_data;
    const std::string_view* name_data;
    double real;
    IdSpan span_data;
    mutable Expr cached_negation;
  };

  Expr operand(std::size_t i) const { return operand_data[i]; }
  std::span<const Expr> operands() const { return {operand_data, size}; }
  /// Of a sum. Never 0.
  const Integer& coefficient(std::size_t i) const { return coefficient_data[i]; }
  /// Of a symbol.
  std::string_view name() const { return *name_data; }

  bool is_constant() const { return kind == Kind::constant; }
  bool is(std::int64_t integer) const {
    return is_constant() && type == Type::integer && value == integer;
  }
  bool is_true() const { return is_constant() && type == Type::boolean && !value.is_zero(); }
  bool is_false() const { return is_constant() && type == Type::boolean && value.is_zero(); }
  bool is_group() const { return kind == Kind::product && size == 1; }
  /// Of a monomial: how many it is with all groups opened, and between which ids those lie.
  std::uint32_t leaves() const { return is_group() ? index : 1; }
  IdSpan span() const { return is_group() ? span_data : IdSpan{id, id}; }
  /// Whether this is `x // c` for a constant `c`.
  bool is_constant_division() const { return kind == Kind::floordiv && operand(1)->is_constant(); }
};

/// Any integer expression, seen as `constant() + coefficient(i) * monomial(i) + ...`.
class Terms {
 public:
  explicit Terms(Expr integer) : node_(integer) {}
  std::size_t size() const {
    return node_->kind == Kind::sum ? node_->size : (node_->is_constant() ? 0 : 1);
  }
  Expr monomial(std::size_t i) const {
    return node_->kind == Kind::sum ? node_->operand(i) : node_;
  }
  const Integer& coefficient(std::size_t i) const {
    return node_->kind == Kind::sum ? node_->coefficient(i) : one_;
  }
  const Integer& constant() const { return node_->value; }
  /// The coefficient of `monomial`, or 0.
  Integer coefficient_of(Expr monomial) const;
  /// The greatest common divisor of the coefficients, leaving out the constant.
  Integer content() const;

 private:
  Expr node_;
  Integer one_ = 1;
};

/// The factors of a monomial. The span may point at `monomial` itself.
inline std::span<const Expr> factors(const Expr& monomial) {
  return monomial->kind == Kind::product ? monomial->operands() : std::span(&monomial, 1);
}
std::span<const Expr> factors(const Expr&& monomial) = delete;

/// Adds the symbols of `expr` to `symbols`, which stays sorted by creation and without repeats.
void collect_symbols(Expr expr, std::vector<Expr>& symbols);
/// Whether `part` is `expr` or one of the nodes below it.
bool contains(Expr expr, Expr part);

}  // namespace symshape::detail

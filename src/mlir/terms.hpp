#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "mlir/interval.hpp"

// Terms are expressions on machine integers. They stand between MLIR and the engine, so that no
// file needs the headers of both, and making one costs no reasoning.

namespace symshape::passes {

enum class Term : std::uint32_t {};

/// Each has the meaning of its namesake in `arith`. `mod` is the remainder of `floordivs`. A term
/// of one bit is a condition, and takes only the bit operations and `select`.
enum class Code : std::uint8_t {
  constant,
  symbol,
  add,
  sub,
  mul,
  divs,
  divu,
  floordivs,
  ceildivs,
  ceildivu,
  rems,
  remu,
  mod,
  mins,
  maxs,
  minu,
  maxu,
  bit_and,
  bit_or,
  bit_xor,
  select,
  eq,
  lts,
  ltu,
  sign_extend,
  zero_extend,
  truncate,
};

inline bool is_division(Code code) { return Code::divs <= code && code <= Code::mod; }
/// A division costs as much as four other operations.
inline unsigned cost_of(Code code) { return code <= Code::symbol ? 0 : is_division(code) ? 4 : 1; }

/// Where a term wraps in spite of these, any answer about it is right.
struct NoWrap {
  bool as_signed = false;
  bool as_unsigned = false;

  bool operator==(const NoWrap&) const = default;
};

struct Node {
  /// A constant as a signed number, or the place of a symbol. True is 1.
  Wide value = 0;
  std::array<Term, 3> operand{};
  std::uint16_t width = 0;
  Code code = Code::constant;
  std::uint8_t arity = 0;
  NoWrap no_wrap;
  std::uint8_t depth = 0;
  bool may_divide_by_zero = false;

  std::span<const Term> operands() const { return {operand.data(), arity}; }
  bool operator==(const Node&) const = default;
};

struct Symbol {
  Interval range;
  /// Empty for one that users have no name for.
  std::string name;
};

/// That `conclusion` holds if all the premises do. Each needs a value only under those before it.
struct Clause {
  std::vector<Term> premises;
  Term conclusion;

  bool operator==(const Clause&) const = default;
};

/// Equal terms are made once. One that would nest too deeply is a new symbol instead.
class Terms {
 public:
  const Node& operator[](Term term) const { return nodes_[static_cast<std::size_t>(term)]; }
  std::size_t size() const { return nodes_.size(); }
  const Symbol& symbol_of(Term term) const;
  std::optional<Wide> constant_of(Term term) const;

  /// Keeps the low `width` bits of `value`.
  Term constant(Wide value, unsigned width);
  Term truth(bool value) { return constant(value, 1); }
  Term symbol(unsigned width, Symbol symbol);
  Term unknown(unsigned width, std::string name = {});
  Term binary(Code code, Term a, Term b, NoWrap no_wrap = {});
  Term select(Term condition, Term then, Term otherwise);
  /// Extends by `extension`, truncates, or does nothing, as the widths need.
  Term resize(Term a, unsigned width, Code extension);

  Term negation(Term a) { return binary(Code::bit_xor, a, truth(true)); }
  Term both(Term a, Term b);
  Term implies(Term a, Term b) { return binary(Code::bit_or, negation(a), b); }
  Term implication(const Clause& clause);
  Term equal(Term a, Term b) { return binary(Code::eq, a, b); }
  Term less(Term a, Term b) { return binary(Code::lts, a, b); }
  Term at_most(Term a, Term b) { return negation(less(b, a)); }

  /// The distinct parts of `root`, each after its operands.
  std::vector<Term> parts(Term root) const;
  /// The distinct conditions that `condition` joins by `and`, from the left.
  std::vector<Term> conjuncts(Term condition) const;
  Term substitute(Term root, Term symbol, Term value);

 private:
  struct Hash {
    std::size_t operator()(const Node& node) const noexcept;
  };

  Term intern(Node node);

  std::vector<Node> nodes_;
  std::vector<Symbol> symbols_;
  std::unordered_map<Node, Term, Hash> known_;
};

}  // namespace symshape::passes

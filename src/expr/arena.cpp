// Leaves, and what treats every kind of node alike.
#include "expr/arena.hpp"

#include <array>

#include "expr/sum_builder.hpp"

namespace symshape::detail {

Expr Arena::symbol(std::string_view name, Type type) {
  symbols_.push_back(store_.symbol(name, type, static_cast<std::uint32_t>(symbols_.size())));
  return symbols_.back();
}

Expr Arena::integer(const Integer& value) {
  const auto place = static_cast<std::uint64_t>(value.small());
  if (place >= std::size(small_integers_)) return store_.constant(Type::integer, value);
  Expr& known = small_integers_[place];
  if (known == nullptr) known = store_.constant(Type::integer, value);
  return known;
}

Expr Arena::real(double value) { return store_.real(value); }

Expr Arena::boolean(bool value) {
  Expr& known = booleans_[value ? 1 : 0];
  if (known == nullptr) known = store_.constant(Type::boolean, value ? 1 : 0);
  return known;
}

Expr Arena::node(Kind kind, Type type, Expr a, Expr b) {
  const std::array operands{a, b};
  return store_.operation(kind, type, {operands.data(), b == nullptr ? 1U : 2U});
}

Expr Arena::rebuild(Expr node, std::span<const Expr> operands) {
  switch (node->kind) {
    case Kind::constant:
    case Kind::symbol:
      return node;
    case Kind::select:
      return select(operands[0], operands[1], operands[2]);
    case Kind::sum: {
      SumBuilder total(*this);
      total.add(node->value);
      for (std::size_t i = 0; i < operands.size(); ++i)
        total.add(node->coefficient(i), operands[i]);
      return total.finish();
    }
    case Kind::product:
      return product(operands);
    case Kind::floordiv:
      return floordiv(operands[0], operands[1]);
    case Kind::mod:
      return mod(operands[0], operands[1]);
    case Kind::min:
    case Kind::max:
      return extremum(node->kind, operands);
    case Kind::pow:
      return pow(operands[0], operands[1]);
    case Kind::shift_right:
      return shift_right(operands[0], operands[1]);
    case Kind::bit_and:
    case Kind::bit_or:
    case Kind::bit_xor:
      return bitwise(node->kind, operands[0], operands[1]);
    case Kind::ge:
    case Kind::eq:
    case Kind::ne:
      return compare_to_zero(node->kind, operands[0]);
    case Kind::real_lt:
    case Kind::real_le:
    case Kind::real_eq:
      return compare_reals(node->kind, operands[0], operands[1]);
    case Kind::logical_not:
      return logical_not(operands[0]);
    case Kind::logical_and:
    case Kind::logical_or:
      return connective(node->kind, operands);
    default:
      return operands.size() == 1 ? real_op(node->kind, operands[0])
                                  : real_op(node->kind, operands[0], operands[1]);
  }
}

}  // namespace symshape::detail

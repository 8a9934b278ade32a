#include "runtime/huge.hpp"

namespace symshape::runtime {
namespace {

// The product of two stand-ins can still be held.
constexpr std::size_t kStandInBits = detail::kMaxIntegerBits * 3 / 7;

Number stand_in(int sign) {
  return {sign * pow(Integer(2), static_cast<std::int64_t>(kStandInBits)), true};
}

}  // namespace

bool is_below_huge(const Integer& value) { return value.bit_length() < kStandInBits - 100; }

bool tolerates_huge(const Instruction& instruction, const Number& a, const Number& b) {
  if (!(a.is_huge || is_below_huge(a.value)) || !(b.is_huge || is_below_huge(b.value)))
    return false;
  switch (instruction.op) {
    case Op::add_constant:
    case Op::mul_constant:
    case Op::mul:
    case Op::min:
    case Op::max:
    case Op::at_least:
    case Op::equals:
    case Op::differs:
    case Op::order:
      return true;
    case Op::mul_add:
      // Two of them must not cancel.
      return !a.is_huge || !b.is_huge || (a.value.sign() == b.value.sign()) == (instruction.k > 0);
    case Op::floordiv:
    case Op::mod:
    case Op::shift_by:
      return !a.is_huge;
    case Op::pow:
      return !b.is_huge;
    default:
      return false;
  }
}

Number from_stand_in(Integer result) {
  if (result.bit_length() + 1 >= kStandInBits) return stand_in(result.sign());
  return {std::move(result)};
}

std::optional<Number> past_the_limit(const Instruction& instruction, const Integer& a,
                                     const Integer& b) {
  switch (instruction.op) {
    case Op::mul_constant:
      return stand_in(instruction.k > 0 ? a.sign() : -a.sign());
    case Op::mul:
      return stand_in(a.sign() * b.sign());
    case Op::pow:
      return stand_in((b % 2).is_zero() ? 1 : a.sign());
    default:
      return std::nullopt;
  }
}

}  // namespace symshape::runtime

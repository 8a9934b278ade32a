#include "mlir/lowering.hpp"

#include <algorithm>
#include <bit>
#include <string>
#include <symshape/walk.hpp>
#include <variant>
#include <vector>

namespace symshape::passes {
namespace {

constexpr unsigned kMaxLoweredWidth = 1024;
constexpr std::int64_t kMaxLoweredPower = 16;

bool divides(const Part& part) {
  return part.kind == SymKind::floordiv || part.kind == SymKind::mod;
}

bool keeps_low_bits(const Part& part) {
  return part.kind == SymKind::add || part.kind == SymKind::sub || part.kind == SymKind::mul ||
         part.kind == SymKind::neg || part.kind == SymKind::pow;
}

SymInt operand_of(const Walk& steps, const Part& part, std::size_t i) {
  return std::get<SymInt>(steps.parts[part.operands[i]].value);
}

std::optional<Wide> wide_constant(SymInt value) {
  constexpr std::size_t kMaxDigits = 38;
  if (value.is_concrete()) return *value.concrete();
  const std::string digits = value.str();
  if (digits.size() > kMaxDigits) return std::nullopt;
  Wide magnitude = 0;
  for (const char digit : digits) magnitude = digit == '-' ? 0 : magnitude * 10 + (digit - '0');
  return digits[0] == '-' ? -magnitude : magnitude;
}

std::optional<Code> code_of(SymKind kind) {
  switch (kind) {
    case SymKind::add:
      return Code::add;
    case SymKind::sub:
      return Code::sub;
    case SymKind::mul:
      return Code::mul;
    case SymKind::min:
      return Code::mins;
    case SymKind::max:
      return Code::maxs;
    case SymKind::bit_and:
    case SymKind::logical_and:
      return Code::bit_and;
    case SymKind::bit_or:
    case SymKind::logical_or:
      return Code::bit_or;
    case SymKind::bit_xor:
      return Code::bit_xor;
    default:
      return std::nullopt;
  }
}

/// Lowers the parts of a walk in order.
struct Lowering {
  Meaning& meaning;
  Terms& terms;
  const Walk& steps;
  unsigned width;
  /// Whether a divisor may be 0. It is then taken as 1.
  bool protects_divisors;
  std::vector<Term> lowered = {};

  bool run() {
    for (const Part& part : steps.parts) {
      const std::optional<Term> term = lower(part);
      if (!term) return false;
      lowered.push_back(*term);
    }
    return true;
  }

  Term operand(const Part& part, std::size_t i) const { return lowered[part.operands[i]]; }
  Term number(Wide value) { return terms.constant(value, width); }

  std::optional<Term> leaf(const Part& part) {
    if (const auto* truth = std::get_if<SymBool>(&part.value)) return terms.truth(truth->is(true));
    const SymInt value = std::get<SymInt>(part.value);
    if (part.kind == SymKind::constant) {
      const std::optional<Wide> constant = wide_constant(value);
      return constant ? std::optional(number(*constant)) : std::nullopt;
    }
    const std::optional<Term> symbol = meaning.term_of(value);
    if (!symbol) return std::nullopt;
    return terms.resize(*symbol, width,
                        terms[*symbol].width == 1 ? Code::zero_extend : Code::sign_extend);
  }

  Term division(const Part& part) {
    const SymInt divisor = operand_of(steps, part, 1);
    Term by = operand(part, 1);
    if (protects_divisors && !terms.constant_of(by)) {
      by = terms.select(terms.equal(by, number(0)), number(1), by);
    }
    const bool is_unsigned = meaning.proves(operand_of(steps, part, 0) >= 0 && divisor >= 0);
    const Code code = part.kind == SymKind::mod ? (is_unsigned ? Code::remu : Code::mod)
                                                : (is_unsigned ? Code::divu : Code::floordivs);
    return terms.binary(code, operand(part, 0), by);
  }

  std::optional<Term> power(const Part& part) {
    const std::int64_t exponent = operand_of(steps, part, 1).concrete().value_or(0);
    if (exponent < 1 || exponent > kMaxLoweredPower) return std::nullopt;
    Term result = operand(part, 0);
    for (int i = 1; i < exponent; ++i) result = terms.binary(Code::mul, result, operand(part, 0));
    return result;
  }

  std::optional<Term> lower(const Part& part) {
    if (part.operands.empty()) return leaf(part);
    const Term a = operand(part, 0);
    if (const std::optional<Code> code = code_of(part.kind)) {
      Term result = a;
      for (std::size_t i = 1; i < part.operands.size(); ++i) {
        result = terms.binary(*code, result, operand(part, i));
      }
      return result;
    }
    switch (part.kind) {
      case SymKind::neg:
        return terms.binary(Code::sub, number(0), a);
      case SymKind::abs:
        return terms.select(terms.less(a, number(0)), terms.binary(Code::sub, number(0), a), a);
      case SymKind::floordiv:
      case SymKind::mod:
        return division(part);
      case SymKind::pow:
        return power(part);
      case SymKind::select:
        return terms.select(a, operand(part, 1), operand(part, 2));
      case SymKind::eq:
        return terms.equal(a, operand(part, 1));
      case SymKind::ne:
        return terms.negation(terms.equal(a, operand(part, 1)));
      case SymKind::lt:
        return terms.less(a, operand(part, 1));
      case SymKind::le:
        return terms.at_most(a, operand(part, 1));
      case SymKind::logical_not:
        return terms.negation(a);
      default:
        return std::nullopt;
    }
  }

  /// Where the last part has a value. A `select`, an `and` and an `or` need only some operands.
  Term domain() {
    const Term everywhere = terms.truth(true);
    const auto under = [&](Term test, Term need) {
      return need == everywhere ? need : terms.implies(test, need);
    };
    std::vector<Term> domains;
    for (const Part& part : steps.parts) {
      const auto of = [&](std::size_t i) { return domains[part.operands[i]]; };
      Term need = everywhere;
      for (std::size_t i = part.operands.size(); i-- > 0;) {
        if (part.kind == SymKind::logical_and) need = under(operand(part, i), need);
        if (part.kind == SymKind::logical_or) need = under(terms.negation(operand(part, i)), need);
        const bool is_arm = part.kind == SymKind::select && i > 0;
        const Term test = operand(part, 0);
        need =
            terms.both(is_arm ? under(i == 1 ? test : terms.negation(test), of(i)) : of(i), need);
      }
      if (divides(part) && !terms.constant_of(operand(part, 1))) {
        need = terms.both(need, terms.negation(terms.equal(operand(part, 1), number(0))));
      }
      domains.push_back(need);
    }
    return domains[steps.roots[0]];
  }
};

bool all_fit_a_word(ShapeEnv& env, const Walk& steps) {
  return std::ranges::all_of(steps.parts, [&](const Part& part) {
    const auto* number = std::get_if<SymInt>(&part.value);
    if (number == nullptr) return true;
    // Bounds hold only where there is a value.
    if (divides(part) && !operand_of(steps, part, 1).is_concrete()) return false;
    const Bounds bounds = env.bounds(*number);
    return bounds.min && bounds.max;
  });
}

/// A multiple of 64 bits that holds each part at any values of the symbols.
unsigned width_for(const Walk& steps) {
  std::vector<unsigned> bits;  // No magnitude is above 2 to this power.
  unsigned most = 0;
  for (const Part& part : steps.parts) {
    unsigned own = part.kind == SymKind::symbol ? 63 : 0;
    for (const std::size_t operand : part.operands) {
      own = part.kind == SymKind::mul ? own + bits[operand] : std::max(own, bits[operand]);
    }
    if (const auto* number = std::get_if<SymInt>(&part.value);
        number != nullptr && part.kind == SymKind::constant) {
      for (Wide rest = wide_constant(*number).value_or(0); rest != 0; rest /= 2) ++own;
    } else if (part.kind == SymKind::pow) {
      const std::int64_t exponent = operand_of(steps, part, 1).concrete().value_or(0);
      own *= static_cast<unsigned>(std::clamp<std::int64_t>(exponent, 1, kMaxLoweredPower));
    } else if (number != nullptr && part.kind != SymKind::mul && !part.operands.empty()) {
      own += static_cast<unsigned>(std::bit_width(part.operands.size() - 1));
    }
    bits.push_back(std::min(own, kMaxLoweredWidth));
    most = std::max(most, bits.back());
  }
  return (most + 2 + 63) / 64 * 64;
}

}  // namespace

std::optional<Term> lower_number(Meaning& meaning, Terms& terms, SymInt number, unsigned width,
                                 bool never_wraps) {
  const Walk steps = walk(number);
  std::vector<bool> must_fit(steps.parts.size());
  for (const Part& part : steps.parts) {
    if (divides(part) && !meaning.proves(operand_of(steps, part, 1) > 0)) return std::nullopt;
    if (keeps_low_bits(part) && !never_wraps) continue;
    for (const std::size_t operand : part.operands) must_fit[operand] = true;
  }
  const auto fits = [&](SymInt value) {
    return meaning.proves(meaning.inside({value, {}}, Interval::of_signed(width)));
  };
  for (std::size_t place = 0; place < steps.parts.size(); ++place) {
    const Part& part = steps.parts[place];
    const auto* value = std::get_if<SymInt>(&part.value);
    if (value != nullptr && must_fit[place] && !fits(*value)) return std::nullopt;
    if (!never_wraps || !keeps_low_bits(part) || part.operands.size() < 3) continue;
    SymInt so_far = operand_of(steps, part, 0);
    for (std::size_t i = 1; i + 1 < part.operands.size(); ++i) {
      const SymInt next = operand_of(steps, part, i);
      so_far = part.kind == SymKind::add ? so_far + next : so_far * next;
      if (!fits(so_far)) return std::nullopt;
    }
  }
  Lowering lowering{meaning, terms, steps, width, false};
  return lowering.run() ? std::optional(lowering.lowered[steps.roots[0]]) : std::nullopt;
}

std::optional<Term> lower_condition(Meaning& meaning, Terms& terms, SymBool condition) {
  const Walk steps = walk(condition);
  const unsigned width = all_fit_a_word(meaning.env(), steps) ? 64 : width_for(steps);
  Lowering lowering{meaning, terms, steps, width, true};
  if (width > kMaxLoweredWidth || !lowering.run()) return std::nullopt;
  return terms.both(lowering.domain(), lowering.lowered[steps.roots[0]]);
}

}  // namespace symshape::passes

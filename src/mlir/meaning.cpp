#include "mlir/meaning.hpp"

#include <algorithm>
#include <cstdint>
#include <symshape/build.hpp>
#include <variant>

namespace symshape::passes {
namespace {

bool is_power_of_two(Wide value) { return value > 0 && (value & (value - 1)) == 0; }

}  // namespace

Meaning::Meaning(const Terms& terms, bool use_smt) : terms_(terms), env_({.use_smt = use_smt}) {}

Meaning::~Meaning() {
  while (!facts_.empty()) facts_.pop_back();
}

void Meaning::push_fact(Term fact) {
  Fact& pushed = facts_.emplace_back();
  pushed.translated_before = translated_.size();
  try {
    const SymBool holds = condition(fact);
    pushed.translated_before = translated_.size();
    if (!holds.is(true)) pushed.scope.emplace(env_, holds);
  } catch (const Error&) {
    // A fact that is too large to learn is left out.
  }
}

void Meaning::pop_fact() {
  for (; translated_.size() > facts_.back().translated_before; translated_.pop_back()) {
    entry(translated_.back()) = {};
  }
  facts_.pop_back();
}

bool Meaning::is_unreachable() const {
  return std::ranges::any_of(facts_,
                             [](const Fact& one) { return one.scope && one.scope->is_dead(); });
}

Meaning::Entry& Meaning::entry(Term term) {
  if (entries_.size() < terms_.size()) entries_.resize(terms_.size());
  return entries_[static_cast<std::size_t>(term)];
}

Meaning::Entry& Meaning::note(Term term) {
  translated_.push_back(term);
  return entry(term);
}

std::optional<Term> Meaning::term_of(SymInt symbol) const {
  for (const auto& [value, term] : symbols_) {
    if (value.identical(symbol)) return term;
  }
  return std::nullopt;
}

SymInt Meaning::constant(Wide value) {
  if (value == static_cast<std::int64_t>(value)) return static_cast<std::int64_t>(value);
  constexpr std::int64_t kBase = std::int64_t{1} << 32;
  return combine(SymKind::add, combine(SymKind::mul, constant(value >> 32), kBase),
                 constant(value & (kBase - 1)));
}

// Unlike the operators, `build` lets constants pass 64 bits.
SymInt Meaning::combine(SymKind kind, SymInt a, SymInt b) {
  if (!a.is_concrete() || !b.is_concrete()) {
    if (kind == SymKind::add) return a + b;
    if (kind == SymKind::sub) return a - b;
    if (kind == SymKind::mul) return a * b;
  }
  return std::get<SymInt>(build(env_, kind, {a, b}));
}

Meaning::Number Meaning::new_symbol(const Symbol& symbol) {
  const SymbolSpec spec{.min = constant(symbol.range.min), .max = constant(symbol.range.max)};
  return {env_.input(symbol.name, spec), symbol.range};
}

SymBool Meaning::inside(const Number& number, const Interval& limits) {
  const Interval range = number.range.is_bounded() ? number.range : Interval();
  return (range.min >= limits.min ? SymBool(true) : number.value >= constant(limits.min)) &&
         (range.max <= limits.max ? SymBool(true) : number.value <= constant(limits.max));
}

bool Meaning::has_no_sign(Number& number) {
  if (number.range.min >= 0) return true;
  if (number.range.max < 0 || !proves(number.value >= 0)) return false;
  number.range.min = 0;
  return true;
}

Meaning::Number Meaning::low_bits(Term term) {
  const Node& node = terms_[term];
  if (node.code == Code::constant) return {constant(node.value), {node.value, node.value}};
  if (entry(term).number) return *entry(term).number;
  if (node.code == Code::symbol) {
    const Number symbol = new_symbol(terms_.symbol_of(term));
    symbols_.emplace_back(symbol.value, term);
    return *(entry(term).number = symbol);
  }
  Number number;
  try {
    number = translate_number(node);
  } catch (const Error&) {
    // It is too large, or divides by the constant 0.
    number = new_symbol({Interval::of_signed(node.width)});
  }
  if (const auto value = number.value.concrete()) number.range = {*value, *value};
  return *(note(term).number = number);
}

Meaning::Number Meaning::as_signed(Term term) {
  const Interval limits = Interval::of_signed(terms_[term].width);
  Number number = low_bits(term);
  if (number.range.within(limits)) return number;
  if (!entry(term).wrapped) {
    if (proves(inside(number, limits))) {
      number.range = number.range.cut_to(limits);
      return *(note(term).number = number);
    }
    const SymInt least = constant(limits.min);
    const SymInt shifted = combine(SymKind::sub, number.value, least);
    note(term).wrapped =
        combine(SymKind::add, combine(SymKind::mod, shifted, constant(-2 * limits.min)), least);
  }
  return {*entry(term).wrapped, limits};
}

Meaning::Number Meaning::as_unsigned(Term term) {
  const Node& node = terms_[term];
  const Interval limits = Interval::of_unsigned(node.width);
  Number number = low_bits(term);
  if (number.range.within(limits)) return number;
  if (number.range.within(Interval::of_signed(node.width)) ? has_no_sign(number)
                                                           : proves(inside(number, limits))) {
    return {number.value, number.range.cut_to(limits)};
  }
  if (!node.no_wrap.as_unsigned) {
    return {combine(SymKind::mod, number.value, constant(limits.max + 1)), limits};
  }
  // The operands' own translations are not kept, so this looks only one step down.
  const auto operand = [&](std::size_t i) -> Number {
    const SymInt bits = low_bits(node.operand[i]).value;
    return {combine(SymKind::mod, bits, constant(limits.max + 1)), limits};
  };
  return {ring_operation(node.code, operand(0), operand(1)).value, limits};
}

Meaning::Number Meaning::ring_operation(Code code, const Number& a, const Number& b) {
  if (code == Code::add) return {combine(SymKind::add, a.value, b.value), a.range + b.range};
  if (code == Code::sub) return {combine(SymKind::sub, a.value, b.value), a.range - b.range};
  return {combine(SymKind::mul, a.value, b.value), a.range * b.range};
}

Meaning::Number Meaning::translate_number(const Node& node) {
  const auto [first, second, third] = node.operand;
  switch (node.code) {
    case Code::add:
    case Code::sub:
    case Code::mul: {
      const bool is_exact = node.no_wrap.as_signed;
      const Number a = is_exact ? as_signed(first) : low_bits(first);
      Number result = ring_operation(node.code, a, is_exact ? as_signed(second) : low_bits(second));
      if (is_exact) result.range = result.range.cut_to(Interval::of_signed(node.width));
      return result;
    }
    case Code::mins:
    case Code::maxs:
    case Code::minu:
    case Code::maxu:
      return extremum(node);
    case Code::bit_and:
    case Code::bit_or:
    case Code::bit_xor:
      return bit_operation(node);
    case Code::select: {
      const SymBool test = condition(first);
      if (test.is_concrete()) return low_bits(test.is(true) ? second : third);
      const Number a = as_signed(second);
      const Number b = as_signed(third);
      return {std::get<SymInt>(build(env_, SymKind::select, {test, a.value, b.value})),
              either(a.range, b.range)};
    }
    case Code::sign_extend:
    case Code::zero_extend: {
      const bool is_signed = node.code == Code::sign_extend;
      if (terms_[first].width > 1) return is_signed ? as_signed(first) : as_unsigned(first);
      const SymInt bit = select(condition(first), SymInt(1), SymInt(0));
      return is_signed ? Number{-bit, {-1, 0}} : Number{bit, {0, 1}};
    }
    case Code::truncate:
      return low_bits(first);
    default:
      return division(node);
  }
}

// A division by zero is undefined, so wherever the result is used the divisor is not zero.
Meaning::Number Meaning::division(const Node& node) {
  const Code code = node.code;
  const bool is_unsigned = code == Code::divu || code == Code::remu || code == Code::ceildivu;
  Number b = is_unsigned ? as_unsigned(node.operand[1]) : as_signed(node.operand[1]);
  const bool by_positive = has_no_sign(b) && b.range.max > 0;
  if (by_positive) b.range.min = std::max<Wide>(b.range.min, 1);

  const bool takes_low_bits = (code == Code::remu || code == Code::mod) &&
                              b.range.min == b.range.max && is_power_of_two(b.range.min);
  if (takes_low_bits) {
    return {combine(SymKind::mod, low_bits(node.operand[0]).value, b.value), {0, b.range.max - 1}};
  }
  Number a = is_unsigned ? as_unsigned(node.operand[0]) : as_signed(node.operand[0]);
  const bool truncates =
      (code == Code::divs || code == Code::rems) && !(by_positive && has_no_sign(a));
  const auto derived = [&](std::string_view name) {
    const SymValue operands[] = {a.value, b.value};
    return std::get<SymInt>(build(env_, name, operands));
  };
  if (code == Code::rems || code == Code::remu || code == Code::mod) {
    const Wide reach = std::max<Wide>(b.range.magnitude() - 1, 0);
    return {truncates ? derived("truncmod") : combine(SymKind::mod, a.value, b.value),
            {truncates || !by_positive ? -reach : 0, reach}};
  }
  const Interval range = quotients(a.range, b.range);
  const bool rounds_up = code == Code::ceildivs || code == Code::ceildivu;
  // The least number divided by -1 is undefined too.
  return {rounds_up   ? derived("ceildiv")
          : truncates ? derived("truncdiv")
                      : combine(SymKind::floordiv, a.value, b.value),
          is_unsigned ? range : range.cut_to(Interval::of_signed(node.width))};
}

Meaning::Number Meaning::extremum(const Node& node) {
  const bool is_signed = node.code == Code::mins || node.code == Code::maxs;
  const bool is_min = node.code == Code::mins || node.code == Code::minu;
  const Number a = is_signed ? as_signed(node.operand[0]) : as_unsigned(node.operand[0]);
  const Number b = is_signed ? as_signed(node.operand[1]) : as_unsigned(node.operand[1]);
  if (a.range.max <= b.range.min) return is_min ? a : b;
  if (b.range.max <= a.range.min) return is_min ? b : a;
  const auto pick = [&](Wide x, Wide y) { return is_min ? std::min(x, y) : std::max(x, y); };
  return {combine(is_min ? SymKind::min : SymKind::max, a.value, b.value),
          {pick(a.range.min, b.range.min), pick(a.range.max, b.range.max)}};
}

Meaning::Number Meaning::bit_operation(const Node& node) {
  for (std::size_t side = 0; side < 2 && node.code == Code::bit_and; ++side) {
    const std::optional<Wide> mask = terms_.constant_of(node.operand[side]);
    if (!mask || !(is_power_of_two(*mask + 1) || is_power_of_two(-*mask))) continue;
    const Number all = low_bits(node.operand[1 - side]);
    const Wide unit = *mask < 0 ? -*mask : *mask + 1;
    const Number low{combine(SymKind::mod, all.value, constant(unit)), {0, unit - 1}};
    return *mask < 0 ? ring_operation(Code::sub, all, low) : low;
  }
  const SymInt a = as_signed(node.operand[0]).value;
  const SymInt b = as_signed(node.operand[1]).value;
  return {node.code == Code::bit_and  ? a & b
          : node.code == Code::bit_or ? a | b
                                      : a ^ b,
          Interval::of_signed(node.width)};
}

SymBool Meaning::condition(Term term) {
  const Node& node = terms_[term];
  if (node.code == Code::constant) return node.value != 0;
  if (node.code == Code::symbol) return low_bits(term).value == 1;
  if (entry(term).condition) return *entry(term).condition;
  SymBool result;
  try {
    result = translate_condition(node);
  } catch (const Error&) {
    result = new_symbol({{0, 1}}).value == 1;
  }
  return *(note(term).condition = result);
}

SymBool Meaning::translate_condition(const Node& node) {
  if (node.code == Code::truncate) {
    return combine(SymKind::mod, low_bits(node.operand[0]).value, 2) == 1;
  }
  if (terms_[node.operand[0]].width > 1) return comparison(node);
  const SymBool a = condition(node.operand[0]);
  const SymBool b = condition(node.operand[1]);
  switch (node.code) {
    case Code::bit_and:
      return a && b;
    case Code::bit_or:
      return a || b;
    case Code::bit_xor:
      return b.is(true) ? !a : (a && !b) || (!a && b);
    default:
      return (a && b) || (!a && condition(node.operand[2]));
  }
}

SymBool Meaning::comparison(const Node& node) {
  const Term left = node.operand[0];
  const Term right = node.operand[1];
  if (left == right) return node.code == Code::eq;
  if (const Interval word = Interval::of_signed(terms_[left].width); node.code == Code::ltu) {
    // The usual check of bounds, which this way is two linear facts.
    Number x = low_bits(left);
    Number y = low_bits(right);
    if (x.range.within(word) && y.range.within(word)) {
      if (has_no_sign(y)) return x.value >= 0 && x.value < y.value;
      if (has_no_sign(x)) return y.value < 0 || x.value < y.value;
    }
  }
  const Number a = node.code == Code::ltu ? as_unsigned(left) : as_signed(left);
  const Number b = node.code == Code::ltu ? as_unsigned(right) : as_signed(right);
  if (a.range.max < b.range.min) return node.code != Code::eq;
  if (a.range.min > b.range.max) return false;
  if (node.code == Code::eq) return a.value == b.value;
  return a.range.min == b.range.max ? SymBool(false) : a.value < b.value;
}

}  // namespace symshape::passes

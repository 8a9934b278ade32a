#include "solve/rounding_lemmas.hpp"

#include <cmath>

#include "solve/simplify_reals.hpp"

namespace symshape::detail {
namespace {

constexpr unsigned kMaxScalingSteps = 4;
constexpr double kMaxScaling = 0x1p20;

/// A real is `factor * n + offset` for an `n` that is not negative, but for the rounding of a few
/// operations. That moves it by less than `2**-48 * (factor * n + added)`. `n` is null if it is
/// not.
struct Scaling {
  Expr n = nullptr;
  double factor = 1;
  double offset = 0;
  /// The sizes of the offset's parts together.
  double added = 0;
};

Scaling as_scaling(LemmaContext& context, Expr number, unsigned steps) {
  if (number->kind == Kind::to_real) number = number->operand(0);
  if (number->type == Type::integer) {
    const Wide least = context.ranges.of(number).min;
    if (least >= 0) return {number};
    if (!fits_int64(least)) return {};
    const auto offset = static_cast<double>(least);
    return {context.arena.add(number, -to_integer(least)), 1, offset, -offset};
  }
  if (steps == kMaxScalingSteps || number->size != 2) return {};
  const Kind kind = number->kind;
  const bool swapped =
      (kind == Kind::real_mul || kind == Kind::real_add) && number->operand(0)->is_constant();
  const Expr by = number->operand(swapped ? 0 : 1);
  if (!by->is_constant()) return {};
  const double constant = by->type == Type::real ? by->real : by->value.to_double();
  Scaling result = as_scaling(context, number->operand(swapped ? 1 : 0), steps + 1);
  if (kind == Kind::real_add || kind == Kind::real_sub) {
    result.offset += kind == Kind::real_add ? constant : -constant;
    result.added += std::fabs(constant);
  } else if (kind == Kind::real_mul || kind == Kind::truediv || kind == Kind::real_div) {
    const double factor = kind == Kind::real_mul ? constant : 1 / constant;
    result = {result.n, result.factor * factor, result.offset * factor, result.added * factor};
  } else {
    return {};
  }
  const bool is_modest =
      result.factor > 1 / kMaxScaling && result.factor < kMaxScaling && result.added < kMaxScaling;
  return is_modest ? result : Scaling{};
}

}  // namespace

void rounding_is_exact_while_small(LemmaContext& context, Expr rounded) {
  const ExactUnless exact = as_integers_while_small(context.arena, context.ranges, rounded);
  if (!exact.value) return;
  Cases cases{context.arena.eq(rounded, exact.value)};
  cases.insert(cases.end(), exact.exceptions.begin(), exact.exceptions.end());
  context.stated.push_back(std::move(cases));
}

void scaling_is_nearly_linear(LemmaContext& context, Expr rounded) {
  constexpr std::int64_t kUnit = 1 << 16;
  const Scaling scaling = as_scaling(context, rounded->operand(0), 0);
  if (!scaling.n || scaling.added >= kMaxScaling) return;
  Arena& arena = context.arena;
  const auto line = [&](double error, double (*outwards)(double)) {
    const double slope = outwards(scaling.factor * (1 + error) * kUnit);
    const double start = outwards((scaling.offset + error * scaling.added) * kUnit);
    return arena.add(arena.mul(scaling.n, Integer::from_double(slope)),
                     Integer::from_double(start));
  };
  const Expr low = line(-0x1p-48, [](double x) { return std::floor(x); });
  const Expr high = line(0x1p-48, [](double x) { return std::ceil(x); });
  // How far rounding to an integer can go down, and up.
  const std::int64_t down = rounded->kind == Kind::ceil    ? 0
                            : rounded->kind == Kind::round ? kUnit / 2
                                                           : kUnit;
  const bool truncates_up = rounded->kind == Kind::trunc && scaling.added != 0 &&
                            context.ranges.of_real(rounded->operand(0)).min < 0;
  const std::int64_t up = truncates_up ? kUnit : kUnit - down;
  const Expr value = arena.mul(rounded, kUnit);
  context.stated.push_back({arena.ge(arena.add(value, down), low)});
  context.stated.push_back({arena.le(arena.add(value, -up), high)});
}

}  // namespace symshape::detail

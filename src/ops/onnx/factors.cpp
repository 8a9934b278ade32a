#include "ops/onnx/factors.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <symshape/inspect.hpp>
#include <vector>

#include "env/access.hpp"
#include "ops/onnx/sizes.hpp"

namespace symshape::onnx {
namespace {

using detail::Expr;
using detail::SymAccess;

/// The factors of each of the two products that hold one symbol, or none.
struct Share {
  Expr symbol;
  std::array<SymInt, 2> sides = {1, 1};
};

/// False if some factor has several symbols.
bool add_factors(detail::Env& env, const Dims& sizes, std::size_t side,
                 std::vector<Share>& shares) {
  const auto add = [&](Expr symbol, SymInt factor) {
    auto share = std::find_if(shares.begin(), shares.end(),
                              [&](const Share& one) { return one.symbol == symbol; });
    if (share == shares.end()) share = shares.insert(share, {symbol});
    share->sides.at(side) *= factor;
  };
  for (const SymInt size : sizes) {
    const Expr node = SymAccess::node(env, size);
    if (size.is_concrete() || node->sole_symbol != nullptr) {
      add(node->sole_symbol, size);
      continue;
    }
    const detail::Terms terms(node);
    if (terms.size() != 1 || !terms.constant().is_zero() || !terms.coefficient(0).is_small())
      return false;
    add(nullptr, terms.coefficient(0).small());
    const Expr monomial = terms.monomial(0);
    for (const Expr factor : detail::factors(monomial)) {
      if (factor->sole_symbol == nullptr) return false;
      add(factor->sole_symbol, SymAccess::make_int(env, factor));
    }
  }
  return true;
}

}  // namespace

std::optional<SymBool> equal_by_symbol(OpContext& op, const Dims& a, const Dims& b) {
  // Most windows divide this, so that nothing is padded there.
  constexpr int64_t kRoundSize = int64_t{1024} * 3 * 5 * 7;
  constexpr int64_t kLargestRatio = 1 << 16;
  detail::Env& env = SymAccess::env(op.env());
  std::vector<Share> shares{{nullptr}};
  if (!add_factors(env, a, 0, shares) || !add_factors(env, b, 1, shares)) return std::nullopt;
  if (shares.size() != 3) return std::nullopt;

  // The constants are dealt out so that each symbol's sides are equal at a round size.
  std::array<SymInt, 2> dealt = shares[0].sides;
  for (Share& share : std::span(shares).subspan(1)) {
    auto& [left, right] = share.sides;
    if (share.symbol->type != detail::Type::integer || left.is_concrete() || right.is_concrete() ||
        !evidently_at_least(op, left, 1) || !evidently_at_least(op, right, 1)) {
      return std::nullopt;
    }
    const Assignment at{{std::string(share.symbol->name()), kRoundSize}};
    const double ratio = evaluate(truediv(left, right), at).value_or(0);
    const double whole = std::max(ratio, 1 / ratio);
    if (!(ratio > 0 && whole <= kLargestRatio)) return std::nullopt;
    const std::size_t lesser = ratio < 1 ? 0 : 1;
    share.sides.at(lesser) *= std::llround(whole);
    dealt.at(1 - lesser) *= std::llround(whole);
  }
  if (!dealt[0].identical(dealt[1]) || !evidently_at_least(op, dealt[0], 1)) return std::nullopt;

  const auto& [a1, b1] = shares[1].sides;
  const auto& [a2, b2] = shares[2].sides;
  const bool lean_one_way =
      (op.proves(a1 <= b1) && op.proves(a2 <= b2)) || (op.proves(a1 >= b1) && op.proves(a2 >= b2));
  return lean_one_way ? std::optional(a1 == b1 && a2 == b2) : std::nullopt;
}

}  // namespace symshape::onnx

#include <symshape/rule_parts.hpp>

#include "env/quick_form.hpp"
#include "ops/parts/facts.hpp"

namespace symshape {
namespace {

using detail::folded;
using detail::holds_now;
using detail::may_be_unit_input;

/// Whether `size` is stretched to meet `other`, and is not simply equal to it. An unbacked size
/// that is not known to be 1 is taken to be equal, which the caller then asserts.
bool stretches(OpContext& op, SymInt size, SymInt other) {
  if (size.is_concrete()) return size.is(1);
  return holds_now(op, size == 1) && !holds_now(op, other == 1) && op.guard(size == 1);
}

/// Of two equal sizes, the one that keeps later expressions small and free of unbacked symbols.
SymInt plainer(OpContext& op, SymInt a, SymInt b) {
  if (a.is_concrete() || b.is_concrete()) return a.is_concrete() ? a : b;
  return detail::quick_form(op.env().hint(a) || !op.env().hint(b) ? a : b);
}

/// What two sizes broadcast to where there is no hint to say which of them, if any, is stretched.
/// None if they do not broadcast.
std::optional<SymInt> either_size(OpContext& op, SymInt a, SymInt b) {
  const SymBool a_yields = may_be_unit_input(op, a) ? a == 1 : false;
  const SymBool b_yields = may_be_unit_input(op, b) ? b == 1 : false;
  if (!op.env().try_check(a == b || a_yields || b_yields)) return std::nullopt;
  if (a_yields.is(false) || b_yields.is(false)) return a_yields.is(false) ? a : b;
  if (op.proves(a == b || b_yields)) return a;
  if (op.proves(a == b || a_yields)) return b;
  return detail::evident(op, a >= 1) && detail::evident(op, b >= 1) ? max(a, b)
                                                                    : select(a_yields, b, a);
}

/// The size that `expand` is asked for, where -1 stands for the `present` one.
SymInt wanted_size(OpContext& op, SymInt asked, SymInt present) {
  if (asked.is_concrete()) return asked.is(-1) ? present : asked;
  if (asked.identical(present)) return present;
  if (holds_now(op, asked == -1) && op.guard(asked == -1)) return present;
  const bool is_open = op.env().dependence(asked) == Dependence::hintless && !op.proves(asked >= 0);
  return is_open ? select(asked == -1, present, asked) : asked;
}

}  // namespace

Dims broadcast_sizes(OpContext& op, const Dims& a, const Dims& b) {
  constexpr std::string_view kMessage = "sizes {} and {} do not broadcast in dimension {}";
  Dims sizes = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= a.size() && back <= b.size(); ++back) {
    const SymInt left = a[a.size() - back];
    const SymInt right = b[b.size() - back];
    SymInt& size = sizes[sizes.size() - back];
    if (left.identical(right) || right.is(1) || (!left.is(1) && stretches(op, right, left))) {
      size = left;
    } else if (stretches(op, left, right)) {
      size = right;
    } else if (may_be_unit_input(op, left) || may_be_unit_input(op, right)) {
      const std::optional<SymInt> either = either_size(op, left, right);
      if (!either) op.fail(kMessage, a, b, sizes.size() - back);
      size = *either;
    } else if (op.env().try_check(left == right)) {
      size = plainer(op, left, right);
    } else {
      // Unbacked sizes that cannot be equal still broadcast if one is 1.
      const auto yields = [&](SymInt own) { return detail::hint_of(op, own) ? false : own == 1; };
      const SymBool left_yields = yields(left);
      op.require(left_yields || yields(right), kMessage, a, b, sizes.size() - back);
      size = select(folded(op, left_yields), right, left);
    }
  }
  return sizes;
}

Dims broadcast_sizes(OpContext& op, Operands operands) {
  Dims sizes;
  for (const Tensor& operand : operands) {
    if (!operand.defined() || operand.rank() == 0) continue;
    sizes = sizes.empty() ? operand.sizes() : broadcast_sizes(op, sizes, operand.sizes());
  }
  return sizes;
}

void require_broadcasts_to(OpContext& op, const Dims& sizes, const Dims& target,
                           std::string_view what) {
  constexpr std::string_view kMessage = "{} of sizes {} does not broadcast to {}";
  op.require(sizes.size() <= target.size(), kMessage, what, sizes, target);
  for (std::size_t back = 1; back <= sizes.size(); ++back) {
    const SymInt size = sizes[sizes.size() - back];
    const SymInt wanted = target[target.size() - back];
    if (size.is(1) || size.identical(wanted)) continue;
    op.require(size == wanted || folded(op, size == 1), kMessage, what, sizes, target);
  }
}

Layout expanded_layout(OpContext& op, const Layout& layout, const Dims& sizes) {
  constexpr std::string_view kMessage = "sizes {} do not expand to {} in dimension {}";
  const std::int64_t added = sizes.ssize() - layout.rank();
  op.require(added >= 0, "sizes {} are too few for a tensor of sizes {}", sizes, layout.sizes);
  Layout result{sizes, Dims(sizes.size(), 0), layout.offset, layout.exact};
  for (std::int64_t d = sizes.ssize() - 1; d >= 0; --d) {
    const SymInt size = d >= added ? layout.sizes[d - added] : 1;
    const SymInt wanted = d >= added ? wanted_size(op, sizes[d], size) : sizes[d];
    result.sizes[d] = wanted;
    if (size.identical(wanted)) {
      // Nothing is asked of a size that stays.
    } else if (stretches(op, size, wanted)) {
      op.require(wanted >= 0, "size {} in dimension {} is negative", wanted, d);
      // Eager leaves the stride alone if the size stays 1.
      if (!holds_now(op, wanted == 1) || !op.env().guard_layout(wanted == 1)) {
        result.exact = result.exact && folded(op, wanted != 1);
        continue;
      }
    } else if (may_be_unit_input(op, size)) {
      op.require(size == wanted || (size == 1 && folded(op, wanted >= 0)), kMessage, layout.sizes,
                 sizes, d);
      result.strides[d] = select(folded(op, size == wanted), layout.strides[d - added], 0);
      continue;
    } else if (op.env().try_check(size == wanted)) {
      result.sizes[d] = plainer(op, size, wanted);
    } else {
      op.require(size == 1 && wanted >= 0, kMessage, layout.sizes, sizes, d);
      continue;
    }
    if (d >= added) {
      result.strides[d] = layout.strides[d - added];
    } else if (layout.rank() > 0) {
      result.strides[d] = result.sizes[d + 1] * result.strides[d + 1];
    }
  }
  return result;
}

}  // namespace symshape

#include <symshape/rule_parts.hpp>

#include "ops/parts/facts.hpp"

namespace symshape {
namespace {

using detail::folded;
using detail::holds_now;

/// Whether `size` is stretched to meet `other`, and is not simply equal to it. An unbacked size
/// that is not known to be 1 is taken to be equal, which the caller then asserts.
bool stretches(OpContext& op, SymInt size, SymInt other) {
  if (size.is_concrete()) return size.is(1);
  return holds_now(op, size == 1) && !holds_now(op, other == 1) && op.guard(size == 1);
}

/// Of two equal sizes, the one that keeps later expressions small and free of unbacked symbols.
SymInt plainer(OpContext& op, SymInt a, SymInt b) {
  if (a.is_concrete() || b.is_concrete()) return a.is_concrete() ? a : b;
  return op.env().simplify(op.env().hint(a) || !op.env().hint(b) ? a : b);
}

}  // namespace

Dims broadcast_sizes(OpContext& op, const Dims& a, const Dims& b) {
  Dims sizes = a.size() >= b.size() ? a : b;
  for (std::size_t back = 1; back <= a.size() && back <= b.size(); ++back) {
    const SymInt left = a[a.size() - back];
    const SymInt right = b[b.size() - back];
    SymInt& size = sizes[sizes.size() - back];
    if (left.identical(right) || right.is(1) || (!left.is(1) && stretches(op, right, left))) {
      size = left;
    } else if (stretches(op, left, right)) {
      size = right;
    } else {
      op.require(left == right, "sizes {} and {} do not broadcast in dimension {}", a, b,
                 sizes.size() - back);
      size = plainer(op, left, right);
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
  const std::int64_t added = sizes.ssize() - layout.rank();
  op.require(added >= 0, "sizes {} are too few for a tensor of sizes {}", sizes, layout.sizes);
  Layout result{sizes, Dims(sizes.size(), 0), layout.offset, layout.exact};
  for (std::int64_t d = sizes.ssize() - 1; d >= 0; --d) {
    const SymInt size = d >= added ? layout.sizes[d - added] : 1;
    const SymInt wanted = sizes[d];
    const bool keeps = d >= added && holds_now(op, wanted == -1) && op.guard(wanted == -1);
    if (keeps || size.identical(wanted)) {
      result.sizes[d] = size;
    } else if (stretches(op, size, wanted) &&
               !(holds_now(op, wanted == 1) && op.guard(wanted == 1))) {
      op.require(wanted >= 0, "size {} in dimension {} is negative", wanted, d);
      // Eager would leave the stride alone if the size stayed 1.
      result.exact = result.exact && folded(op, wanted != 1);
      continue;
    } else {
      op.require(size == wanted, "sizes {} do not expand to {} in dimension {}", layout.sizes,
                 sizes, d);
      result.sizes[d] = plainer(op, size, wanted);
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

#include "ops/parts/memory_format.hpp"

#include <symshape/rule_parts.hpp>

#include "ops/parts/facts.hpp"
#include "ops/parts/stride_order.hpp"
#include "ops/parts/unbacked_cases.hpp"
#include "tensor/memory_order.hpp"

namespace symshape {
namespace {

using detail::folded;

/// Where eager surely takes a layout for channels-last, and where it surely does not. In between
/// its answer hangs on strides of dimensions of size 1 that are not known.
struct Verdict {
  SymBool yes;
  SymBool no;
};

MemoryFormat channels_last_of(std::int64_t rank) {
  return rank == 5 ? MemoryFormat::channels_last_3d : MemoryFormat::channels_last;
}

/// That the channels and the positions are both more than one, so that their order matters.
SymBool formats_differ(OpContext& op, const Dims& sizes) {
  SymBool many_positions = false;
  for (std::size_t d = 2; d < sizes.size() && !many_positions.is(true); ++d) {
    many_positions = many_positions || folded(op, sizes[d] != 1);
  }
  return folded(op, sizes[1] != 1) && many_positions;
}

/// Eager's test: from the channels outwards, each stride clears the dimension before it.
Verdict judge_strides(OpContext& op, const Layout& layout) {
  const Dims& sizes = layout.sizes;
  const Dims& strides = layout.strides;
  const Ints order = detail::memory_order(channels_last_of(layout.rank()), layout.rank());
  SymBool looks_so = folded(op, strides[1] != 0) && !detail::may_be_empty(op, sizes);
  SymBool ruled_out = false;
  const SymInt channel_extent = strides[1] * sizes[1];
  SymInt cleared = channel_extent;
  for (std::size_t place = order.size() - 1; place-- > 0;) {
    const std::int64_t d = order[place];
    looks_so = looks_so && folded(op, strides[d] >= cleared);
    if (d == 0) looks_so = looks_so && folded(op, cleared != strides[1]);
    if (!layout.exact.is(true)) {
      ruled_out = ruled_out || (folded(op, sizes[1] != 1) && folded(op, sizes[d] != 1) &&
                                folded(op, strides[d] < channel_extent));
    }
    cleared = strides[d] * sizes[d];
  }
  return {layout.exact && looks_so, (layout.exact && !looks_so) || ruled_out};
}

Verdict judge(OpContext& op, const Layout& layout) {
  if (layout.rank() != 4 && layout.rank() != 5) return {false, true};
  if (detail::has_standard_strides(op, layout, MemoryFormat::contiguous)) {
    return {false, layout.exact.is(true) ? true : layout.exact || formats_differ(op, layout.sizes)};
  }
  return judge_strides(op, layout);
}

Layout chosen_layout(OpContext& op, const Dims& sizes, const Verdict& verdict,
                     MemoryFormat format) {
  if (verdict.no.is(true) || !op.layout_matters()) return dense_layout(sizes);
  if (verdict.yes.is(true)) return dense_layout(sizes, format);
  const SymBool agree = !formats_differ(op, sizes) || detail::may_be_empty(op, sizes);
  const auto hint = op.env().hint(verdict.yes);
  const bool yes = hint ? *hint : op.proves(verdict.yes || agree);
  const SymBool reason = folded(op, yes ? verdict.yes : verdict.no);
  if (!op.env().guard_layout(reason || agree)) {
    op.unsupported("the memory format depends on an unknown stride of a size-1 dimension");
  }
  Layout layout = dense_layout(sizes, yes ? format : MemoryFormat::contiguous);
  layout.exact = reason;
  return layout;
}

}  // namespace

SymBool detail::looks_channels_last(OpContext& op, const Layout& layout) {
  const Verdict verdict = judge(op, layout);
  if (!layout.exact.is(true) && !op.guard(verdict.yes || verdict.no)) {
    op.unsupported("the memory format depends on an unknown stride of a size-1 dimension");
  }
  return verdict.yes;
}

Layout suggested_layout(OpContext& op, const Dims& sizes, Operands operands, Vote vote) {
  if (sizes.size() != 4 && sizes.size() != 5) return dense_layout(sizes);
  const bool any = vote == Vote::any;
  Verdict total = {!any, any};
  for (const Tensor& operand : operands) {
    if (!operand.defined()) continue;
    const Verdict verdict =
        operand.rank() == sizes.ssize() ? judge(op, operand.layout()) : Verdict{false, true};
    total = any ? Verdict{total.yes || verdict.yes, total.no && verdict.no}
                : Verdict{total.yes && verdict.yes, total.no || verdict.no};
  }
  const auto choose = [&] {
    return chosen_layout(op, sizes, total, channels_last_of(sizes.ssize()));
  };
  if (total.yes.is(true) || total.no.is(true) || op.env().hint(total.yes)) return choose();
  Dims watched;
  for (const Tensor& operand : operands) {
    if (operand.defined()) watched.append(operand.sizes());
  }
  return detail::layout_by_cases(op, sizes, watched, choose);
}

Layout layout_if(OpContext& op, const Dims& sizes, SymBool condition, MemoryFormat format) {
  if (format == MemoryFormat::contiguous || !detail::fits_rank(format, sizes.ssize())) {
    return dense_layout(sizes);
  }
  return chosen_layout(op, sizes, {condition, !condition}, format);
}

MemoryFormat suggested_format(OpContext& op, const Layout& layout) {
  const ShapeEnv::LayoutOnly scope(op.env());
  const Verdict verdict = judge(op, layout);
  if (detail::holds_now(op, verdict.yes) && op.guard(verdict.yes)) {
    return channels_last_of(layout.rank());
  }
  if (!op.guard(verdict.no)) {
    op.unsupported("the memory format depends on an unknown stride of a size-1 dimension");
  }
  return MemoryFormat::contiguous;
}

}  // namespace symshape

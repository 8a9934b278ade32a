#include "ops/parts/open_views.hpp"

#include <algorithm>
#include <symshape/rule_parts.hpp>
#include <utility>

#include "ops/parts/facts.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

/// For each dimension, the number of elements inside one step of it.
Dims inner_counts(const Dims& sizes) {
  Dims counts(sizes.size(), 1);
  for (std::size_t d = sizes.size(); d-- > 1;) counts[d - 1] = counts[d] * sizes[d];
  return counts;
}

bool is_among_counts(SymInt count, const Dims& counts) {
  return count.is(1) ||
         std::any_of(counts.begin(), counts.end(), [&](SymInt c) { return c.identical(count); });
}

/// How far `count` elements reach in `layout`. They end in the outermost dimension that they fill
/// a step of. The answer is needed only where `needed` holds.
SymInt reach_of(OpContext& op, const Layout& layout, SymInt count, SymBool needed) {
  const Dims inner = inner_counts(layout.sizes);
  SymInt reach = 0;
  for (std::int64_t d = layout.rank() - 1; d >= 0; --d) {
    const SymBool fills = count >= inner[d];
    if (op.proves(!needed || !fills)) break;
    const SymInt own = count.identical(inner[d])
                           ? layout.strides[d]
                           : floordiv(layout.strides[d] * count, max(inner[d], 1));
    reach = op.proves(!needed || fills) ? own : select(fills, own, reach);
  }
  return reach;
}

}  // namespace

SymBool view_exists(OpContext& op, const Layout& layout, const Dims& sizes) {
  const Dims old_counts = inner_counts(layout.sizes);
  const Dims new_counts = inner_counts(sizes);
  SymBool exists = true;
  // The stride that would continue, without a gap, the nearest inner dimension larger than 1.
  std::optional<SymInt> gapless;
  for (std::int64_t d = layout.rank() - 1; d >= 0; --d) {
    const SymBool unit = folded(op, layout.sizes[d] == 1);
    if (unit.is(true)) continue;
    const SymInt stride = layout.strides[d];
    if (gapless && !stride.identical(*gapless) && !is_among_counts(old_counts[d], new_counts)) {
      SymBool allowed = unit || folded(op, stride == *gapless);
      for (const SymInt count : new_counts) allowed = allowed || folded(op, count == old_counts[d]);
      exists = exists && allowed;
    }
    const SymInt extent = stride * layout.sizes[d];
    gapless = gapless && !stride.identical(*gapless) ? select(unit, *gapless, extent) : extent;
  }
  return exists.is(true) ? exists : exists || may_be_empty(op, layout.sizes);
}

SymBool only_splits(OpContext& op, const Dims& from, const Dims& sizes) {
  Dims counts = inner_counts(sizes);
  counts.push_back(product(sizes));
  const Dims boundaries = inner_counts(from);
  SymBool all = true;
  for (std::size_t d = 0; d + 1 < from.size(); ++d) {
    if (is_among_counts(boundaries[d], counts) || from[d].is(1)) continue;
    SymBool kept = folded(op, from[d] == 1);
    for (const SymInt count : counts) kept = kept || folded(op, count == boundaries[d]);
    all = all && kept;
  }
  return all;
}

PossibleView open_view(OpContext& op, const Layout& layout, const Dims& sizes) {
  PossibleView view{dense_layout(sizes), view_exists(op, layout, sizes)};
  if (op.proves(!view.exists)) return {{}, false};
  if (op.proves(view.exists)) view.exists = true;
  view.layout.offset = layout.offset;
  if (op.proves(!view.exists || is_contiguous(layout))) {
    // Of the old strides, eager reads only the last where its size is 1.
    view.layout.exact = sizes.empty() || folded(op, sizes.back() != 1) ||
                        folded(op, layout.sizes.back() != 1) ||
                        (layout.exact && layout.strides.back() == 1);
    return view;
  }
  const Dims counts = inner_counts(sizes);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const SymBool needed = view.exists && sizes[d] != 1 && !may_be_empty(op, layout.sizes);
    if (op.proves(!needed)) continue;
    const SymInt stride = reach_of(op, layout, counts[d], needed);
    if (!op.proves(!needed || stride == view.layout.strides[d])) view.layout.strides[d] = stride;
  }
  view.layout.exact = has_no_unit_size(op, sizes);
  return view;
}

Tensor view_or_copy(const Tensor& source, const PossibleView& view, Layout copied) {
  if (source.has(TensorFlag::conj) || source.has(TensorFlag::neg)) {
    rule_out_alias(view.exists, "a conj or neg bit");
  }
  for (std::int64_t d = 0; d < copied.rank(); ++d) {
    copied.strides[d] = select(view.exists, view.layout.strides[d], copied.strides[d]);
  }
  copied.exact = !view.exists || view.layout.exact;
  copied.offset = select(view.exists, view.layout.offset, 0);
  const SymInt own_bytes = product(copied.sizes) * item_size(source.dtype());
  Tensor result(Storage(select(view.exists, addressable_bytes(source.storage()), own_bytes)),
                std::move(copied), source.dtype(), source.device());
  impl(result).loose_when_empty = true;
  note_possible_alias(result.storage(), source, view.exists);
  return result;
}

Tensor view_or_copy(const Tensor& source, const Layout& likely) {
  return view_or_copy(source, {likely, true}, likely);
}

}  // namespace symshape::detail

#include <algorithm>
#include <symshape/rule_parts.hpp>
#include <utility>
#include <vector>

#include "ops/parts/facts.hpp"
#include "ops/parts/stride_order.hpp"
#include "ops/parts/unbacked_cases.hpp"
#include "tensor/memory_order.hpp"

namespace symshape {
namespace {

using detail::kNoKey;
using detail::StrideOrder;
using Layouts = InlineVector<const Layout*>;

/// Eager's order of a result's dimensions: an insertion sort from the inside out, in which the
/// first operand with two distinct strides decides. That is not transitive, so the steps matter.
class DimensionSort {
 public:
  /// `sizes` are settled and not empty.
  DimensionSort(OpContext& op, const Dims& sizes, const Layouts& layouts) : op_(op), sizes_(sizes) {
    orders_.reserve(layouts.size());
    for (const Layout* layout : layouts) {
      if (layout->rank() == 0) continue;
      orders_.push_back(detail::stride_order(op, *layout));
      operands_exact_ = operands_exact_ && orders_.back().exact;
    }
  }

  const std::vector<StrideOrder>& orders() const { return orders_; }

  template <class Test>
  bool all(Test test) const {
    return std::all_of(orders_.begin(), orders_.end(), test);
  }

  /// The sorted layout. `may_keep_strides` is whether eager has a shortcut for dense operands
  /// that could give dimensions of size 1 other strides than this sort does.
  Layout layout(bool may_keep_strides) {
    const bool unmoved = all([](const StrideOrder& order) { return order.is_row_major(); });
    const Ints order = unmoved ? detail::memory_order(MemoryFormat::contiguous, rank()) : sorted();
    Layout result = dense_layout(sizes_, order);
    if (unmoved && !may_keep_strides && operands_exact_.is(true)) return result;

    const SymBool generic = detail::is_generic(op_, sizes_);
    if (!holds_for_unit_sizes(order) &&
        !op_.guard(unmoved ? operands_exact_ : operands_exact_ && generic)) {
      op_.unsupported("the result's strides depend on an unknown stride of a size-1 dimension");
    }
    result.exact = generic;
    if (unit_count() == 0) return result;
    result.exact = generic && operands_exact_;
    for (const StrideOrder& operand : orders_) result.exact = result.exact && operand.dense_when;
    return result;
  }

 private:
  std::int64_t rank() const { return sizes_.ssize(); }

  std::int64_t unit_count() const {
    return std::count_if(sizes_.begin(), sizes_.end(), [](SymInt size) { return size.is(1); });
  }

  std::int64_t key(const StrideOrder& operand, std::int64_t d) const {
    const std::int64_t own = d - (rank() - operand.keys.ssize());
    if (own < 0 || (operand.unit[own] && !sizes_[d].is(1))) return kNoKey;
    return operand.keys[own];
  }

  bool is_larger(SymInt a, SymInt b) const { return !a.is(1) && (b.is(1) || op_.guard(a > b)); }

  /// Positive if `inner` belongs outside `outer`, negative if inside, 0 if no operand says.
  int compare(std::int64_t inner, std::int64_t outer) const {
    for (const StrideOrder& operand : orders_) {
      const std::int64_t a = key(operand, inner);
      const std::int64_t b = key(operand, outer);
      if (a == kNoKey || b == kNoKey) continue;
      if (a != b) return a > b ? 1 : -1;
      if (is_larger(sizes_[inner], sizes_[outer])) return 1;
    }
    return 0;
  }

  Ints sorted() const {
    Ints order = detail::memory_order(MemoryFormat::contiguous, rank());
    for (std::int64_t next = rank() - 2; next >= 0; --next) {
      std::int64_t moving = next;
      for (std::int64_t place = next + 1; place < rank(); ++place) {
        const int verdict = compare(order[place], order[moving]);
        if (verdict < 0) break;
        if (verdict > 0) std::swap(order[place], order[std::exchange(moving, place)]);
      }
    }
    return order;
  }

  bool decides_everything(const StrideOrder& operand) const {
    for (std::int64_t d = 0; d < rank(); ++d) {
      if (key(operand, d) == kNoKey) return false;
    }
    return operand.strict;
  }

  /// Whether the dimensions larger than 1 end in this order whichever sizes are 1, and whatever
  /// their strides are.
  bool holds_for_unit_sizes(Ints order) const {
    if (rank() - unit_count() <= 1) return true;
    const auto first = std::find_if(orders_.begin(), orders_.end(),
                                    [](const StrideOrder& o) { return o.keys.size() > 1; });
    if (first == orders_.end() || decides_everything(*first)) return true;
    // With every pair decided, only neighbours swap, and none of these operands swaps two of them.
    const auto* end =
        std::remove_if(order.begin(), order.end(), [&](std::int64_t d) { return sizes_[d].is(1); });
    return std::is_sorted(std::as_const(order).begin(), end) && all([](const StrideOrder& o) {
             return o.strict && o.follows(MemoryFormat::contiguous);
           }) &&
           !all([&](const StrideOrder& o) { return !decides_everything(o); });
  }

  OpContext& op_;
  const Dims& sizes_;
  std::vector<StrideOrder> orders_;
  SymBool operands_exact_ = true;
};

bool has_zero(const Dims& sizes) {
  return std::any_of(sizes.begin(), sizes.end(), [](SymInt size) { return size.is(0); });
}

Layout with_strides_of(const Layout& layout, const Dims& sizes, SymBool exact) {
  return {sizes, layout.strides, 0, exact};
}

/// Eager skips its sort for dense operands that have one shape and one layout.
std::optional<Layout> shortcut_layout(OpContext& op, const Dims& sizes, const Layouts& layouts,
                                      const DimensionSort& sort) {
  SymBool dense_when = true;
  for (const StrideOrder& order : sort.orders()) {
    if (!order.dense || order.keys.size() != sizes.size()) return std::nullopt;
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      if (order.unit[d] != sizes[d].is(1)) return std::nullopt;
    }
    dense_when = dense_when && order.dense_when;
  }
  if (sort.all([](const StrideOrder& o) { return o.follows(MemoryFormat::contiguous); })) {
    Layout result = dense_layout(sizes);
    result.exact = dense_when;
    return result;
  }
  if (sort.all([](const StrideOrder& o) { return o.follows(MemoryFormat::channels_last); })) {
    Layout result = dense_layout(sizes, MemoryFormat::channels_last);
    result.exact = dense_when && detail::folded(op, sizes[1] != 1) &&
                   detail::folded(op, sizes[2] != 1 || sizes[3] != 1);
    return result;
  }
  SymBool exact = dense_when && detail::is_generic(op, sizes);
  for (const Layout* layout : layouts) {
    for (std::size_t d = 0; d < sizes.size(); ++d) {
      if (!detail::same(op, layout->strides[d], layouts[0]->strides[d])) return std::nullopt;
    }
    if (sort.orders()[0].chain.size() < sizes.size()) exact = exact && layout->exact;
  }
  if (!dense_when.is(true)) return std::nullopt;
  return with_strides_of(*layouts[0], sizes, exact);
}

Layout sorted_layout(OpContext& op, const Dims& sizes, const Layouts& layouts) {
  const Dims generic_sizes = detail::settled(op, sizes);
  if (has_zero(generic_sizes)) return dense_layout(sizes);
  DimensionSort sort(op, generic_sizes, layouts);
  if (sort.orders().size() == layouts.size()) {
    if (auto result = shortcut_layout(op, generic_sizes, layouts, sort)) return *result;
  }
  return sort.layout(false);
}

/// That an operand's size is 1, if no hint says whether it is, and it would stretch it to another
/// of `sizes`.
std::optional<SymBool> open_stretch(OpContext& op, const Dims& sizes, const Layout& operand) {
  for (std::int64_t back = 1; back <= operand.rank(); ++back) {
    const SymInt own = operand.sizes[operand.rank() - back];
    const SymInt whole = sizes[sizes.ssize() - back];
    if (own.identical(whole) || detail::hint_of(op, own)) continue;
    if (!op.proves(own == whole) && !op.proves(own != 1)) return own == 1;
  }
  return std::nullopt;
}

using Compute = Layout (*)(OpContext&, const Dims&, const Layouts&);

/// What `compute` gives, with the cases told apart that no hint chooses between.
Layout in_each_case(OpContext& op, const Dims& sizes, const Layouts& layouts, Compute compute,
                    int splits = 0) {
  constexpr int kMostSplits = 4;
  const ShapeEnv::LayoutOnly scope(op.env());
  std::optional<SymBool> question;
  for (const Layout* layout : layouts) {
    if (!question) question = open_stretch(op, sizes, *layout);
    if (!question) question = detail::open_choice(op, *layout);
  }
  if (!question) {
    const auto generic = [&] { return compute(op, sizes, layouts); };
    if (detail::has_unbacked(op, sizes)) return detail::layout_by_cases(op, sizes, sizes, generic);
    Layout result = generic();
    result.sizes = sizes;  // Not those that layout guards have settled.
    return result;
  }
  const auto settle = [&] {
    std::vector<Layout> simpler;
    simpler.reserve(layouts.size());
    Layouts settled;
    for (const Layout* layout : layouts) {
      Layout& own = simpler.emplace_back(*layout);
      for (SymInt& size : own.sizes) size = op.proves(size == 1) ? 1 : size;
      for (SymInt& stride : own.strides) stride = op.env().simplify(stride);
      settled.push_back(&own);
    }
    return in_each_case(op, sizes, settled, compute, splits + 1);
  };
  if (splits < kMostSplits) return detail::layout_either_way(op, sizes, *question, settle);
  op.guard(*question);  // Its error says what to check first.
  op.unsupported("the result's strides depend on which sizes are 1, in too many ways to list");
}

/// Contiguous strides are taken to be eager's in an empty tensor too, unless they are not `exact`.
void doubt_if_empty(OpContext& op, Layout& layout) {
  const SymBool empty = detail::may_be_empty(op, layout.sizes);
  if (!empty.is(false) && detail::has_standard_strides(op, layout, MemoryFormat::contiguous)) {
    layout.exact = layout.exact && !empty;
  }
}

Layout layout_from(OpContext& op, const Dims& sizes, const Layouts& layouts) {
  if (!op.layout_matters() || sizes.size() <= 1) return dense_layout(sizes);
  const Layout* whole = nullptr;
  const bool all_standard = std::all_of(layouts.begin(), layouts.end(), [&](const Layout* layout) {
    if (identical(layout->sizes, sizes)) whole = layout;
    return layout->rank() <= 1 ||
           (layout->exact.is(true) &&
            detail::has_standard_strides(op, *layout, MemoryFormat::contiguous));
  });
  if (all_standard) return whole ? with_strides_of(*whole, sizes, true) : dense_layout(sizes);
  Layout result = in_each_case(op, sizes, layouts, sorted_layout);
  // Eager makes an empty result contiguous only if no operand is broadcast.
  const auto is_broadcast = [&](const Layout* layout) { return !identical(layout->sizes, sizes); };
  if (std::any_of(layouts.begin(), layouts.end(), is_broadcast)) doubt_if_empty(op, result);
  return result;
}

Layout preserved_layout(OpContext& op, const Dims&, const Layouts& only) {
  const Layout& layout = *only[0];
  const Dims sizes = detail::settled(op, layout.sizes);
  if (has_zero(sizes)) return with_strides_of(layout, sizes, layout.exact);
  DimensionSort sort(op, sizes, {&layout});
  const StrideOrder& order = sort.orders()[0];
  if (!order.dense) return sort.layout(true);
  if (order.dense_when.is(true)) return with_strides_of(layout, sizes, layout.exact);
  // Strides that merely happen to be dense at the hints are not kept, so that they need no guard.
  Layout result = sort.layout(true);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (order.unit[d]) result.strides[d] = layout.strides[d];
  }
  return result;
}

}  // namespace

Layout elementwise_layout(OpContext& op, const Dims& sizes, Operands operands) {
  Layouts layouts;
  for (const Tensor& operand : operands) {
    if (operand.defined()) layouts.push_back(&operand.layout());
  }
  return layout_from(op, sizes, layouts);
}

Tensor elementwise(OpContext& op, Operands operands, DType result, std::optional<DType> computed) {
  const Dims sizes = broadcast_sizes(op, operands);
  std::vector<Layout> converted;
  Layouts layouts;
  for (const Tensor& operand : operands) {
    if (!operand.defined()) continue;
    layouts.push_back(&operand.layout());
    if (computed && operand.dtype() != *computed && operand.rank() > 1 && op.layout_matters()) {
      converted.reserve(operands.size());
      layouts.back() = &converted.emplace_back(like_layout(op, operand.layout()));
    }
  }
  return op.empty_strided(layout_from(op, sizes, layouts), result);
}

Layout like_layout(OpContext& op, const Layout& layout, MemoryFormat format) {
  if (format != MemoryFormat::preserve) {
    op.require(detail::fits_rank(format, layout.rank()), "{} does not apply to sizes {}", format,
               layout.sizes);
    return dense_layout(layout.sizes, format);
  }
  if (!op.layout_matters()) return dense_layout(layout.sizes);
  if (detail::has_standard_strides(op, layout, MemoryFormat::contiguous)) {
    return with_strides_of(layout, layout.sizes, layout.exact);
  }
  Layout result = in_each_case(op, layout.sizes, {&layout}, preserved_layout);
  // An empty tensor counts as dense, so eager keeps its strides.
  if (!identical(result.strides, layout.strides)) doubt_if_empty(op, result);
  return result;
}

}  // namespace symshape

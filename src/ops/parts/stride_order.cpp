#include "ops/parts/stride_order.hpp"

#include <algorithm>
#include <symshape/rule_parts.hpp>

#include "ops/parts/facts.hpp"
#include "tensor/memory_order.hpp"

namespace symshape {
namespace detail {
namespace {

/// Builds the chain from the inside out. Keys are even, so that a unit dimension can lie between.
class OrderFinder {
 public:
  OrderFinder(OpContext& op, const Layout& layout)
      : op_(op), sizes_(settled(op, layout.sizes)), strides_(layout.strides) {
    order_.keys.resize(sizes_.size(), kNoKey);
    order_.exact = layout.exact;
  }

  StrideOrder find() && {
    Ints left;
    Ints units;
    for (std::int64_t d = sizes_.ssize() - 1; d >= 0; --d) {
      const bool unit = sizes_[d].is(1);
      order_.unit.insert_at(0, unit);
      if (hint_of(op_, strides_[d]) != 0 || !op_.guard(strides_[d] == 0)) {
        (unit ? units : left).push_back(d);
      } else if (!unit) {
        order_.dense = false;
      }
    }
    while (!left.empty()) link_innermost(left);
    for (const std::int64_t d : units) order_.keys[d] = key_of_unit(strides_[d]);
    if (std::all_of(strides_.begin(), strides_.end(), [](SymInt s) { return s.is_concrete(); })) {
      for (const Ints& dims : {units, order_.chain}) {
        for (const std::int64_t d : dims) order_.keys[d] = *strides_[d].concrete();
      }
    }
    return std::move(order_);
  }

 private:
  bool is_smaller(SymInt a, SymInt b) const {
    const auto hint_a = hint_of(op_, a);
    const auto hint_b = hint_of(op_, b);
    if (hint_a && hint_b) return *hint_a < *hint_b;
    return !a.identical(b) && op_.proves(a <= b || may_be_empty(op_, sizes_));
  }

  void link_innermost(Ints& left) {
    std::size_t best = 0;
    for (std::size_t i = 1; i < left.size(); ++i) {
      if (is_smaller(strides_[left[i]], strides_[left[best]])) best = i;
    }
    const std::int64_t d = left[best];
    left.erase_at(best);

    std::int64_t key = order_.chain.empty() ? 2 : order_.keys[order_.chain.front()] + 2;
    if (!same(op_, strides_[d], extent_)) {
      note_gap(strides_[d] == extent_);
      if (guard_order(d)) key -= 2;
    }
    order_.keys[d] = key;
    order_.chain.insert_at(0, d);
    extent_ = strides_[d] * sizes_[d];
  }

  void note_gap(SymBool closed) {
    if (!order_.dense) return;
    order_.dense = holds_now(op_, closed);
    order_.dense_when = order_.dense ? order_.dense_when && closed : folded(op_, !closed);
  }

  /// Guards that `d` lies outside the chain so far. Returns whether it ties with its end.
  bool guard_order(std::int64_t d) {
    const SymInt stride = strides_[d];
    const std::int64_t inner = order_.chain.empty() ? -1 : order_.chain.front();
    const SymBool outside = stride > (inner < 0 ? 0 : strides_[inner]);
    if (evident(op_, outside)) return false;
    const SymBool unit_tie = inner < 0 ? false : sizes_[inner] == 1 && stride == strides_[inner];
    if (op_.guard(outside || unit_tie || may_be_empty(op_, sizes_))) return false;
    if (inner < 0 || !op_.guard(stride == strides_[inner])) {
      op_.unsupported("cannot sort the dimensions by their strides {}, as the result needs",
                      strides_);
    }
    order_.strict = false;
    return true;
  }

  std::int64_t key_of_unit(SymInt stride) {
    for (const std::int64_t d : order_.chain) {
      if (same(op_, stride, strides_[d])) return order_.keys[d];
    }
    const std::int64_t top = order_.chain.empty() ? 1 : order_.keys[order_.chain.front()] + 1;
    if (same(op_, stride, extent_)) return top;
    for (const std::int64_t d : order_.chain) {
      const SymBool outside = stride > strides_[d];
      const SymBool tied = stride == strides_[d];
      const bool is_outside = holds_now(op_, outside);
      if (is_outside || holds_now(op_, tied)) {
        order_.exact = order_.exact && folded(op_, is_outside ? outside : tied);
        return order_.keys[d] + (is_outside ? 1 : 0);
      }
      order_.exact = order_.exact && folded(op_, stride < strides_[d]);
    }
    return 1;
  }

  OpContext& op_;
  Dims sizes_;
  const Dims& strides_;
  /// The stride that would continue the chain without a gap.
  SymInt extent_ = 1;
  StrideOrder order_;
};

}  // namespace

bool StrideOrder::follows(MemoryFormat format) const {
  if (!fits_rank(format, keys.ssize())) return false;
  std::size_t met = 0;
  for (const std::int64_t d : memory_order(format, keys.ssize())) {
    if (met < chain.size() && chain[met] == d) ++met;
  }
  return met == chain.size();
}

bool StrideOrder::is_row_major() const {
  for (std::size_t inner = 1; inner < keys.size(); ++inner) {
    for (std::size_t outer = 0; outer < inner; ++outer) {
      if (keys[inner] == kNoKey || keys[outer] == kNoKey) continue;
      if (keys[outer] < keys[inner] || (keys[outer] == keys[inner] && !unit[inner])) return false;
    }
  }
  return true;
}

StrideOrder stride_order(OpContext& op, const Layout& layout) {
  const ShapeEnv::LayoutOnly scope(op.env());
  return OrderFinder(op, layout).find();
}

Dims settled(OpContext& op, const Dims& sizes) {
  Dims result = sizes;
  for (SymInt& size : result) {
    if (size.is_concrete()) continue;
    const auto hint = op.env().hint(size);
    if (hint ? *hint <= 1 && op.guard(size == *hint) : evident(op, size == 1)) {
      size = hint.value_or(1);
    }
  }
  return result;
}

bool has_standard_strides(OpContext& op, const Layout& layout, MemoryFormat format) {
  if (!fits_rank(format, layout.rank())) return false;
  const Ints order = memory_order(format, layout.rank());
  SymInt expected = 1;
  for (std::size_t place = order.size(); place-- > 0;) {
    const SymInt stride = layout.strides[order[place]];
    if (!same(op, stride, expected)) return false;
    if (place > 0) expected = next_stride(stride, layout.sizes[order[place]]);
  }
  return true;
}

SymBool is_generic(OpContext& op, const Dims& sizes) {
  SymBool all = true;
  for (const SymInt size : sizes) {
    if (!size.is_concrete()) all = all && folded(op, size != 1);
  }
  return all;
}

}  // namespace detail

SymBool has_no_unit_size(OpContext& op, const Dims& sizes) {
  const bool has_unit = std::any_of(sizes.begin(), sizes.end(), [](SymInt s) { return s.is(1); });
  return has_unit ? false : detail::is_generic(op, sizes);
}

}  // namespace symshape

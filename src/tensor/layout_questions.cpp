#include <algorithm>
#include <limits>
#include <numeric>
#include <symshape/layout_questions.hpp>
#include <symshape/target.hpp>

#include "tensor/layout_conditions.hpp"

namespace symshape {
namespace {

Ints logical_order(const Layout& layout) {
  Ints order(layout.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

bool proved(ShapeEnv& env, SymBool condition) { return env.known(condition) == Truth::yes; }

/// That `outer` may come before `inner` in the stride order.
SymBool may_precede(const Layout& layout, std::int64_t outer, std::int64_t inner) {
  return layout.strides[outer] >= layout.strides[inner] || layout.sizes[outer] == 1 ||
         layout.sizes[inner] == 1 || is_empty(layout.sizes);
}

/// Builds an order by taking, each time, the first dimension that `precedes` all that are left.
template <class Precedes>
std::optional<Ints> select_order(const Layout& layout, Precedes precedes) {
  Ints left = logical_order(layout);
  Ints order;
  while (!left.empty()) {
    const std::int64_t* next = std::find_if(left.begin(), left.end(), [&](std::int64_t outer) {
      return std::all_of(left.begin(), left.end(), [&](std::int64_t inner) {
        return inner == outer || precedes(may_precede(layout, outer, inner));
      });
    });
    if (next == left.end()) return std::nullopt;
    order.push_back(*next);
    left.erase_at(next - left.begin());
  }
  return order;
}

/// Every dense layout meets this, and most others do not.
SymBool fills_its_span(const Layout& layout) {
  return is_empty(layout.sizes) || detail::span(layout) == product(layout.sizes);
}

/// Density in any order: each stride is the product of the sizes that lie further in. Of two equal
/// strides the earlier one counts as further out, so they cannot both pass.
SymBool dense_in_any_order(const Layout& layout) {
  SymBool dense = true;
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    const SymInt stride = layout.strides[dim];
    SymInt inside = 1;
    for (std::int64_t other = 0; other < layout.rank(); ++other) {
      const SymInt further = layout.strides[other];
      if (other == dim) continue;
      inside *= select(other > dim ? further <= stride : further < stride, layout.sizes[other], 1);
    }
    dense = dense && (layout.sizes[dim] == 1 || stride == inside);
  }
  return is_empty(layout.sizes) || dense;
}

Truth known_dense(ShapeEnv& env, const Layout& layout) {
  if (proved(env, detail::dense_in(layout, detail::likely_order(env, layout)))) return Truth::yes;
  if (env.known(fills_its_span(layout)) == Truth::no) return Truth::no;
  return env.known(dense_in_any_order(layout));
}

bool guard_dense(ShapeEnv& env, const Layout& layout) {
  const Truth settled = known_dense(env, layout);
  if (settled != Truth::unknown) return settled == Truth::yes;
  // These two make far shorter guards than the whole definition.
  const SymBool in_order = detail::dense_in(layout, detail::likely_order(env, layout));
  if (env.hint(in_order) == true) return env.guard(in_order);
  if (env.hint(fills_its_span(layout)) == false) return env.guard(fills_its_span(layout));
  return env.guard(dense_in_any_order(layout));
}

SymBool condition(const Layout& layout, LayoutProperty property) {
  constexpr std::int64_t kLimit = std::numeric_limits<std::int32_t>::max();
  switch (property) {
    case LayoutProperty::contiguous:
      return is_contiguous(layout);
    case LayoutProperty::channels_last:
      return is_contiguous(layout, MemoryFormat::channels_last);
    case LayoutProperty::channels_last_3d:
      return is_contiguous(layout, MemoryFormat::channels_last_3d);
    case LayoutProperty::dense:
      return dense_in_any_order(layout);
    case LayoutProperty::fits_32_bits:
      return is_empty(layout.sizes) ||
             (product(layout.sizes) <= kLimit && detail::span(layout) <= kLimit);
  }
  return false;
}

}  // namespace

namespace detail {

SymInt span(const Layout& layout) {
  SymInt places = 1;
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    places += (layout.sizes[dim] - 1) * layout.strides[dim];
  }
  return places;
}

SymBool dense_in(const Layout& layout, const Ints& order) {
  Layout permuted;
  for (const std::int64_t dim : order) {
    permuted.insert(permuted.rank(), layout.sizes[dim], layout.strides[dim]);
  }
  return is_contiguous(permuted);
}

Ints likely_order(ShapeEnv& env, const Layout& layout) {
  if (std::optional<Ints> order = known_stride_order(env, layout)) return *order;
  const auto likely = [&](SymBool precedes) {
    return env.hint(precedes) == true || proved(env, precedes);
  };
  return select_order(layout, likely).value_or(logical_order(layout));
}

}  // namespace detail

Truth known(ShapeEnv& env, const Layout& layout, LayoutProperty property) {
  if (!layout.promised) return Truth::unknown;
  if (property == LayoutProperty::dense) return known_dense(env, layout);
  return env.known(condition(layout, property));
}

bool guard(ShapeEnv& env, const Layout& layout, LayoutProperty property) {
  require_promised(layout, "that property");
  if (property == LayoutProperty::dense) return guard_dense(env, layout);
  return env.guard(condition(layout, property));
}

std::optional<Ints> known_stride_order(ShapeEnv& env, const Layout& layout) {
  if (!layout.promised) return std::nullopt;
  return select_order(layout, [&](SymBool precedes) { return proved(env, precedes); });
}

Ints guard_stride_order(ShapeEnv& env, const Layout& layout) {
  require_promised(layout, "the order of its strides");
  ShapeEnv::Transaction transaction(env);
  // If the hints give no order, the guards name what unbacked symbols leave open.
  const Ints order = detail::likely_order(env, layout);
  bool holds = true;
  for (std::size_t outer = 0; outer < order.size(); ++outer) {
    for (std::size_t inner = outer + 1; inner < order.size(); ++inner) {
      holds = env.guard(may_precede(layout, order[outer], order[inner])) && holds;
    }
  }
  if (!holds)
    throw Error(ErrorKind::data_dependent,
                "the order of the strides " + str(layout.strides) + " depends on data");
  transaction.commit();
  return order;
}

}  // namespace symshape

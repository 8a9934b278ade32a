// Overlap is answered from two conditions, one enough for "no" and one enough for "yes".

#include <numeric>
#include <symshape/layout_questions.hpp>
#include <vector>

#include "tensor/layout_conditions.hpp"

namespace symshape {
namespace {

/// Any one of these conditions gives its answer. Simple ones come first, and make short guards.
struct Reasons {
  std::vector<SymBool> no;
  std::vector<SymBool> yes;
};

Truth known_by(ShapeEnv& env, const Reasons& reasons) {
  const auto proved = [&](const std::vector<SymBool>& conditions) {
    SymBool any = false;
    for (const SymBool& condition : conditions) any = any || condition;
    return env.known(any) == Truth::yes;
  };
  if (proved(reasons.no)) return Truth::no;
  return proved(reasons.yes) ? Truth::yes : Truth::unknown;
}

Truth guard_by(ShapeEnv& env, const Reasons& reasons) {
  const Truth settled = known_by(env, reasons);
  if (settled != Truth::unknown) return settled;
  for (const SymBool& reason : reasons.no) {
    if (env.hint(reason) == true && env.guard(reason)) return Truth::no;
  }
  for (const SymBool& reason : reasons.yes) {
    if (env.hint(reason) == true && env.guard(reason)) return Truth::yes;
  }
  return Truth::unknown;
}

/// That each dimension steps over all that lie further in.
SymBool nested_in(const Layout& layout, const Ints& order) {
  SymBool nested = true;
  SymInt covered = 1;
  for (std::size_t place = order.size(); place-- > 0;) {
    const SymInt size = layout.sizes[order[place]];
    const SymInt stride = layout.strides[order[place]];
    nested = nested && (size == 1 || stride >= covered);
    covered += (size - 1) * stride;
  }
  return is_empty(layout.sizes) || nested;
}

/// That some steps along dimension `a` end where some along `b` do.
SymBool collide(const Layout& layout, std::int64_t a, std::int64_t b) {
  const Dims& sizes = layout.sizes;
  const Dims& strides = layout.strides;
  const std::int64_t first = strides[a].concrete().value_or(0);
  const std::int64_t second = strides[b].concrete().value_or(0);
  if (first > 0 && second > 0) {
    const std::int64_t common = std::gcd(first, second);
    return sizes[a] > second / common && sizes[b] > first / common;
  }
  return sizes[a] > 1 && sizes[b] > 1 &&
         (strides[a] == strides[b] || (strides[a] == 1 && strides[b] < sizes[a]) ||
          (strides[b] == 1 && strides[a] < sizes[b]));
}

Reasons self_overlap(ShapeEnv& env, const Layout& layout) {
  if (!layout.promised) return {};
  const Ints order = detail::likely_order(env, layout);
  Reasons reasons{{detail::dense_in(layout, order)}, {}};
  // Density is the easier one to prove, but as a guard it is the narrower one.
  if (env.known(reasons.no.front()) == Truth::yes) return reasons;
  reasons.no.front() = nested_in(layout, order);
  const SymBool filled = !is_empty(layout.sizes);
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    reasons.yes.push_back(filled && layout.sizes[dim] > 1 && layout.strides[dim] == 0);
  }
  for (std::int64_t a = 0; a < layout.rank(); ++a) {
    for (std::int64_t b = 0; b < a; ++b) reasons.yes.push_back(filled && collide(layout, a, b));
  }
  reasons.yes.push_back(filled && product(layout.sizes) > detail::span(layout));
  return reasons;
}

/// The bytes from a tensor's first element to its last.
struct Stretch {
  explicit Stretch(const Tensor& tensor)
      : begin(tensor.storage_offset() * item_size(tensor.dtype())),
        end(begin + detail::span(tensor.layout()) * item_size(tensor.dtype())) {}
  SymBool holds_an_end_of(const Stretch& other) const {
    return (begin <= other.begin && other.begin < end) || (begin < other.end && other.end <= end);
  }

  SymInt begin;
  SymInt end;
};

/// That both tensors are rows `pitch` bytes apart, and take different stretches of each row, as
/// two column slices of one matrix do.
SymBool side_by_side(ShapeEnv& env, const Tensor& a, const Tensor& b) {
  if (a.rank() == 0 || b.rank() == 0) return false;
  const auto row_of = [&](const Tensor& tensor, SymInt& pitch) {
    Layout row = tensor.layout();
    const std::int64_t outer = detail::likely_order(env, row).front();
    pitch = row.strides[outer] * item_size(tensor.dtype());
    row.erase(outer);
    return Stretch(Tensor(tensor.storage(), row, tensor.dtype()));
  };
  SymInt pitch;
  SymInt other_pitch;
  const Stretch first = row_of(a, pitch);
  const Stretch second = row_of(b, other_pitch);
  return pitch == other_pitch &&
         ((first.end <= second.begin && second.end <= first.begin + pitch) ||
          (second.end <= first.begin && first.end <= second.begin + pitch));
}

Reasons mutual_overlap(ShapeEnv& env, const Tensor& a, const Tensor& b) {
  if (!a.storage() || !b.storage()) return {};
  if (!a.inner_tensors().empty() || !b.inner_tensors().empty()) return {};
  if (!a.may_share_storage(b)) return {{true}, {}};
  if (a.storage() != b.storage() || !a.layout().promised || !b.layout().promised) return {};
  const Stretch first(a);
  const Stretch second(b);
  const SymBool empty = is_empty(a.sizes()) || is_empty(b.sizes());
  const auto dense = [&](const Tensor& tensor) {
    return detail::dense_in(tensor.layout(), detail::likely_order(env, tensor.layout()));
  };
  return {
      {empty || first.end <= second.begin || second.end <= first.begin, side_by_side(env, a, b)},
      {!empty && (first.begin == second.begin || first.end == second.end),
       !empty && first.holds_an_end_of(second) && dense(a),
       !empty && second.holds_an_end_of(first) && dense(b)}};
}

}  // namespace

Truth known_overlap(ShapeEnv& env, const Layout& layout) {
  return known_by(env, self_overlap(env, layout));
}

Truth guard_overlap(ShapeEnv& env, const Layout& layout) {
  return guard_by(env, self_overlap(env, layout));
}

Truth known_overlap(ShapeEnv& env, const Tensor& a, const Tensor& b) {
  return known_by(env, mutual_overlap(env, a, b));
}

Truth guard_overlap(ShapeEnv& env, const Tensor& a, const Tensor& b) {
  return guard_by(env, mutual_overlap(env, a, b));
}

}  // namespace symshape

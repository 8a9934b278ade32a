#include "transform/functional/memory.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/layout_questions.hpp>

#include "tensor/layout_conditions.hpp"
#include "transform/calls.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

/// First step first.
std::vector<const ViewStep*> steps_of(const SharedPath& path) {
  std::vector<const ViewStep*> steps;
  for (const ViewPath* link = path.get(); link != nullptr; link = link->before.get()) {
    steps.push_back(&link->step);
  }
  std::reverse(steps.begin(), steps.end());
  return steps;
}

}  // namespace

ViewPath::ViewPath(SharedPath earlier, ViewStep last, bool by_strides, bool may_leave)
    : before(std::move(earlier)),
      step(std::move(last)),
      strided(by_strides),
      invertible(step.inverse.op != nullptr &&
                 (!before || (before->invertible && !before->strided))),
      may_leave_owner(may_leave || (before && before->may_leave_owner)) {}

ViewPath::~ViewPath() {
  // A long path would overflow the stack if each link freed the next.
  while (before && before.use_count() == 1) before = SharedPath(std::move(before->before));
}

bool reads_alike(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() && a.has(TensorFlag::conj) == b.has(TensorFlag::conj) &&
         a.has(TensorFlag::neg) == b.has(TensorFlag::neg);
}

bool addresses_alike(ShapeEnv& env, const Layout& a, const Layout& b) {
  if (a.rank() != b.rank() || !a.promised || !b.promised) return false;
  SymBool strides = true;
  for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
    strides = strides && (a.strides[dim] == b.strides[dim] || a.sizes[dim] == 1);
  }
  const SymBool alike = equal(a.sizes, b.sizes) && (strides || is_empty(a.sizes));
  return env.known(alike, Effort::built_in) == Truth::yes;
}

Memory::Memory(Tensor contents, Tensor owner)
    : first_(contents), contents_(std::move(contents)), owner_(std::move(owner)) {}

const Tensor& Memory::laid_out(Context& context) {
  const Layout& wanted = owner_.layout();
  const auto fits = [&](const Tensor& tensor) {
    return tensor.storage_offset().identical(wanted.offset) &&
           addresses_alike(context.env(), tensor.layout(), wanted);
  };
  if (fits(contents_)) return contents_;
  Tensor frame = first_;
  if (!fits(frame)) {
    if (!wanted.offset.is(0)) {
      raise(ErrorKind::unsupported,
            "functionalize cannot rebuild the strides and the offset of {} after a write",
            {owner_});
    }
    frame = aten::empty_strided(context, wanted.sizes, wanted.strides, owner_.dtype(), {},
                                owner_.device());
  }
  contents_ = aten::copy(context, frame, contents_);
  return contents_;
}

Tensor Memory::read(Context& context, const SharedPath& path, Removal removal) {
  const ViewPath* first = path.get();
  while (first != nullptr && first->before) first = first->before.get();
  Tensor contents = first != nullptr && first->strided ? laid_out(context) : contents_;
  for (const ViewStep* step : steps_of(path)) {
    contents = take_step(context, *step, contents, removal);
  }
  return contents;
}

/// The contents hold only the owner's elements, so a write to any other place would be lost.
void Memory::require_inside_owner(ShapeEnv& env, const Tensor& view) const {
  const Layout& inner = view.layout();
  const Layout& outer = owner_.layout();
  if (inner.offset.identical(outer.offset) && addresses_alike(env, inner, outer)) return;
  const SymBool within = outer.offset <= inner.offset &&
                         inner.offset + detail::span(inner) <= outer.offset + owner_.numel();
  const SymBool empty = is_empty(inner.sizes);
  if (guard(env, outer, LayoutProperty::dense) ? env.try_check(within || empty)
                                               : env.hint(empty) == true && env.guard(empty)) {
    return;
  }
  raise(ErrorKind::unsupported,
        "functionalize cannot carry back a write through `as_strided` that may reach outside {}; "
        "pass the whole tensor as the input",
        {owner_});
}

void Memory::write(Context& context, SharedPath path, const Tensor& view, Tensor contents,
                   Removal removal) {
  if (path && path->may_leave_owner) require_inside_owner(context.env(), view);
  // Undoing a view that overlaps itself, such as an `expand`, would write some elements twice. The
  // written view's strides say just which elements change.
  if (path && !path->invertible) {
    if (!reads_alike(view, owner_)) {
      raise(ErrorKind::unsupported, "functionalize cannot carry a write from {} back to {}",
            {view, owner_});
    }
    // Only a fill gets here with a stretched dimension, along which its values are all the same.
    Layout distinct = view.layout();
    for (std::int64_t dim = 0; dim < distinct.rank(); ++dim) {
      if (!is_stretched(distinct, dim)) continue;
      contents = aten::slice_copy(context, contents, dim, 0, 1);
      distinct.sizes[dim] = contents.size(dim);
    }
    path = std::make_shared<const ViewPath>(nullptr, strided_step(context, distinct), true);
  }
  const std::vector<const ViewStep*> steps = steps_of(path);
  std::size_t needed = steps.size();
  while (needed > 0 && !steps[needed - 1]->scatters) --needed;
  Tensors sources(steps.size());
  for (std::size_t n = 0; n < needed; ++n) {
    sources[n] = n > 0           ? take_step(context, *steps[n - 1], sources[n - 1], removal)
                 : path->strided ? laid_out(context)
                                 : contents_;
  }
  for (std::size_t n = steps.size(); n-- > 0;) {
    contents = undo_step(context, *steps[n], sources[n], contents, removal);
  }
  contents_ = std::move(contents);
  ++generation_;
}

}  // namespace symshape::transform

#include "transform/grad/view_links.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/derivatives.hpp"
#include "transform/functional/memory.hpp"
#include "transform/grad/linear_program.hpp"
#include "transform/refuse.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

Tensor frozen(const Tensor& tensor) {
  return stand_in(tensor, innermost(tensor).storage(), tensor.layout());
}

std::optional<ViewSteps> restate_link(Context& context, const ViewLink& link) {
  const ViewMaker& call = *link.maker;
  const Tensors results = tensors_in({&call.returned, 1});
  return restate_view(context, {*call.op, call.arguments, call.source, results, call.returned},
                      link.index);
}

/// The way from a base to a view: by steps, or else by where the elements lie in the storage.
class Route {
 public:
  Route(Context& context, const ViewLink& last)
      : context_(context), view_(tensors_in({&last.maker->returned, 1})[last.index]) {
    for (const ViewLink* link = &last; link != nullptr; link = link->before.get()) {
      base_ = link->maker->source;
      const std::optional<ViewSteps> own = steps_ ? restate_link(context, *link) : std::nullopt;
      if (own) {
        steps_->insert(steps_->end(), own->rbegin(), own->rend());
      } else {
        steps_.reset();
      }
    }
    if (steps_) std::ranges::reverse(*steps_);
  }

  const Tensor& base() const { return base_; }
  const Tensor& view() const { return view_; }

  Tensor read(Tensor whole) const {
    if (!steps_) return take(as_storage(whole), view_.layout());
    for (const ViewStep& step : *steps_) whole = take_step(context_, step, whole, kKeepViews);
    return whole;
  }

  Tensor write(const Tensor& whole, Tensor part) const {
    const auto has_inverse = [](const ViewStep& step) { return step.inverse.op != nullptr; };
    if (!steps_ || !std::ranges::all_of(*steps_, has_inverse)) return write_by_places(whole, part);
    std::size_t needed = steps_->size();
    while (needed > 0 && !(*steps_)[needed - 1].scatters) --needed;
    Tensors sources(steps_->size());
    for (std::size_t n = 0; n < needed; ++n) {
      sources[n] = n > 0 ? take_step(context_, (*steps_)[n - 1], sources[n - 1], kKeepViews)
                         : or_zeros(whole, base_);
    }
    part = or_zeros(part, view_);
    for (std::size_t n = steps_->size(); n-- > 0;) {
      part = undo_step(context_, (*steps_)[n], sources[n], part, kKeepViews);
    }
    return part;
  }

 private:
  static constexpr Removal kKeepViews = Removal::mutations;

  Tensor or_zeros(const Tensor& derivative, const Tensor& like) const {
    return derivative.defined() ? derivative : ops::zeros_for(context_, like);
  }

  SymInt extent() const {
    return max(storage_extent(base_.layout()), storage_extent(view_.layout()));
  }

  /// For each element of `layout`, where it lies in the storage.
  Tensor places(const Layout& layout) const {
    const Tensor all = aten::arange(context_, extent(), DType::int64, {}, base_.device());
    return aten::as_strided(context_, all, layout.sizes, layout.strides, layout.offset);
  }

  Tensor as_storage(const Tensor& whole) const {
    if (!reads_alike(view_, base_)) {
      raise(ErrorKind::unsupported, "a derivative cannot be carried between {} and its view {}",
            {base_, view_});
    }
    const Tensor blank = aten::zeros(context_, {extent()}, base_.dtype(), {}, base_.device());
    return whole.defined() ? put(blank, base_.layout(), whole) : blank;
  }

  Tensor take(const Tensor& storage, const Layout& layout) const {
    return aten::index(context_, storage, {places(layout)});
  }

  /// Along a stretched dimension the values are all the same, and only one may count.
  Tensor put(const Tensor& storage, Layout layout, Tensor values) const {
    for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
      if (!is_stretched(layout, dim)) continue;
      values = aten::slice(context_, values, dim, 0, 1);
      layout.sizes[dim] = values.size(dim);
    }
    return aten::index_put(context_, storage, {places(layout)}, values);
  }

  Tensor write_by_places(const Tensor& whole, const Tensor& part) const {
    const Tensor storage = as_storage(whole);
    return take(put(storage, view_.layout(), or_zeros(part, view_)), base_.layout());
  }

  Context& context_;
  Tensor base_;
  Tensor view_;
  std::optional<ViewSteps> steps_ = ViewSteps();
};

class ReadingStep final : public Step {
 public:
  explicit ReadingStep(SharedLink link) : link_(std::move(link)) {}

  Tensors push(Context& context, const Tensors& tangents) const override {
    return {Route(context, *link_).read(tangents[0])};
  }

  Tensors pull(Context& context, const Tensors& cotangents) const override {
    const Route route(context, *link_);
    const auto read = [&](const Tensors& in) { return Tensors{route.read(in[0])}; };
    return transposed(context, read, {route.base()}, cotangents);
  }

 private:
  SharedLink link_;
};

class WritingStep final : public Step {
 public:
  explicit WritingStep(SharedLink link) : link_(std::move(link)) {}

  Tensors push(Context& context, const Tensors& tangents) const override {
    return {Route(context, *link_).write(tangents[0], tangents[1])};
  }

  Tensors pull(Context& context, const Tensors& cotangents) const override {
    const Route route(context, *link_);
    const auto write = [&](const Tensors& in) { return Tensors{route.write(in[0], in[1])}; };
    return transposed(context, write, {route.base(), route.view()}, cotangents);
  }

 private:
  SharedLink link_;
};

}  // namespace

ViewMaker::ViewMaker(const Operator& called, Arguments given, const Tensor& viewed,
                     const Value& result)
    : op(&called),
      source(frozen(viewed)),
      arguments(map_all(given, [&](const Tensor& t) { return t == viewed ? source : frozen(t); })),
      returned(map_tensors(result, frozen)) {}

ViewLink::ViewLink(SharedLink earlier, std::shared_ptr<const ViewMaker> call, std::size_t result)
    : before(std::move(earlier)), maker(std::move(call)), index(result) {}

ViewLink::~ViewLink() {
  // A long chain would overflow the stack if each link freed the next.
  while (before && before.use_count() == 1) before = SharedLink(std::move(before->before));
}

Tensor tangent_of_view(Context& context, const SharedLink& link, const Tensor& of_source,
                       const Tensor& of_base) {
  const std::optional<ViewSteps> steps = restate_link(context, *link);
  if (!steps) return of_base.defined() ? Route(context, *link).read(of_base) : Tensor();
  Tensor tangent = of_source;
  for (const ViewStep& step : *steps) {
    if (tangent.defined()) tangent = take_step(context, step, tangent, Removal::mutations);
  }
  return tangent;
}

std::unique_ptr<Step> reading_step(SharedLink link) {
  return std::make_unique<ReadingStep>(std::move(link));
}

std::unique_ptr<Step> writing_step(SharedLink link) {
  return std::make_unique<WritingStep>(std::move(link));
}

}  // namespace symshape::transform

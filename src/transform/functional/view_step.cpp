#include "transform/functional/view_step.hpp"

#include <symshape/registry.hpp>

#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/signature.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

/// Restates one result of one call.
class Restatement {
 public:
  Restatement(Context& context, const ViewCall& call, std::size_t index)
      : context_(context),
        call_(call),
        index_(index),
        source_(call.source),
        result_(call.results[index]) {}

  std::optional<ViewSteps> steps() const {
    const std::string_view name = aten_name(call_.op);
    if (call_.op.name() == "aten.view.dtype") {
      return ViewSteps{reinterpreting("aten.view.dtype", {source_.dtype()})};
    }
    if (is_one_of(name, {"view", "_unsafe_view", "view_as", "reshape", "reshape_as", "ravel",
                         "flatten", "unflatten", "squeeze", "unsqueeze", "atleast_1d", "atleast_2d",
                         "atleast_3d"})) {
      return ViewSteps{{partial("aten.view.default", {result_.sizes()}),
                        partial("aten.view.default", {source_.sizes()}), false, source_.strides()}};
    }
    if (is_one_of(name, {"permute", "transpose", "swapaxes", "swapdims", "t", "mT", "mH", "adjoint",
                         "matrix_H", "numpy_T", "movedim", "moveaxis"})) {
      ViewSteps steps{permuting()};
      if (toggles(TensorFlag::conj)) steps.push_back(own_inverse("aten._conj.default"));
      return steps;
    }
    if (is_one_of(name, {"expand", "expand_as", "broadcast_to", "broadcast_tensors"})) {
      return ViewSteps{{partial("aten.expand.default", {result_.sizes(), false})}};
    }
    if (is_one_of(name, {"select", "unbind"})) {
      return ViewSteps{selecting(name == "select" ? rest() : Values{call_.arguments[1], index_})};
    }
    if (name == "slice") return ViewSteps{slicing(rest())};
    if (name == "narrow") return narrowing();
    if (is_one_of(name, {"split", "split_with_sizes", "chunk", "unsafe_split", "unsafe_chunk",
                         "unsafe_split_with_sizes"}) ||
        call_.op.name() == "aten.tensor_split.sections") {
      return ViewSteps{splitting()};
    }
    if (is_one_of(name, {"diagonal", "linalg_diagonal"})) {
      return ViewSteps{
          scattering("aten.diagonal.default", "aten.diagonal_scatter.default", rest())};
    }
    return reading_otherwise(name);
  }

 private:
  /// The views that keep the elements in place and read them otherwise, and those that keep their
  /// own operator.
  std::optional<ViewSteps> reading_otherwise(std::string_view name) const {
    if (name == "alias") return ViewSteps{own_inverse("aten.alias.default")};
    if (name == "detach") {
      return ViewSteps{{partial("aten.detach.default", {}), partial("aten.alias.default", {})}};
    }
    if (name == "conj" || name == "_conj") return ViewSteps{own_inverse("aten._conj.default")};
    if (name == "_neg_view") return ViewSteps{own_inverse("aten._neg_view.default")};
    if (name == "view_as_real") {
      return ViewSteps{reinterpreting("aten.view_as_complex.default", {})};
    }
    if (name == "view_as_complex") {
      return ViewSteps{reinterpreting("aten.view_as_real.default", {})};
    }
    if ((name == "real" || name == "imag") && is_complex(source_.dtype())) {
      return taking_part(name == "imag");
    }
    const Operator& plain = underlying(call_.op);
    const bool addresses_storage = is_one_of(aten_name(plain), {"as_strided", "_reshape_alias"});
    if (plain.functional_twin() == nullptr || addresses_storage || call_.results.size() != 1 ||
        tensors_in(call_.arguments).size() != 1 || !call_.arguments[0].is_tensor()) {
      return std::nullopt;
    }
    return ViewSteps{{{&call_.op, rest()}, {}, false, source_.strides()}};
  }

  PartialCall partial(std::string_view name, Values rest) const {
    return {&context_.registry().at(name), std::move(rest)};
  }
  Values rest() const { return {call_.arguments.begin() + 1, call_.arguments.end()}; }
  bool toggles(TensorFlag flag) const { return source_.has(flag) != result_.has(flag); }

  ViewStep own_inverse(std::string_view name) const {
    return {partial(name, {}), partial(name, {})};
  }
  ViewStep reinterpreting(std::string_view inverse, Values inverse_rest) const {
    return {
        {&call_.op, rest()}, partial(inverse, std::move(inverse_rest)), false, source_.strides()};
  }
  ViewStep scattering(std::string_view view, std::string_view scatter, const Values& rest) const {
    return {partial(view, rest), partial(scatter, rest), true};
  }
  ViewStep selecting(const Values& rest) const {
    return scattering("aten.select.int", "aten.select_scatter.default", rest);
  }
  ViewStep slicing(const Values& rest) const {
    return scattering("aten.slice.Tensor", "aten.slice_scatter.default", rest);
  }

  std::optional<ViewSteps> narrowing() const {
    if (call_.arguments[2].is_tensor()) return std::nullopt;
    const std::int64_t dim = context_.env().guard(call_.arguments[1].as_int());
    const SymInt given = call_.arguments[2].as_int();
    const SymInt start = select(given < 0, given + source_.size(dim), given);
    return ViewSteps{slicing({dim, start, start + result_.size(dim), 1})};
  }

  ViewStep splitting() const {
    const std::int64_t dim = context_.env().guard(call_.arguments[2].as_int());
    SymInt start = 0;
    for (std::size_t n = 0; n < index_; ++n) start += call_.results[n].size(dim);
    return slicing({dim, start, start + result_.size(dim), 1});
  }

  /// The rule itself tells the order, on a tensor whose strides number its dimensions.
  ViewStep permuting() const {
    Layout numbered;
    for (std::int64_t dim = 0; dim < source_.rank(); ++dim) numbered.insert(dim, 2, dim);
    Values arguments(call_.arguments.begin(), call_.arguments.end());
    arguments[0] = Tensor(std::move(numbered), source_.dtype());
    const Dims order = context_.call_rule(call_.op, arguments).as_tensor().strides();
    Dims back(order.size());
    for (std::int64_t dim = 0; dim < order.ssize(); ++dim) back[*order[dim].concrete()] = dim;
    return {partial("aten.permute.default", {order}), partial("aten.permute.default", {back})};
  }

  ViewSteps taking_part(bool imaginary) const {
    ViewSteps steps;
    if (source_.has(TensorFlag::conj)) steps.push_back(own_inverse("aten._conj.default"));
    steps.push_back({partial("aten.view_as_real.default", {}),
                     partial("aten.view_as_complex.default", {}), false, source_.strides()});
    steps.push_back(selecting({-1, imaginary ? 1 : 0}));
    if (toggles(TensorFlag::neg)) steps.push_back(own_inverse("aten._neg_view.default"));
    return steps;
  }

  Context& context_;
  const ViewCall& call_;
  std::size_t index_;
  const Tensor& source_;
  const Tensor& result_;
};

Tensor complete(Context& context, const PartialCall& call, Values arguments, Removal removal) {
  arguments.insert(arguments.end(), call.rest.begin(), call.rest.end());
  if (removal == Removal::mutations || !call.op->returns_view()) {
    return context.call(*call.op, arguments).as_tensor();
  }
  const TwinCall copy = twin_call(context, *call.op, arguments);
  return context.call(*copy.op, copy.arguments).as_tensor();
}

/// `contents` in a form that a step which depends on strides is sure to take. Any step that takes
/// `strides` takes contiguous ones.
Tensor viewable(Context& context, const Tensor& contents, const Dims* strides) {
  const Layout& layout = contents.layout();
  const bool as_before = strides != nullptr && identical(layout.strides, *strides);
  const bool plain =
      layout.offset.is(0) && identical(layout.strides, dense_layout(layout.sizes).strides);
  return as_before || plain ? contents : contiguous_copy(context, contents);
}

}  // namespace

std::optional<ViewSteps> restate_view(Context& context, const ViewCall& call, std::size_t index) {
  return Restatement(context, call, index).steps();
}

ViewStep strided_step(Context& context, const Layout& layout) {
  const Values rest{layout.sizes, layout.strides, layout.offset};
  return {{&context.registry().at("aten.as_strided.default"), rest},
          {&context.registry().at("aten.as_strided_scatter.default"), rest},
          true};
}

Tensor take_step(Context& context, const ViewStep& step, Tensor source, Removal removal) {
  if (step.source_strides) source = viewable(context, source, &*step.source_strides);
  return complete(context, step.view, {source}, removal);
}

Tensor undo_step(Context& context, const ViewStep& step, const Tensor& source,
                 const Tensor& contents, Removal removal) {
  if (step.scatters) return complete(context, step.inverse, {source, contents}, removal);
  return complete(context, step.inverse,
                  {step.source_strides ? viewable(context, contents, nullptr) : contents}, removal);
}

}  // namespace symshape::transform

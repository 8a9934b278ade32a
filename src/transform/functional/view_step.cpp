#include "transform/functional/view_step.hpp"

#include <symshape/registry.hpp>

#include "ops/operator_impl.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/refuse.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

Tensor complete(Context& context, const PartialCall& call, Values arguments, Removal removal) {
  arguments.insert(arguments.end(), call.rest.begin(), call.rest.end());
  if (removal == Removal::mutations || !call.op->returns_view()) {
    return context.call(*call.op, arguments).as_tensor();
  }
  const TwinCall copy = twin_call(context, *call.op, arguments);
  if (copy.op == nullptr) {
    raise(ErrorKind::unsupported, "functionalize knows no `_copy` form of {}", {call.op->name()});
  }
  return context.call(*copy.op, copy.arguments).as_tensor();
}

}  // namespace

Tensor viewable(Context& context, const Tensor& contents, const Dims* strides) {
  const Layout& layout = contents.layout();
  const bool as_before = strides != nullptr && identical(layout.strides, *strides);
  const bool plain =
      layout.offset.is(0) && identical(layout.strides, dense_layout(layout.sizes).strides);
  return layout.promised && (as_before || plain) ? contents : contiguous_copy(context, contents);
}

std::optional<ViewSteps> restate_view(Context& context, const ViewCall& call, std::size_t index) {
  if (call.op.has(OperatorPart::inverse)) {
    InverseContext view(context, call.op, call.arguments, call.source, call.returned,
                        call.results[index], index);
    detail::OperatorImpl::of(call.op).run(OperatorPart::inverse, view);
    ViewSteps steps = view.take_steps();
    if (!steps.empty()) return steps;
  }
  // Without an inverse the view can still be taken again by its own operator.
  if (underlying(call.op).functional_twin() == nullptr || call.op.traits().addresses_storage ||
      call.results.size() != 1 || tensors_in(call.arguments).size() != 1 ||
      !call.arguments[0].is_tensor()) {
    return std::nullopt;
  }
  const Values rest(call.arguments.begin() + 1, call.arguments.end());
  return ViewSteps{{{&call.op, rest}, {}, false, call.source.strides()}};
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

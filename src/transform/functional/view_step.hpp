#pragma once

#include <optional>
#include <symshape/operator_parts.hpp>
#include <symshape/transforms.hpp>
#include <vector>

// Every view that is made under functionalize is restated in a few kinds of step, which can be
// taken again on new contents and, most of them, undone.

namespace symshape::transform {

using ViewSteps = std::vector<ViewStep>;

/// A call that was run on plain stand-ins, and whose `results` view `source`.
struct ViewCall {
  const Operator& op;
  Arguments arguments;
  const Tensor& source;
  const Tensors& results;
  /// The results as the call returned them.
  const Value& returned;
};

/// The steps from the source to result `index`, or none if only its layout can say where it lies.
std::optional<ViewSteps> restate_view(Context& context, const ViewCall& call, std::size_t index);

/// The step from a tensor that is no view to `layout` in its storage.
ViewStep strided_step(Context& context, const Layout& layout);

/// `contents` in a form that a step which depends on strides is sure to take. Any step that takes
/// `strides` takes contiguous ones.
Tensor viewable(Context& context, const Tensor& contents, const Dims* strides);

Tensor take_step(Context& context, const ViewStep& step, Tensor source, Removal removal);
/// `source` is needed only if the step scatters.
Tensor undo_step(Context& context, const ViewStep& step, const Tensor& source,
                 const Tensor& contents, Removal removal);

}  // namespace symshape::transform

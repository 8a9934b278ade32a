#pragma once

#include <optional>
#include <string_view>
#include <symshape/transforms.hpp>
#include <vector>

// Every view that is made under functionalize is restated in a few kinds of step, which can be
// taken again on new contents and, most of them, undone.

namespace symshape::transform {

/// An operator with all its arguments but the tensors that lead them.
struct PartialCall {
  const Operator* op = nullptr;
  Values rest;
};

struct ViewStep {
  PartialCall view;
  /// From the view's new contents to its source's. None for a view whose elements may overlap.
  PartialCall inverse;
  /// Whether `inverse` takes the source's old contents first, as `select_scatter` does.
  bool scatters = false;
  /// The strides that the source had, if the step is only valid for some.
  std::optional<Dims> source_strides;
};

using ViewSteps = std::vector<ViewStep>;

/// A call that was run on plain stand-ins, and whose `results` view `source`.
struct ViewCall {
  const Operator& op;
  Arguments arguments;
  const Tensor& source;
  const Tensors& results;
};

/// The steps from the source to result `index`, or none if only its layout can say where it lies.
std::optional<ViewSteps> restate_view(Context& context, const ViewCall& call, std::size_t index);

/// The step from a tensor that is no view to `layout` in its storage.
ViewStep strided_step(Context& context, const Layout& layout);

Tensor take_step(Context& context, const ViewStep& step, Tensor source, Removal removal);
/// `source` is needed only if the step scatters.
Tensor undo_step(Context& context, const ViewStep& step, const Tensor& source,
                 const Tensor& contents, Removal removal);

}  // namespace symshape::transform

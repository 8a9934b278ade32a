#pragma once

#include <memory>

#include "transform/grad/tape.hpp"

// A write to a view changes the derivative of its base, and so those of the other views. These
// steps treat derivatives as functionalize treats contents.

namespace symshape::transform {

/// A call that made views, on plain stand-ins that no later change of a layout reaches.
struct ViewMaker {
  ViewMaker(const Operator& called, Arguments given, const Tensor& viewed, const Value& result);

  const Operator* op;
  Tensor source;
  Values arguments;
  Value returned;
};

/// How a view is reached from its base, last call first.
struct ViewLink {
  ViewLink(std::shared_ptr<const ViewLink> earlier, std::shared_ptr<const ViewMaker> call,
           std::size_t result);
  ~ViewLink();

  mutable std::shared_ptr<const ViewLink> before;
  std::shared_ptr<const ViewMaker> maker;
  /// Among the tensors that the call returned.
  std::size_t index;
};

using SharedLink = std::shared_ptr<const ViewLink>;

/// The tangent of a view, given those of the tensor that it was taken from and of its base.
Tensor tangent_of_view(Context& context, const SharedLink& link, const Tensor& of_source,
                       const Tensor& of_base);
/// From the base to the view.
std::unique_ptr<Step> reading_step(SharedLink link);
/// From the base and the view's new contents to the new base.
std::unique_ptr<Step> writing_step(SharedLink link);

}  // namespace symshape::transform

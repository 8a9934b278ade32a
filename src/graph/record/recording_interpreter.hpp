#pragma once

#include "graph/record/draft.hpp"
#include "transform/level.hpp"

namespace symshape::graph {

/// Adds each call that reaches it to a draft, and passes it on.
class RecordingInterpreter final : public transform::FunctionHandler {
 public:
  explicit RecordingInterpreter(Context& context) : draft(context) {}

  std::string_view kind() const override { return "recorder"; }
  Value call(Context& context, const Operator& op, Arguments given) override;
  Values apply(Context& context, const transform::SharedFunction& function,
               const Values& given) override;
  Values control(Context& context, const transform::Control& given) override;

  /// `values` without the wrappers of transforms that have ended.
  static Values live(const Context& context, Arguments values);

  Draft draft;
};

}  // namespace symshape::graph

#include <symshape/custom_function.hpp>
#include <symshape/stack.hpp>

#include "transform/custom_steps.hpp"
#include "transform/level.hpp"
#include "transform/refuse.hpp"

namespace symshape {
namespace transform {
namespace {

/// A host's interpreter knows operators alone, so it sees those that `forward` calls.
SharedFunction seen_by(std::shared_ptr<Interpreter> host, const SharedFunction& function) {
  auto seen = std::make_shared<CustomFunction>(*function);
  seen->forward = [host = std::move(host), function](Context& context, FunctionContext& saved,
                                                     const Values& inputs) {
    const InterpreterScope scope(context, host);
    return function->forward(context, saved, inputs);
  };
  return seen;
}

}  // namespace

Values dispatch(Context& context, const SharedFunction& function, const Values& inputs) {
  if (context.stack().empty()) {
    FunctionContext saved;
    return run_plain(context, *function, saved, map_all(inputs, [](const Tensor& input) {
                       return without_ended_levels(input, 0);
                     }));
  }
  const std::shared_ptr<Interpreter> top = context.stack().back();
  const LowerScope lower(context);
  if (auto* handler = dynamic_cast<FunctionHandler*>(top.get())) {
    return handler->apply(context, function, inputs);
  }
  return dispatch(context, seen_by(top, function), inputs);
}

}  // namespace transform

Values apply_function(Context& context, const CustomFunction& function, const Values& inputs) {
  if (!function.forward) transform::raise(ErrorKind::misuse, "{} has no forward", {function.name});
  for (const Value& input : inputs) {
    if (input.is_list() && !transform::tensors_in(input.as_list()).empty()) {
      transform::raise(ErrorKind::unsupported, "{}: a custom function takes no list of tensors",
                       {function.name});
    }
  }
  ShapeEnv::Transaction transaction(context.env());
  Values outputs =
      transform::dispatch(context, std::make_shared<const CustomFunction>(function), inputs);
  transaction.commit();
  return outputs;
}

}  // namespace symshape

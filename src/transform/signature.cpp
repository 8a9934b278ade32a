#include "transform/signature.hpp"

#include <algorithm>

#include "ops/operator_impl.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

/// What a part says of a call, which may be a `vmap_call`. Nothing if it is not declared.
std::optional<Value> ask_part(ShapeEnv& env, const Operator& called, Arguments arguments,
                              OperatorPart part) {
  const Operator& op = underlying(called);
  if (!op.has(part)) return std::nullopt;
  OpContext call(env, op, arguments, {});
  return detail::OperatorImpl::of(op).run(part, call);
}

}  // namespace

Tensors written_tensors(const Operator& op, Arguments arguments) {
  Tensors written;
  if (!op.mutates()) return written;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (!op.parameters()[n].written) continue;
    for_each_tensor(arguments[n], [&](const Tensor& tensor) { written.push_back(tensor); });
  }
  return written;
}

Tensors updated_tensors(ShapeEnv& env, const Operator& op, Arguments arguments) {
  Tensors updated = written_tensors(op, arguments);
  if (const auto unmarked = ask_part(env, op, arguments, OperatorPart::updates)) {
    for_each_tensor(*unmarked, [&](const Tensor& tensor) { updated.push_back(tensor); });
  }
  return updated;
}

bool returns_many_views(const Operator& op) {
  return op.returns_view() && op.results().front().is_list;
}

bool has_derivative(const Operator& op, std::size_t index, const Tensor& result) {
  const std::size_t bit = std::min<std::size_t>({index, op.results().size() - 1, 7});
  return (op.traits().differentiable >> bit & 1) != 0 && is_inexact(result.dtype());
}

bool draws_random(ShapeEnv& env, const Operator& op, Arguments arguments) {
  if (!op.traits().random) return false;
  return !ask_part(env, op, arguments, OperatorPart::draws).value_or(true).as_bool().is(false);
}

Tensors deciding_tensors(ShapeEnv& env, const Operator& op, Arguments arguments) {
  if (!op.traits().data_dependent) return {};
  const std::optional<Value> declared = ask_part(env, op, arguments, OperatorPart::deciders);
  return tensors_in(declared ? Arguments(&*declared, 1) : arguments);
}

}  // namespace symshape::transform

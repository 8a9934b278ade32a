#include "transform/batch/batch_level.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "ops/batching.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {

BatchLevel::BatchLevel(const Context& context, SymInt batch_size, Randomness randomness)
    : Level(context, WrapperKind::batched), batch_size_(batch_size), randomness_(randomness) {
  if (!context.env().try_check(batch_size >= 0)) {
    refuse("vmap: the batch size {} is negative", {batch_size});
  }
}

void BatchLevel::require_batch_size(Context& context, const Tensor& batch, std::int64_t dim) const {
  const SymInt size = batch.size(dim);
  if (!size.identical(batch_size_) && !context.env().try_check(size == batch_size_)) {
    refuse("vmap: dimension {} of {} must have the batch size {}", {dim, batch, batch_size_});
  }
}

std::shared_ptr<Membership> BatchLevel::adopt(Context& context, const Tensor& wrapper) {
  require_batch_size(context, wrapper_of(wrapper)->inner, wrapper_of(wrapper)->batch_dim);
  return new_member<Membership>();
}

Tensor BatchLevel::wrap(std::shared_ptr<Membership> membership, const Tensor& batch) const {
  Layout example = batch.layout();
  example.erase(0);
  return wrap_with(std::move(membership), batch, std::move(example));
}

Tensor BatchLevel::wrap_input(Context& context, const Tensor& batch, std::int64_t dim) const {
  if (dim < -batch.rank() || dim >= batch.rank()) {
    refuse("vmap: {} has no dimension {} to map over", {batch, dim});
  }
  if (batch.kind() != TensorKind::strided) {
    raise(ErrorKind::unsupported, "vmap has no rule for {} tensors", {batch.kind()});
  }
  if (dim < 0) dim += batch.rank();
  require_batch_size(context, batch, dim);
  return wrap(inputs_, ops::move_dim(context, batch, dim, 0));
}

Tensor BatchLevel::stack(Context& context, const Tensor& example, std::int64_t dim) const {
  const std::int64_t rank = example.rank() + 1;
  if (dim < -rank || dim >= rank) {
    refuse("vmap: the examples of {} cannot be stacked along dimension {}", {example, dim});
  }
  if (dim < 0) dim += rank;
  if (owns(example)) {
    return ops::move_dim(context, wrapper_of(example)->inner, wrapper_of(example)->batch_dim, dim);
  }
  Dims sizes = example.sizes();
  sizes.insert_at(0, batch_size_);
  return ops::move_dim(context, aten::expand(context, example, sizes), 0, dim);
}

Tensor BatchLevel::lower(Context& context, const Tensor& tensor) const {
  if (!owns(tensor)) return tensor;
  return ops::move_dim(context, wrapper_of(tensor)->inner, wrapper_of(tensor)->batch_dim, 0);
}

void BatchLevel::check_call(ShapeEnv& env, const Operator& called, Arguments arguments,
                            bool draws) const {
  const Operator& op = underlying(called);
  arguments = arguments.first(op.parameters().size());
  if (op.form() == Form::out) {
    raise(ErrorKind::unsupported, "vmap has no rule for an out= overload such as {}", {op.name()});
  }
  for (const Tensor& tensor : deciding_tensors(env, op, arguments)) {
    if (owns(tensor)) {
      refuse(
          "vmap: a size or a value that {} returns depends on batched data, so the examples' "
          "results cannot be stacked",
          {op.name()});
    }
  }
  for (const Tensor& tensor : updated_tensors(env, op, arguments)) {
    if (!owns(tensor)) {
      refuse("vmap: {} would write {} for each example into {}, which the examples share",
             {op.name(), draws ? "other numbers" : "a value", tensor});
    }
  }
}

Value BatchLevel::change_layout(Context& context, const Operator& op, Arguments arguments) {
  const Tensor& self = arguments[0].as_tensor();
  const Operator* view = op.functional_twin();
  // The tensor below cannot follow, which shows only if somebody else holds it.
  if (view == nullptr || membership_of(self) != results_.get()) {
    raise(ErrorKind::unsupported, "vmap has no rule for {}{}",
          {op.name(), view != nullptr ? " on an input" : ""});
  }
  const Tensor changed = process(context, *view, arguments).as_tensor();
  wrapper_of(self)->inner = wrapper_of(changed)->inner;
  detail::impl(self).replace_layout(changed.layout());
  return self;
}

bool BatchLevel::can_keep_whole(const Operator& op) const {
  return op.has(OperatorPart::batch) || op.traits().batching != Batching::general;
}

std::optional<Value> BatchLevel::restate(Context& context, const Operator& op,
                                         Arguments arguments) {
  const InterpreterScope on_stack(context, borrowed(*this));
  if (op.has(OperatorPart::decomposition)) return decompose_checked(context, op, arguments);
  const Operator* twin = op.mutates() ? op.functional_twin() : nullptr;
  if (twin == nullptr || !(can_keep_whole(*twin) || twin->has(OperatorPart::decomposition))) {
    return std::nullopt;
  }
  // That is how the twin's result is written.
  if (&op == context.registry().find("aten.copy_.default")) return std::nullopt;
  return write_by_twin(context, op, arguments);
}

std::optional<Value> BatchLevel::draw_once(Context& context, const Operator& op,
                                           Arguments arguments) const {
  bool reads_batch = op.mutates();
  for_each_read_tensor(op, arguments, [&](const Tensor& tensor) { reads_batch |= owns(tensor); });
  if (reads_batch) return std::nullopt;
  return context.call(op, map_all(arguments, [&](const Tensor& tensor) {
                        if (!owns(tensor)) return tensor;
                        return aten::empty_memory_format(context, tensor.sizes(), tensor.dtype(),
                                                         {}, tensor.device());
                      }));
}

Value BatchLevel::process(Context& context, const Operator& op, Arguments arguments) {
  bool any_batched = false;
  visit_all(arguments, [&](const Tensor& tensor) { any_batched |= owns(tensor); });
  const bool draws = draws_random(context.env(), op, arguments);
  if (draws && randomness_ == Randomness::error) {
    refuse("vmap: {} draws random numbers; set randomness to `different` or `same`",
           {underlying(op).name()});
  }
  const bool draws_for_each = draws && randomness_ == Randomness::different;
  if (!any_batched && !draws_for_each) return context.call(op, arguments);
  check_call(context.env(), op, arguments, draws);
  if (op.mutates_layout()) return change_layout(context, op, arguments);
  if (draws && !draws_for_each) {
    if (std::optional<Value> once = draw_once(context, op, arguments)) return *std::move(once);
  }

  // Each example draws for itself, so none shares an operand.
  Values spread;
  if (draws_for_each) {
    spread = map_all(arguments, [&](const Tensor& tensor) {
      return owns(tensor) ? tensor : wrap(results_, stack(context, tensor, 0));
    });
    arguments = spread;
  }
  BatchedCall call{context, op, arguments, {}, {}, batch_size_, draws && !draws_for_each};
  // Each tensor as it was given, and as it was lowered.
  std::vector<std::pair<const Tensor*, Tensor>> operands;
  call.lowered = map_all(arguments, [&](const Tensor& tensor) {
    call.batched.push_back(owns(tensor));
    return operands.emplace_back(&tensor, lower(context, tensor)).second;
  });
  std::optional<Value> result = batch_by_rule(call);
  if (!result) {
    if (std::optional<Value> restated = restate(context, op, arguments))
      return *std::move(restated);
    result = call_for_each_example(call, randomness_);
  }
  return map_tensors(*result, [&](const Tensor& batch) {
    for (const auto& [given, lowered] : operands) {
      if (lowered == batch) return *given;
    }
    return std::ranges::count(call.shared, batch) > 0 ? batch : wrap(results_, batch);
  });
}

}  // namespace symshape::transform

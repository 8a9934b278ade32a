#include "transform/batch/batch_level.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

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
  return wrap(inputs_, move_dim(context, batch, dim, 0));
}

Tensor BatchLevel::stack(Context& context, const Tensor& example, std::int64_t dim) const {
  const std::int64_t rank = example.rank() + 1;
  if (dim < -rank || dim >= rank) {
    refuse("vmap: the examples of {} cannot be stacked along dimension {}", {example, dim});
  }
  if (dim < 0) dim += rank;
  if (owns(example)) {
    return move_dim(context, wrapper_of(example)->inner, wrapper_of(example)->batch_dim, dim);
  }
  Dims sizes = example.sizes();
  sizes.insert_at(0, batch_size_);
  return move_dim(context, aten::expand(context, example, sizes), 0, dim);
}

Tensor BatchLevel::lower(Context& context, const Tensor& tensor) const {
  if (!owns(tensor)) return tensor;
  return move_dim(context, wrapper_of(tensor)->inner, wrapper_of(tensor)->batch_dim, 0);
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

Value BatchLevel::process(Context& context, const Operator& op, Arguments arguments) {
  BatchedCall call{context, op, arguments, {}, {}, batch_size_};
  visit_all(arguments, [&](const Tensor& tensor) { call.batched.push_back(owns(tensor)); });
  const bool any_batched = std::count(call.batched.begin(), call.batched.end(), true) > 0;
  const bool draws = draws_random(context.env(), op, arguments);
  if (draws && randomness_ == Randomness::error) {
    refuse("vmap: {} draws random numbers; set randomness to `different` or `same`",
           {underlying(op).name()});
  }
  if (!any_batched && !(draws && randomness_ == Randomness::different)) {
    return context.call(op, arguments);
  }
  check_call(context.env(), op, arguments, draws);
  if (op.mutates_layout()) return change_layout(context, op, arguments);

  // Each tensor as it was given, and as it was lowered.
  std::vector<std::pair<const Tensor*, Tensor>> operands;
  operands.reserve(call.batched.size());
  call.lowered = map_all(arguments, [&](const Tensor& tensor) {
    return operands.emplace_back(&tensor, lower(context, tensor)).second;
  });
  std::optional<Value> result;
  if (!draws) result = batch_by_rule(call);
  if (!result) result = call_for_each_example(call, randomness_);
  return map_tensors(*result, [&](const Tensor& batch) {
    for (const auto& [given, lowered] : operands) {
      if (lowered == batch) return *given;
    }
    return wrap(results_, batch);
  });
}

}  // namespace symshape::transform

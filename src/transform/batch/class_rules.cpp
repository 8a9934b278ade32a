#include <algorithm>
#include <symshape/rule_parts.hpp>
#include <symshape/unbox.hpp>

#include "transform/batch/batched_call.hpp"
#include "transform/calls.hpp"
#include "transform/signature.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

using Result = std::optional<Value>;
using Rule = BatchPlan::Rule;

Value run(const BatchedCall& call) { return call.context.call(call.op, call.lowered); }

/// Runs the call with another argument at `index`.
Value run_with(const BatchedCall& call, std::size_t index, Value argument) {
  Values arguments = call.lowered;
  arguments[index] = std::move(argument);
  return call.context.call(call.op, arguments);
}

const Tensor& first_example(const BatchedCall& call) { return call.examples[0].as_tensor(); }

bool only_first_is_batched(const BatchedCall& call) {
  return call.examples[0].is_tensor() && call.batched[0] &&
         std::count(call.batched.begin(), call.batched.end(), true) == 1;
}

/// A format speaks of one example's dimensions.
bool names_channels_last(const BatchedCall& call) {
  return std::any_of(call.examples.begin(), call.examples.end(), [](const Value& argument) {
    return argument.kind() == Value::Kind::memory_format &&
           argument.as_memory_format() >= MemoryFormat::channels_last;
  });
}

/// Gives the examples of `batch` leading dimensions of size 1.
Tensor pad_rank(Context& context, Tensor batch, std::int64_t example_rank) {
  while (batch.rank() <= example_rank) {
    batch = call_for_tensor(context, "aten.unsqueeze.default", {batch, 1});
  }
  return batch;
}

Result pointwise(const BatchedCall& call) {
  std::int64_t rank = 0;
  bool batched_scalar = false;
  bool mixed = false;
  const Tensor* first = nullptr;
  std::size_t index = 0;
  visit_all(call.examples, [&](const Tensor& operand) {
    if (first == nullptr) first = &operand;
    rank = std::max(rank, operand.rank());
    batched_scalar |= call.batched[index++] && operand.rank() == 0;
    mixed |= operand.dtype() != first->dtype() || operand.device() != first->device();
  });
  // A tensor without dimensions has less say in promotion than a batch of them would.
  if (batched_scalar && mixed) return std::nullopt;
  if (call.op.mutates() && first->rank() < rank) return std::nullopt;

  index = 0;
  return call.context.call(call.op, map_all(call.lowered, [&](const Tensor& operand) {
                             return call.batched[index++] ? pad_rank(call.context, operand, rank)
                                                          : operand;
                           }));
}

std::optional<std::int64_t> shifted(const Value& dim, std::int64_t rank) {
  if (dim.kind() != Value::Kind::integer) return std::nullopt;
  const std::optional<std::int64_t> given = dim.as_int().concrete();
  if (!given || *given < -rank || *given >= rank) return std::nullopt;
  return (*given < 0 ? *given + rank : *given) + 1;
}

/// None if `dims` is missing, empty or out of range: what those mean varies with the operator.
Result shifted_dims(const Value& dims, std::int64_t rank, Ints moved = {}) {
  if (!dims.is_list()) {
    const auto dim = shifted(dims, rank);
    return dim ? Result(*dim) : std::nullopt;
  }
  if (dims.as_list().empty()) return std::nullopt;
  for (const Value& item : dims.as_list()) {
    const auto dim = shifted(item, rank);
    if (!dim) return std::nullopt;
    moved.push_back(*dim);
  }
  return moved;
}

Result shift_dims(const BatchedCall& call, const Ints& parameters) {
  if (call.batched.size() != 1) return std::nullopt;
  const std::string_view name = aten_name(call.op);
  const std::int64_t rank = first_example(call).rank() + (name.starts_with("unsqueeze") ? 1 : 0);
  Values arguments = call.lowered;
  for (const std::int64_t n : parameters) {
    Result dims = shifted_dims(arguments[n], rank, name.starts_with("permute") ? Ints{0} : Ints{});
    if (!dims) return std::nullopt;
    arguments[n] = std::move(*dims);
  }
  return call.context.call(call.op, arguments);
}

Result all_dims(const BatchedCall& call, const Ints& parameters) {
  const Value given = parameters.empty() ? Value() : call.examples[parameters[0]];
  if (given.is_list() && !given.as_list().empty()) return shift_dims(call, parameters);
  const std::int64_t rank = first_example(call).rank();
  if (rank == 0 && !parameters.empty()) return std::nullopt;
  // An empty list would reduce the batch too, so an example without dimensions is given one.
  Ints dims{1};
  for (std::int64_t dim = 2; dim <= rank; ++dim) dims.push_back(dim);
  if (!parameters.empty()) return run_with(call, parameters[0], dims);
  const Tensor batch = pad_rank(call.context, call.lowered[0].as_tensor(), 1);
  return call.context.call(aten_name(call.op) == "sum" ? "aten.sum.dim_IntList" : "aten.mean.dim",
                           {batch, dims}, {{"dtype", call.lowered[1]}});
}

Result leading(const BatchedCall& call) {
  if (call.op.mutates() || call.op.traits().data_dependent) return std::nullopt;
  // The batch dimension would hide that an example has too few of its own.
  const Values plain = map_all(call.examples, [](const Tensor& example) {
    if (wrapper_of(example) == nullptr) return example;
    return stand_in(example, innermost(example).storage(), example.layout());
  });
  call.context.call_rule(call.op, plain);
  return run(call);
}

OpContext example_context(const BatchedCall& call) {
  return {call.context.env(), call.op, call.examples, first_example(call).device()};
}

Result reshape(const BatchedCall& call) {
  // A -1 has no solution in an empty batch, so it is solved for one example.
  OpContext op = example_context(call);
  const Dims given = detail::unbox(op, call.examples[1], detail::As<Dims>{});
  Dims sizes = resolve_sizes(op, given, first_example(call).sizes());
  sizes.insert_at(0, call.batch_size);
  return run_with(call, 1, sizes);
}

Result expand(const BatchedCall& call) {
  OpContext op = example_context(call);
  const Dims given = detail::unbox(op, call.examples[1], detail::As<Dims>{});
  Dims sizes = expanded_layout(op, first_example(call).layout(), given).sizes;
  Values arguments = call.lowered;
  arguments[0] = pad_rank(call.context, arguments[0].as_tensor(), sizes.ssize());
  sizes.insert_at(0, call.batch_size);
  arguments[1] = sizes;
  return call.context.call(call.op, arguments);
}

Result transpose_matrix(const BatchedCall& call) {
  if (first_example(call).rank() != 2) return std::nullopt;
  return call.context.call("aten.transpose.int", {call.lowered[0], 1, 2});
}

Result apply_rule(const BatchedCall& call, const BatchPlan& plan) {
  switch (plan.rule) {
    case Rule::general:
      break;
    case Rule::pointwise:
      return pointwise(call);
    case Rule::shift_dims:
      return shift_dims(call, plan.dims);
    case Rule::all_dims:
      return all_dims(call, plan.dims);
    case Rule::leading:
      return leading(call);
    case Rule::reshape:
      return reshape(call);
    case Rule::expand:
      return expand(call);
    case Rule::transpose_matrix:
      return transpose_matrix(call);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Value> batch_by_class(const BatchedCall& call, const BatchPlan& plan) {
  if (plan.rule == Rule::general || names_channels_last(call)) return std::nullopt;
  if (plan.rule != Rule::pointwise && !only_first_is_batched(call)) return std::nullopt;
  try {
    return apply_rule(call, plan);
  } catch (const Error& error) {
    // The order of a batch's strides can be open where that of one example's is not.
    if (error.kind() != ErrorKind::data_dependent && error.kind() != ErrorKind::unsupported) throw;
    return std::nullopt;
  }
}

}  // namespace symshape::transform

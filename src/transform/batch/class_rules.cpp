#include <algorithm>
#include <symshape/operator_parts.hpp>

#include "ops/batching.hpp"
#include "transform/batch/batched_call.hpp"
#include "transform/calls.hpp"
#include "transform/refuse.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

using Result = std::optional<Value>;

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
  return call.context.call(
      call.op, map_all(call.lowered, [&](const Tensor& operand) {
        return call.batched[index++] ? ops::pad_rank(call.context, operand, rank) : operand;
      }));
}

Result shift_dims(const BatchedCall& call, ParameterNames names) {
  if (call.batched.size() != 1) return std::nullopt;
  Values arguments = call.lowered;
  bool names_any = false;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (!names.has(call.op.parameters()[n].name)) continue;
    arguments[n] = ops::shifted_dims(arguments[n], call.examples[0].as_tensor().rank());
    if (arguments[n].is_none()) return std::nullopt;
    names_any = true;
  }
  return names_any ? Result(call.context.call(call.op, arguments)) : std::nullopt;
}

Result leading(const BatchedCall& call) {
  if (call.op.mutates() || call.op.traits().data_dependent) return std::nullopt;
  // The batch dimension would hide that an example has too few of its own.
  const Values plain = map_all(call.examples, [](const Tensor& example) {
    if (wrapper_of(example) == nullptr) return example;
    return stand_in(example, innermost(example).storage(), example.layout());
  });
  call.context.call_rule(call.op, plain);
  return call.context.call(call.op, call.lowered);
}

Result by_class(const BatchedCall& call) {
  const Traits& traits = call.op.traits();
  if (traits.batching == Batching::general || call.examples.empty() || names_channels_last(call)) {
    return std::nullopt;
  }
  for (const Parameter& parameter : call.op.parameters()) {
    if (parameter.is_list && parameter.type == "Tensor") return std::nullopt;
  }
  if (traits.batching == Batching::pointwise) return pointwise(call);
  if (!only_first_is_batched(call)) return std::nullopt;
  if (traits.batching == Batching::leading) return leading(call);
  const bool by_default = traits.batching == Batching::along_dims && traits.dims.empty();
  return shift_dims(call, by_default ? ParameterNames("dim dims") : traits.dims);
}

Result by_declared_rule(const BatchedCall& call) {
  if (!call.op.has(OperatorPart::batch)) return std::nullopt;
  const Value result =
      BatchContext(call.context, call.op, call.examples, call.lowered, call.batch_size)
          .run(OperatorPart::batch);
  if (result.is_none()) return std::nullopt;
  const Tensors operands = tensors_in(call.lowered);
  return map_tensors(result, [&](const Tensor& whole) {
    if (whole.rank() == 0 || !check_sizes(call.context, {whole.size(0)}, {call.batch_size})) {
      refuse("vmap: the batch rule of {} returned {}, whose dimension 0 is not the batch of {}",
             {call.op.name(), whole, call.batch_size});
    }
    // A view's `_copy` form shares its rule.
    const auto is_viewed = [&](const Tensor& operand) {
      return memory_of(operand) == memory_of(whole);
    };
    const bool must_copy =
        call.op.form() == Form::copy && std::any_of(operands.begin(), operands.end(), is_viewed);
    return must_copy ? contiguous_copy(call.context, whole) : whole;
  });
}

}  // namespace

std::optional<Value> batch_by_rule(const BatchedCall& call) {
  try {
    Result declared = by_declared_rule(call);
    return declared ? std::move(declared) : by_class(call);
  } catch (const Error& error) {
    // The order of a batch's strides can be open where that of one example's is not.
    if (error.kind() != ErrorKind::data_dependent && error.kind() != ErrorKind::unsupported) throw;
    return std::nullopt;
  }
}

}  // namespace symshape::transform

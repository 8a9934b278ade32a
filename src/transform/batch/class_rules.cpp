#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/batching.hpp"
#include "transform/batch/batched_call.hpp"
#include "transform/calls.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"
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

/// A tensor without dimensions has less say in promotion than a batch of them would, and may lie
/// on the CPU beside operands that do not. This gives each the dtype and device that it would get.
Values promoted_scalars(const BatchedCall& call, const Tensors& examples) {
  const DType common = result_type(examples);
  Device device;
  for (const Tensor& example : examples) {
    if (device == Device{}) device = example.device();
  }
  std::size_t index = 0;
  return map_all(call.lowered, [&](Tensor operand) {
    const bool batched = call.batched[index];
    if (examples[index++].rank() > 0 || (call.op.mutates() && index == 1)) return operand;
    const bool is_mask = operand.dtype() == DType::boolean;
    const DType dtype = is_mask ? operand.dtype() : common;
    const bool keeps_say = batched && promote(operand.dtype(), common) == common;
    const bool moves = batched && operand.device() != device;
    if (moves || (!keeps_say && batched)) {
      return aten::_to_copy(call.context, operand, keeps_say ? operand.dtype() : dtype, {}, device);
    }
    // A shared one that decides the dtype must go on doing so beside the batch.
    const bool decides = !batched && !is_mask && operand.dtype() == common &&
                         std::ranges::none_of(examples, [&](const Tensor& other) {
                           return other.rank() > 0 && category(other.dtype()) == category(common);
                         });
    return decides ? aten::unsqueeze(call.context, operand, 0) : operand;
  });
}

Result pointwise(const BatchedCall& call) {
  const Tensors examples = tensors_in(call.examples);
  if (examples.empty()) return std::nullopt;
  std::int64_t rank = 0;
  bool batched_scalar = false;
  bool mixed = false;
  for (std::size_t n = 0; n < examples.size(); ++n) {
    rank = std::max(rank, examples[n].rank());
    batched_scalar |= call.batched[n] && examples[n].rank() == 0;
    mixed |=
        examples[n].dtype() != examples[0].dtype() || examples[n].device() != examples[0].device();
  }
  if (call.op.mutates() && examples[0].rank() < rank) return std::nullopt;
  const bool promotes = batched_scalar && mixed;
  if (promotes) rehearse(call.context, call.op, call.examples);

  std::size_t index = 0;
  return call.context.call(
      call.op,
      map_all(promotes ? promoted_scalars(call, examples) : call.lowered, [&](const Tensor& whole) {
        return call.batched[index++] ? ops::pad_rank(call.context, whole, rank) : whole;
      }));
}

/// False if a dimension is missing or out of range.
bool shift_dims(const BatchedCall& call, ParameterNames names, std::int64_t rank,
                Values& arguments) {
  bool names_any = false;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (!names.has(call.op.parameters()[n].name)) continue;
    arguments[n] = ops::shifted_dims(arguments[n], rank);
    if (arguments[n].is_none()) return false;
    names_any = true;
  }
  return names_any;
}

Result view_along_dims(const BatchedCall& call) {
  if (call.batched.size() != 1 || !only_first_is_batched(call)) return std::nullopt;
  Values arguments = call.lowered;
  if (!shift_dims(call, call.op.traits().dims, call.examples[0].as_tensor().rank(), arguments)) {
    return std::nullopt;
  }
  return call.context.call(call.op, arguments);
}

Result along_dims(const BatchedCall& call) {
  const Tensors examples = tensors_in(call.examples);
  if (examples.empty()) return std::nullopt;
  const std::int64_t rank = examples[0].rank();
  const bool same_rank = std::ranges::all_of(examples, [&](auto& t) { return t.rank() == rank; });
  if (!same_rank || (rank == 0 && call.op.mutates())) return std::nullopt;
  const ParameterNames names = call.op.traits().dims;
  Values arguments = call.lowered;
  if (!shift_dims(call, names.empty() ? ParameterNames("dim dims") : names,
                  std::max<std::int64_t>(rank, 1), arguments)) {
    return std::nullopt;
  }
  if (rank > 0 && examples.size() == 1) return call.context.call(call.op, arguments);

  const Values results = flatten(rehearse(call.context, call.op, call.examples));
  BatchContext batch(call.context, call.op, call.examples, call.lowered, call.batch_size, results);
  std::size_t index = 0;
  arguments = map_all(arguments, [&](const Tensor&) {
    const Tensor whole = ops::stacked(batch, examples[index++]);
    // An example without dimensions is taken to have one, of size 1.
    return rank > 0 ? whole : aten::unsqueeze(batch, whole, 1);
  });
  return map_results(
      call.context.call(call.op, arguments),
      [&](const Tensor& whole, std::size_t n) { return ops::shaped_as_result(batch, whole, n); });
}

Result leading(const BatchedCall& call) {
  if (!only_first_is_batched(call) || call.op.mutates() || call.op.traits().data_dependent) {
    return std::nullopt;
  }
  // The batch dimension would hide that an example has too few of its own.
  if (call.op.returns_view() || call.op.form() == Form::copy) {
    call.context.call_rule(call.op, map_all(call.examples, [](const Tensor& example) {
                             return stand_in(example, innermost(example).storage(),
                                             example.layout());
                           }));
  } else {
    rehearse(call.context, call.op, call.examples);
  }
  return call.context.call(call.op, call.lowered);
}

Result by_class(const BatchedCall& call) {
  if (call.shares_draws || call.examples.empty() || names_channels_last(call)) return std::nullopt;
  for (const Parameter& parameter : call.op.parameters()) {
    if (parameter.is_list && parameter.type == "Tensor") return std::nullopt;
  }
  switch (call.op.traits().batching) {
    case Batching::pointwise:
      return pointwise(call);
    case Batching::along_dims:
      return along_dims(call);
    case Batching::leading:
      return leading(call);
    case Batching::view:
      return view_along_dims(call);
    case Batching::general:
      break;
  }
  return std::nullopt;
}

bool shares_memory(const Tensor& tensor, Arguments others) {
  bool shares = false;
  visit_all(others, [&](const Tensor& other) { shares |= memory_of(other) == memory_of(tensor); });
  return shares;
}

Result by_declared_rule(BatchedCall& call) {
  if (!call.op.has(OperatorPart::batch)) return std::nullopt;
  Values stand_ins;
  const bool is_view = call.op.returns_view() || call.op.form() == Form::copy;
  const Values examples =
      is_view ? Values() : checked_results(call.context, call.op, call.examples, &stand_ins);
  const Value result = BatchContext(call.context, call.op, call.examples, call.lowered,
                                    call.batch_size, examples, call.shares_draws)
                           .run(OperatorPart::batch);
  if (result.is_none() && !call.op.results().empty()) return std::nullopt;
  return map_results(result, [&](Tensor whole, std::size_t index) {
    const Tensor example = index < examples.size() ? examples[index].as_tensor() : Tensor();
    const bool is_shared = example.defined() && whole.rank() == example.rank();
    Dims sizes = example.defined() ? example.sizes() : whole.sizes();
    if (!example.defined() && !sizes.empty()) sizes.erase_at(0);
    if (!is_shared) sizes.insert_at(0, call.batch_size);
    if (!check_sizes(call.context, whole.sizes(), sizes)) {
      refuse("vmap: the batch rule of {} returned {}, whose sizes should be {}",
             {call.op.name(), whole, sizes});
    }
    const bool is_new =
        call.op.form() == Form::copy || (example.defined() && !shares_memory(example, stand_ins));
    if (is_new && shares_memory(whole, call.lowered)) whole = contiguous_copy(call.context, whole);
    if (is_shared) call.shared.push_back(whole);
    return whole;
  });
}

}  // namespace

std::optional<Value> batch_by_rule(BatchedCall& call) {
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

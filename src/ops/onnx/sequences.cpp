// The operators on sequences and optionals.

#include <vector>

#include "ops/onnx/containers.hpp"
#include "ops/onnx/cuts_and_joins.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

/// A longer sequence is known only by its pattern, so that building one is not quadratic.
constexpr int64_t kMaxListedItems = 256;

Tensor empty_sequence(OpContext&, DType dtype) { return boxed(Sequence::of(dtype, {})); }

Tensor construct_sequence(OpContext&, Inputs inputs) {
  Tensors items;
  for (int64_t i = 0; i < inputs.count(); ++i) items.push_back(inputs[i].tensor());
  return boxed(Sequence::of(inputs[0].dtype(), std::move(items)));
}

Tensor sequence_length(OpContext&, const Tensor& value) {
  return tensor_of({}, DType::int64, Values{sequence_in(value).length});
}

/// `position` counted from the front, if it is known. It must be less than `end`.
std::optional<SymInt> place_in(OpContext& op, const Sequence& sequence, const Value& position,
                               SymInt end) {
  const std::optional<SymInt> at = position.is_none() ? end - 1 : integer_of(op, position);
  require_at_least(op, end, 1, "the length of the sequence");
  if (!at) return std::nullopt;
  op.require(*at < end && *at >= -sequence.length, "there is no position {}", *at);
  return select(*at < 0, *at + sequence.length, *at);
}

Tensor item_at(OpContext& op, const Tensor& value, const Value& position) {
  const Sequence& sequence = sequence_in(value);
  const std::optional<SymInt> at = place_in(op, sequence, position, sequence.length);
  if (at && at->is_concrete() && sequence.items) return sequence.items->at(*at->concrete());
  if (!at || !sequence.chunks) return sequence.any_item(op.env());
  const auto [axis, total, size] = *sequence.chunks;
  Pattern pattern = sequence.pattern.value();
  pattern.sizes[axis] = smaller(op, size, total - *at * size);
  return pattern.instance(op.env(), sequence.dtype);
}

Tensor insert_item(OpContext& op, const Tensor& value, Input item, const Value& position) {
  Sequence sequence = sequence_in(value);
  op.require(item.dtype() == sequence.dtype, "the tensor must have the dtype of the sequence");
  const std::optional<SymInt> at = place_in(op, sequence, position, sequence.length + 1);
  if (at && at->is_concrete() && sequence.items && std::ssize(*sequence.items) < kMaxListedItems) {
    sequence.items->insert(sequence.items->begin() + *at->concrete(), item.tensor());
  } else {
    sequence.items.reset();
  }
  sequence.admit(Pattern::of(item));
  sequence.chunks.reset();
  sequence.length += 1;
  return boxed(std::move(sequence));
}

Tensor erase_item(OpContext& op, const Tensor& value, const Value& position) {
  const Sequence& sequence = sequence_in(value);
  const std::optional<SymInt> at = place_in(op, sequence, position, sequence.length);
  if (!at || !at->is_concrete() || !sequence.items) {
    return boxed(Sequence{sequence.dtype, sequence.length - 1, sequence.pattern});
  }
  Tensors items = *sequence.items;
  items.erase(items.begin() + *at->concrete());
  return boxed(Sequence::of(sequence.dtype, std::move(items)));
}

Tensor split_to_sequence(OpContext& op, Input input, const Value& split, int64_t axis,
                         int64_t keep) {
  const DType dtype = input.dtype();
  if (!input.ranked() || (split.is_tensor() && !Input(split.as_tensor()).ranked())) {
    return boxed(Sequence{dtype, unknown_size(op), Pattern()});
  }
  axis = axis_in(op, axis, input.rank());
  const SymInt total = input.size(axis);
  Pattern pattern = Pattern::of(input);
  if (split.is_none()) {
    pattern.sizes[axis] = 1;
    if (keep == 0) pattern.sizes.erase_at(axis);
    return boxed(Sequence{dtype, total, pattern});
  }
  pattern.sizes[axis].reset();
  if (split.as_tensor().rank() > 0) {
    const SymInt count = sizes_of_rank(op, split.as_tensor(), 1)[0];
    if (count.concrete().value_or(kMaxListedItems) >= kMaxListedItems)
      return boxed(Sequence{dtype, count, pattern});
    return boxed(Sequence::of(dtype, cut_into(op, input, axis, entries_of(split))));
  }
  const SymInt size = size_from(op, integer_of(op, split));
  require_at_least(op, size, 1, "split");
  if (op.proves(total % size == 0)) pattern.sizes[axis] = size;
  return boxed(
      Sequence{dtype, ceildiv(total, size), pattern, std::nullopt, Chunks{axis, total, size}});
}

Tensor concat_items(OpContext& op, const Tensor& value, int64_t axis, int64_t stacks) {
  const Sequence& sequence = sequence_in(value);
  require_at_least(op, sequence.length, 1, "the length of the sequence");
  Pattern pattern = sequence.pattern.value_or(Pattern());
  if (sequence.items && stacks == 0) {
    return tensor_of(
        joined_sizes(op, std::vector<Input>(sequence.items->begin(), sequence.items->end()), axis),
        sequence.dtype);
  }
  if (sequence.items) {
    pattern = Pattern::of(sequence.items->front());
    for (const Tensor& item : *sequence.items) {
      require_sizes(op, item, Input(sequence.items->front()).sizes(), "each item");
    }
  }
  if (!pattern.ranked) throw RankUnknown();
  axis = axis_in(op, axis, pattern.sizes.ssize() + (stacks != 0 ? 1 : 0));
  if (const std::optional<Chunks>& chunks = sequence.chunks) {
    if (stacks == 0 && axis == chunks->axis) {
      pattern.sizes[axis] = chunks->total;
      return pattern.instance(op.env(), sequence.dtype);
    }
    op.require(sequence.length == 1 || chunks->total % chunks->size == 0,
               "the last item is smaller than the others");
    pattern.sizes[chunks->axis] = min(chunks->size, chunks->total);
  }
  if (stacks != 0) {
    pattern.sizes.insert_at(axis, sequence.length);
  } else if (pattern.sizes[axis]) {
    *pattern.sizes[axis] *= sequence.length;
  }
  return pattern.instance(op.env(), sequence.dtype);
}

Tensor make_optional(OpContext& op, const Tensor& input, std::optional<DType> type) {
  op.require(input.defined() || type.has_value(), "it needs an input or a type");
  return boxed(input.defined() ? optional_in(input) : Optional{*type, false});
}

Tensor has_element(OpContext&, const Tensor& input) {
  return tensor_of({}, DType::boolean, Values{optional_in(input).present});
}

Tensor get_element(OpContext& op, const Tensor& input) {
  const Optional optional = optional_in(input);
  op.require(optional.present && optional.content.defined(), "the optional is empty");
  return optional.content;
}

}  // namespace

void define_containers(Catalog& catalog) {
  catalog.def_typed("SequenceEmpty(*, ScalarType dtype=float32) -> Tensor", empty_sequence);
  catalog.def_typed("SequenceConstruct(Tensor[] inputs) -> Tensor", construct_sequence);
  catalog.def_typed("SequenceLength(Tensor sequence) -> Tensor", sequence_length);
  catalog.def_typed("SequenceAt(Tensor sequence, Tensor position) -> Tensor", item_at);
  catalog.def_typed(
      "SequenceInsert(Tensor sequence, Tensor tensor, Tensor? position=None) -> Tensor",
      insert_item);
  catalog.def_typed("SequenceErase(Tensor sequence, Tensor? position=None) -> Tensor", erase_item);
  catalog.def_typed(
      "SplitToSequence(Tensor input, Tensor? split=None, *, int axis=0, int keepdims=1) -> Tensor",
      split_to_sequence);
  catalog.def("ConcatFromSequence(Tensor sequence, *, int axis, int new_axis=0) -> Tensor",
              concat_items);
  catalog.def_typed("Optional(Tensor? input=None, *, ScalarType? type=None) -> Tensor",
                    make_optional);
  catalog.def_typed("OptionalHasElement(Tensor? input=None) -> Tensor", has_element);
  catalog.def_typed("OptionalGetElement(Tensor input) -> Tensor", get_element);
}

}  // namespace symshape::onnx

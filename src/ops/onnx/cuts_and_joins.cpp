#include "ops/onnx/cuts_and_joins.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "env/sum.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Tensor concat(OpContext& op, Inputs inputs, int64_t axis) {
  if (inputs.count() == 1) return inputs[0].tensor();
  std::vector<Input> parts;
  parts.reserve(inputs.count());
  bool has_elements = false;
  for (int64_t i = 0; i < inputs.count(); ++i) {
    parts.push_back(inputs[i]);
    op.require(parts[i].dtype() == parts[0].dtype(), "its inputs must have one dtype");
    has_elements |= !parts[i].elements().empty();
  }
  const Dims sizes = joined_sizes(op, parts, axis);
  const int64_t count = has_elements ? small_count(sizes) : 0;
  if (count == 0) return tensor_of(sizes, parts[0].dtype());

  axis = axis_in(op, axis, sizes.ssize());
  const int64_t inner = small_count(sizes.slice(axis + 1, sizes.size()));
  Values elements;
  elements.reserve(count);
  for (int64_t row = 0; std::ssize(elements) < count; ++row) {
    for (const Input part : parts) {
      const std::optional<int64_t> length =
          part.ranked() ? part.size(axis).concrete() : std::nullopt;
      if (!length) return tensor_of(sizes, part.dtype());
      const int64_t run = *length * inner;
      const std::span<const Value> known = part.elements();
      for (int64_t k = 0; k < run; ++k)
        elements.push_back(known.empty() ? Value() : known[row * run + k]);
    }
  }
  return tensor_of(sizes, parts[0].dtype(), std::move(elements));
}

Value split(OpContext& op, Input input, const Value& given, int64_t outputs, int64_t axis,
            std::optional<int64_t> num_outputs) {
  op.require(num_outputs.value_or(outputs) == result_count(op, outputs),
             "num_outputs must be the number of its outputs");
  Entries lengths = entries_of(given);
  const SymInt extent = input.size(axis);
  if (lengths.empty() && num_outputs) {
    const SymInt chunk = ceildiv(extent, outputs);
    lengths = Entries(outputs, chunk);
    lengths.back() = extent - (outputs - 1) * chunk;
    require_for_runtime(op, *lengths.back() >= 1);
  } else if (lengths.empty()) {
    lengths = Entries(outputs, exact_share(op, extent, outputs, "the size to split"));
  }
  op.require(lengths.ssize() == outputs, "it has {} outputs for {} parts", outputs, lengths.size());
  return cut_into(op, input, axis, lengths);
}

/// The indices `first`, `first + step`, ... of one axis.
struct Cut {
  SymInt first;
  SymInt length;
};

/// Exporters write the largest integer of 32 or 64 bits for "to the end".
bool is_far_right(SymInt bound) {
  return bound.is(std::numeric_limits<std::int32_t>::max()) || bound.concrete() >= int64_t{1} << 62;
}

bool is_far_left(SymInt bound) {
  constexpr int64_t kLeast = std::numeric_limits<std::int32_t>::min();
  return bound.is(kLeast) || bound.is(kLeast + 1) ||
         bound.concrete().value_or(0) <= -(int64_t{1} << 62);
}

/// `ahead` where `bound` counts from the front, and `behind` where it counts from the end.
template <class Ahead, class Behind>
SymInt by_sign(OpContext& op, SymInt bound, Ahead ahead, Behind behind) {
  if (evidently_at_least(op, bound, 0) || op.proves(bound >= 0)) return ahead();
  return op.proves(bound < 0) ? behind() : select(bound < 0, behind(), ahead());
}

Cut forward_cut(OpContext& op, SymInt extent, SymInt start, SymInt end, SymInt step) {
  if (is_far_right(start) || is_far_left(end)) return {0, 0};
  // A start past the end, or an end before the front, leaves nothing without being clamped.
  const SymInt first = is_far_left(start) ? 0
                                          : by_sign(
                                                op, start, [&] { return start; },
                                                [&] { return larger(op, start + extent, 0); });
  const SymInt last = is_far_right(end) ? extent
                                        : by_sign(
                                              op, end, [&] { return smaller(op, end, extent); },
                                              [&] { return end + extent; });
  const SymInt span = last - first;
  return {first, ceildiv(evidently_at_least(op, span, 0) ? span : larger(op, span, 0), step)};
}

Cut backward_cut(OpContext& op, SymInt extent, SymInt start, SymInt end, SymInt step) {
  SymInt first = extent - 1;
  if (!is_far_right(start)) {
    const SymInt counted = is_far_left(start) ? 0
                                              : by_sign(
                                                    op, start, [&] { return start; },
                                                    [&] { return larger(op, start + extent, 0); });
    first = smaller(op, counted, first);
  }
  SymInt last = -1;
  if (!is_far_left(end) && !is_far_right(end)) {
    last = by_sign(
        op, end, [&] { return end; }, [&] { return larger(op, end + extent, -1); });
  }
  return {first, ceildiv(larger(op, first - last, 0), -step)};
}

Tensor slice(OpContext& op, Input data, const Value& given_starts, const Value& given_ends,
             const Value& given_axes, const Value& given_steps) {
  const Entries starts = entries_of(given_starts);
  const Entries ends = entries_of(given_ends);
  const Entries steps = given_steps.is_none() ? Entries(starts.size(), 1) : entries_of(given_steps);
  const std::optional<Ints> named =
      given_axes.is_none() ? all_axes(starts.ssize()) : constants_of(given_axes);
  Dims sizes = data.sizes();
  if (!named) {
    for (SymInt& size : sizes) size = op.unbacked_size(0, size);
    return tensor_of(sizes, data.dtype());
  }
  const Ints axes = axes_in(op, *named, sizes.ssize());
  op.require(
      ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
      "starts, ends, axes and steps must be equally long");

  Dims firsts(axes.size());
  bool is_constant = true;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    SymInt& size = sizes[axes[i]];
    const bool known = starts[i] && ends[i] && steps[i];
    if (steps[i]) op.require(*steps[i] != 0, "a step cannot be 0");
    const bool forward = known && op.proves(*steps[i] > 0);
    if (!forward && !(known && op.proves(*steps[i] < 0))) {
      size = op.unbacked_size(0, size);
      is_constant = false;
      continue;
    }
    const Cut cut =
        (forward ? forward_cut : backward_cut)(op, size, *starts[i], *ends[i], *steps[i]);
    size = cut.length;
    firsts[i] = cut.first;
    is_constant &= cut.first.is_concrete() && steps[i]->is_concrete();
  }
  if (data.elements().empty() || !is_constant) {
    return identical(sizes, data.sizes()) ? like(data) : tensor_of(sizes, data.dtype());
  }
  return tabulate(sizes, data.dtype(), [&](Ints index) {
    for (std::size_t i = 0; i < axes.size(); ++i) {
      index[axes[i]] = *firsts[i].concrete() + index[axes[i]] * *steps[i]->concrete();
    }
    return element_at(data, index);
  });
}

Tensor pad(OpContext& op, Input data, const Value& given_pads, const Value& fill,
           const Value& given_axes, std::string_view mode) {
  const Entries pads = entries_of(given_pads);
  op.require(pads.size() % 2 == 0, "pads must come in pairs");
  const int64_t count = pads.ssize() / 2;
  Dims sizes = given_axes.is_none() ? sizes_of_rank(op, data, count) : data.sizes();
  const std::optional<Ints> named =
      given_axes.is_none() ? all_axes(count) : constants_of(given_axes);
  if (!named) return tensor_of(unknown_sizes(op, sizes.ssize()), data.dtype());
  const Ints axes = axes_in(op, *named, sizes.ssize());
  op.require(axes.ssize() == count, "each axis needs a pair of pads");

  bool is_constant = mode == "constant" && !data.elements().empty();
  for (int64_t i = 0; i < count; ++i) {
    SymInt& size = sizes[axes[i]];
    const std::optional<SymInt>& before = pads[i];
    const std::optional<SymInt>& after = pads[count + i];
    is_constant &= before && before->is_concrete();
    if (!before || !after) {
      size = unknown_size(op);
      continue;
    }
    if (mode != "constant") {
      const SymInt kept = size + min(*before, 0) + min(*after, 0);
      const SymBool adds_nothing = *before <= 0 && *after <= 0;
      op.require(adds_nothing || kept >= 1, "there is nothing to pad with");
      if (mode == "reflect") require_for_runtime(op, adds_nothing || kept >= 2);
    }
    size = size_from(op, size + (*before + *after));
  }
  if (!is_constant) return tensor_of(sizes, data.dtype());
  return tabulate(sizes, data.dtype(), [&](Ints index) {
    for (int64_t i = 0; i < count; ++i) {
      const int64_t at = index[axes[i]] = *(index[axes[i]] - *pads[i]).concrete();
      if (at >= 0 && at < *data.size(axes[i]).concrete()) continue;
      if (!fill.is_tensor()) return fill.is_none() && is_integer(data.dtype()) ? Value(0) : Value();
      const std::span<const Value> known = Input(fill.as_tensor()).elements();
      return known.empty() ? Value() : known[0];
    }
    return element_at(data, index);
  });
}

Tensor center_crop_pad(OpContext& op, Input data, const Value& shape, const Ints& named) {
  const Entries entries = entries_of(shape);
  Dims sizes = data.sizes();
  const Ints axes = named.empty() ? all_axes(data.rank()) : axes_in(op, named, data.rank());
  op.require(entries.size() == axes.size(), "each axis needs a size");
  for (std::size_t i = 0; i < axes.size(); ++i) sizes[axes[i]] = size_from(op, entries[i]);
  return tensor_of(sizes, data.dtype());
}

}  // namespace

Dims joined_sizes(OpContext& op, std::span<const Input> parts, int64_t axis) {
  const auto ranked =
      std::find_if(parts.begin(), parts.end(), [](Input part) { return part.ranked(); });
  if (ranked == parts.end()) throw RankUnknown();
  Dims sizes = ranked->sizes();
  axis = axis_in(op, axis, sizes.ssize());
  Dims lengths;
  for (const Input part : parts) {
    const Dims own = sizes_of_rank(op, part, sizes.ssize());
    for (int64_t d = 0; d < own.ssize(); ++d) {
      if (d != axis) sizes[d] = same_size(op, sizes[d], own[d], "the sizes beside the axis");
    }
    lengths.push_back(own[axis]);
  }
  sizes[axis] = detail::sum_of(lengths);
  return sizes;
}

Tensors cut_into(OpContext& op, Input input, int64_t axis, const Entries& lengths) {
  axis = axis_in(op, axis, input.rank());
  Dims sizes = input.sizes();
  Tensors parts;
  SymInt used = 0;
  for (const std::optional<SymInt>& length : lengths) {
    const bool is_last = &length == &lengths.back();
    sizes[axis] = size_from(op, length || !is_last ? length : input.size(axis) - used);
    const int64_t first = used.concrete().value_or(-1);
    used += sizes[axis];
    const bool within = first >= 0 && used.is_concrete() && (used <= input.size(axis)).is(true);
    if (input.elements().empty() || !within) {
      parts.push_back(tensor_of(sizes, input.dtype()));
      continue;
    }
    parts.push_back(tabulate(sizes, input.dtype(), [&](Ints index) {
      index[axis] += first;
      return element_at(input, index);
    }));
  }
  same_size(op, used, input.size(axis), "the sum of the parts and the size to split");
  return parts;
}

void define_cuts_and_joins(Catalog& catalog) {
  catalog.def("Concat(Tensor[] inputs, *, int axis) -> Tensor", concat);
  catalog.def(
      "Split(Tensor input, Any? split=None, *, int outputs, int axis=0, int? num_outputs=None) -> "
      "Tensor[]",
      split);
  catalog.def(
      "Slice(Tensor data, Any starts, Any ends, Any? axes=None, Tensor? steps=None) -> Tensor",
      slice);
  catalog.def(
      "Pad(Tensor data, Any pads, Any? value=None, Tensor? axes=None, *, str mode='constant') -> "
      "Tensor",
      pad);
  catalog.def("CenterCropPad(Tensor data, Tensor shape, *, int[] axes=[]) -> Tensor",
              center_crop_pad);
}

}  // namespace symshape::onnx

// The operators that read sizes, and that rearrange or repeat dimensions.

#include <algorithm>

#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Value identity(OpContext&, const Value& input) { return input; }

Tensor shape(OpContext& op, Input data, int64_t start, std::optional<int64_t> end) {
  if (!data.ranked()) return tensor_of({op.unbacked_size(0, kMaxRank)}, DType::int64);
  const int64_t rank = data.rank();
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t first = clamped(start);
  const int64_t last = std::max(first, clamped(end.value_or(rank)));
  const SymInt* sizes = data.sizes().data();
  return tensor_of({last - first}, DType::int64, Values(sizes + first, sizes + last));
}

Tensor element_count(OpContext&, Input data) {
  return tensor_of({}, DType::int64, data.ranked() ? Values{product(data.sizes())} : Values());
}

Tensor flatten_at(OpContext& op, Input input, int64_t axis) {
  if (!input.ranked()) return tensor_of(unknown_sizes(op, 2), input.dtype());
  const Dims& sizes = input.sizes();
  if (axis != sizes.ssize()) axis = axis_in(op, axis, sizes.ssize());
  return reshaped(input, {product(sizes.slice(0, axis)), product(sizes.slice(axis, sizes.size()))});
}

/// Without axes every dimension of size 1 goes, so the rank is known only if the facts say which.
Tensor squeeze_all(OpContext& op, Input data) {
  Dims sizes;
  for (const SymInt size : data.sizes()) {
    if (op.proves(size == 1)) continue;
    if (!op.proves(size != 1)) throw RankUnknown();
    sizes.push_back(size);
  }
  return reshaped(data, sizes);
}

Tensor squeeze(OpContext& op, Input data, const Value& named) {
  const std::optional<Ints> given = constants_of(named);
  if (!given) throw RankUnknown();
  if (given->empty()) return squeeze_all(op, data);
  Ints axes = *given;
  for (int64_t& axis : axes) axis = axis_in(op, axis, data.rank());
  Dims sizes;
  for (int64_t d = 0; d < data.rank(); ++d) {
    if (has_axis(axes, d)) {
      same_size(op, data.size(d), 1, "a squeezed size and 1");
    } else {
      sizes.push_back(data.size(d));
    }
  }
  return reshaped(data, sizes);
}

Tensor unsqueeze(OpContext& op, Input data, const Value& named) {
  const std::optional<Ints> given = constants_of(named);
  if (!given)
    return tensor_of(unknown_sizes(op, data.rank() + entries_of(named).ssize()), data.dtype());
  Dims sizes = data.sizes();
  Ints axes = axes_in(op, *given, sizes.ssize() + given->ssize());
  std::sort(axes.begin(), axes.end());
  for (const int64_t axis : axes) sizes.insert_at(axis, 1);
  return reshaped(data, sizes);
}

Tensor transpose(OpContext& op, Input data, Ints order) {
  if (order.empty()) {
    order = all_axes(data.rank());
    std::reverse(order.begin(), order.end());
  }
  const Dims from = sizes_of_rank(op, data, order.ssize());
  order = axes_in(op, order, order.ssize());
  Dims sizes;
  for (const int64_t axis : order) sizes.push_back(from[axis]);
  if (data.elements().empty()) return tensor_of(sizes, data.dtype());
  return tabulate(sizes, data.dtype(), [&](const Ints& index) {
    Ints source(index.size());
    for (std::size_t d = 0; d < index.size(); ++d) source[order[d]] = index[d];
    return element_at(data, source);
  });
}

Tensor expand(OpContext& op, Input input, const Value& shape) {
  const Entries entries = entries_of(shape);
  Dims wanted;
  for (const std::optional<SymInt>& entry : entries) {
    // Whatever an unknown entry is, it leaves a size other than 1 alone.
    const int64_t dim = input.rank() - (entries.ssize() - wanted.ssize());
    const bool stays = !entry && dim >= 0 && op.proves(input.size(dim) != 1);
    wanted.push_back(stays ? 1 : size_from(op, entry));
  }
  const Dims sizes = broadcast(op, input.sizes(), wanted);
  if (identical(sizes, input.sizes())) return input.tensor();
  if (input.elements().empty()) return tensor_of(sizes, input.dtype());
  return tabulate(sizes, input.dtype(),
                  [&](const Ints& index) { return element_at(input, index); });
}

Tensor tile(OpContext& op, Input input, const Value& repeats) {
  const Entries counts = entries_of(repeats);
  const Dims from = sizes_of_rank(op, input, counts.ssize());
  Dims sizes = from;
  for (std::size_t d = 0; d < sizes.size(); ++d) sizes[d] *= size_from(op, counts[d]);
  if (input.elements().empty()) return tensor_of(sizes, input.dtype());
  return tabulate(sizes, input.dtype(), [&](Ints index) {
    for (std::size_t d = 0; d < index.size(); ++d) index[d] %= *from[d].concrete();
    return element_at(input, index);
  });
}

Tensor depth_to_space(OpContext& op, Input input, SymInt block) {
  const Dims from = sizes_of_rank(op, input, 4);
  require_at_least(op, block, 1, "blocksize");
  const SymInt channels = exact_share(op, from[1], block * block, "the channels");
  return tensor_of({from[0], channels, from[2] * block, from[3] * block}, input.dtype());
}

Tensor space_to_depth(OpContext& op, Input input, SymInt block) {
  const Dims from = sizes_of_rank(op, input, 4);
  const SymInt height = exact_share(op, from[2], block, "the height");
  const SymInt width = exact_share(op, from[3], block, "the width");
  return tensor_of({from[0], from[1] * block * block, height, width}, input.dtype());
}

Tensor triangle(OpContext& op, Input input) {
  op.require(input.rank() >= 2, "it needs matrices");
  return like(input);
}

Tensor reverse_sequence(OpContext& op, Input input, Input lengths, int64_t batch_axis) {
  require_sizes(op, lengths, {input.size(batch_axis)}, "sequence_lens");
  return like(input);
}

}  // namespace

void define_shapes(Catalog& catalog) {
  catalog.def("Identity(Tensor(a)? input) -> Tensor(a)", identity);
  catalog.def_typed("Shape(Tensor data, *, int start=0, int? end=None) -> Tensor", shape);
  catalog.def_typed("Size(Tensor data) -> Tensor", element_count);
  catalog.def("Flatten(Tensor(a) input, *, int axis=1) -> Tensor(a)", flatten_at);
  catalog.def("Squeeze(Tensor(a) data, Any? axes=None) -> Tensor(a)", squeeze);
  catalog.def("Unsqueeze(Tensor(a) data, Any axes) -> Tensor(a)", unsqueeze);
  catalog.def("Transpose(Tensor data, *, int[] perm=[]) -> Tensor", transpose);
  catalog.def("Expand(Tensor input, Tensor shape) -> Tensor", expand);
  catalog.def("Tile(Tensor input, Tensor repeats) -> Tensor", tile);
  catalog.def("DepthToSpace(Tensor input, *, int blocksize, str mode='DCR') -> Tensor",
              depth_to_space);
  catalog.def("SpaceToDepth(Tensor input, *, int blocksize) -> Tensor", space_to_depth);
  catalog.def("Trilu(Tensor input, Tensor? k=None, *, int upper=1) -> Tensor", triangle);
  catalog.def(
      "ReverseSequence(Tensor input, Tensor sequence_lens, *, int batch_axis=1, int time_axis=0) "
      "-> Tensor",
      reverse_sequence);
}

}  // namespace symshape::onnx

#include "ops/onnx/indexing.hpp"

#include "ops/onnx/elements.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

/// An index that is known must lie within the axis.
void require_indices_within(OpContext& op, Input indices, SymInt extent) {
  for (const Value& index : indices.elements()) {
    if (index.is_none()) continue;
    constexpr std::string_view kMessage = "index {} is outside a size of {}";
    op.require(index.as_int() < extent, kMessage, index, extent);
    if (!evidently_at_least(op, index.as_int(), 0)) {
      op.require(index.as_int() >= -extent, kMessage, index, extent);
    }
  }
}

/// A constant index that is within `extent`, counted from the front.
std::optional<int64_t> constant_index(const Value& index, SymInt extent) {
  const std::optional<int64_t> at = index.is_none() ? std::nullopt : index.as_int().concrete();
  if (!at) return std::nullopt;
  return *at < 0 ? *at + *extent.concrete() : *at;
}

/// Beside the axis, the indices may cover less than the data, but not more.
void require_covered(OpContext& op, Input data, const Dims& covered, int64_t axis) {
  for (int64_t d = 0; d < covered.ssize(); ++d) {
    if (d == axis || covered[d].identical(data.size(d))) continue;
    op.require(covered[d] <= data.size(d), "the indices are longer than the data along axis {}", d);
  }
}

Tensor gather_elements(OpContext& op, Input data, Input indices, int64_t axis) {
  const Dims sizes = sizes_of_rank(op, indices, data.rank());
  axis = axis_in(op, axis, data.rank());
  require_covered(op, data, sizes, axis);
  require_indices_within(op, indices, data.size(axis));
  if (data.elements().empty()) return tensor_of(sizes, data.dtype());
  return tabulate(sizes, data.dtype(), [&](Ints index) {
    const std::optional<int64_t> at = constant_index(element_at(indices, index), data.size(axis));
    if (!at) return Value();
    index[axis] = *at;
    return element_at(data, index);
  });
}

/// The sizes of the slices that the rows of `indices` pick.
Dims picked_sizes(OpContext& op, Input data, Input indices, int64_t batch_dims) {
  op.require(batch_dims >= 0 && batch_dims < indices.rank(), "batch_dims is out of range");
  const std::optional<int64_t> depth = detail::quick_form(indices.size(-1)).concrete();
  if (!depth) throw RankUnknown();
  op.require(*depth <= data.rank() - batch_dims,
             "an index has more entries than the data has axes");
  Dims sizes = indices.sizes();
  sizes.pop_back();
  for (int64_t d = 0; d < batch_dims; ++d) {
    sizes[d] = same_size(op, sizes[d], data.size(d), "the batch sizes");
  }
  sizes.append(data.sizes().slice(batch_dims + *depth, data.rank()));
  return sizes;
}

Tensor gather_nd(OpContext& op, Input data, Input indices, int64_t batch_dims) {
  return tensor_of(picked_sizes(op, data, indices, batch_dims), data.dtype());
}

Tensor scatter_nd(OpContext& op, Input data, Input indices, Input updates,
                  std::string_view reduction) {
  if (!indices.ranked() || !indices.size(-1).is_concrete()) return like(data);
  require_sizes(op, updates, picked_sizes(op, data, indices, 0), "updates");
  // Exporters assign to an entry of a shape like this.
  if (data.rank() != 1 || !indices.size(-1).is(1) || reduction != "none" ||
      data.elements().empty() || indices.elements().empty()) {
    return like(data);
  }
  require_indices_within(op, indices, data.size(0));
  Values elements(data.elements().begin(), data.elements().end());
  for (std::size_t i = 0; i < indices.elements().size(); ++i) {
    const std::optional<int64_t> at = constant_index(indices.elements()[i], data.size(0));
    if (!at) return like(data);
    elements[*at] = updates.elements().empty() ? Value() : updates.elements()[i];
  }
  return tensor_of(data.sizes(), data.dtype(), std::move(elements));
}

Tensor scatter_elements(OpContext& op, Input data, Input indices, Input updates, int64_t axis) {
  const Dims sizes = sizes_of_rank(op, indices, data.rank());
  require_sizes(op, updates, sizes, "updates");
  require_covered(op, data, sizes, axis_in(op, axis, data.rank()));
  return like(data);
}

Tensor scatter_to_cache(OpContext& op, Input cache, Input update, Input starts, int64_t axis) {
  Dims sizes = cache.sizes();
  axis = axis_in(op, axis, sizes.ssize());
  sizes[axis] = update.size(axis);
  require_sizes(op, update, sizes, "update");
  require_sizes(op, starts, {sizes[0]}, "write_indices");
  op.require(sizes[axis] <= cache.size(axis), "the update is longer than the cache");
  return like(cache);
}

Tensor one_hot(OpContext& op, Input indices, Input depth, Input values, int64_t axis) {
  if (!indices.ranked()) return unranked(values.dtype());
  const Value classes = depth.elements().empty()
                            ? Value()
                            : cast_element(op, depth.elements()[0], depth.dtype(), DType::int64);
  const SymInt count = classes.is_none() ? unknown_size(op) : classes.as_int();
  require_at_least(op, count, 1, "depth");
  Dims sizes = indices.sizes();
  sizes.insert_at(axis_in(op, axis, sizes.ssize() + 1), count);
  return tensor_of(sizes, values.dtype());
}

/// How many elements are not zero, if all are known.
std::optional<SymInt> count_nonzero(OpContext& op, Input input) {
  if (input.elements().empty()) return std::nullopt;
  SymInt count = 0;
  for (const Value& element : input.elements()) {
    const Value truth = cast_element(op, element, input.dtype(), DType::boolean);
    if (truth.is_none()) return std::nullopt;
    count += truth.as_int();
  }
  return count;
}

Tensor nonzero(OpContext& op, Input x) {
  if (!x.ranked()) return tensor_of(unknown_sizes(op, 2), DType::int64);
  const std::optional<SymInt> known = count_nonzero(op, x);
  const SymInt count = known ? *known : op.unbacked_size(0, product(x.sizes()));
  // For a scalar the specification has 0 rows, and onnxruntime 1.
  return tensor_of({x.rank() > 0 ? x.rank() : op.unbacked_size(0, 1), count}, DType::int64);
}

Tensor compress(OpContext& op, Input input, Input condition, std::optional<int64_t> axis) {
  Dims sizes = axis ? input.sizes() : Dims{product(input.sizes())};
  SymInt& size = sizes[axis_in(op, axis.value_or(0), sizes.ssize())];
  size = op.unbacked_size(0, min(size, sizes_of_rank(op, condition, 1)[0]));
  return tensor_of(sizes, input.dtype());
}

Value unique(OpContext& op, Input x, int64_t outputs, std::optional<int64_t> axis) {
  Dims sizes = axis ? x.sizes() : Dims{x.ranked() ? product(x.sizes()) : unknown_size(op)};
  SymInt& size = sizes[axis_in(op, axis.value_or(0), sizes.ssize())];
  const Tensor inverse = tensor_of({size}, DType::int64);
  size = op.unbacked_size(min(size, 1), size);
  const Tensor each = tensor_of({size}, DType::int64);
  return first_results(op, outputs, {tensor_of(sizes, x.dtype()), each, inverse, each});
}

}  // namespace

Tensor gather(OpContext& op, Input data, Input indices, int64_t axis) {
  const Dims& from = data.sizes();
  axis = axis_in(op, axis, from.ssize());
  require_indices_within(op, indices, from[axis]);
  Dims sizes = from.slice(0, axis);
  sizes.append(indices.sizes());
  sizes.append(from.begin() + axis + 1, from.end());
  if (data.elements().empty() || indices.elements().empty()) return tensor_of(sizes, data.dtype());
  const int64_t end = axis + indices.rank();
  return tabulate(sizes, data.dtype(), [&](const Ints& index) {
    const std::optional<int64_t> at =
        constant_index(element_at(indices, index.slice(axis, end)), from[axis]);
    if (!at) return Value();
    Ints source = index.slice(0, axis);
    source.push_back(*at);
    source.append(index.begin() + end, index.end());
    return element_at(data, source);
  });
}

void define_indexing(Catalog& catalog) {
  catalog.def("Gather(Tensor data, Tensor indices, *, int axis=0) -> Tensor", gather);
  catalog.def("GatherElements(Tensor data, Tensor indices, *, int axis=0) -> Tensor",
              gather_elements);
  catalog.def("GatherND(Tensor data, Tensor indices, *, int batch_dims=0) -> Tensor", gather_nd);
  const std::string scatters = "(Tensor data, Tensor indices, Tensor updates, *, ";
  catalog.def("Scatter" + scatters + "int axis=0) -> Tensor", scatter_elements);
  catalog.def("ScatterElements" + scatters + "int axis=0, str reduction='none') -> Tensor",
              scatter_elements);
  catalog.def("ScatterND" + scatters + "str reduction='none') -> Tensor", scatter_nd);
  catalog.def(
      "TensorScatter(Tensor past_cache, Tensor update, Tensor? write_indices=None, *, int axis=-2, "
      "str mode='linear') -> Tensor",
      scatter_to_cache);
  catalog.def_typed("OneHot(Tensor indices, Tensor depth, Tensor values, *, int axis=-1) -> Tensor",
                    one_hot);
  catalog.def_typed("NonZero(Tensor X) -> Tensor", nonzero).data_dependent();
  catalog.def("Compress(Tensor input, Tensor condition, *, int? axis=None) -> Tensor", compress)
      .data_dependent();
  catalog
      .def_typed("Unique(Tensor X, *, int outputs=1, int? axis=None, int sorted=1) -> Tensor[]",
                 unique)
      .data_dependent();
}

}  // namespace symshape::onnx

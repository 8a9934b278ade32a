#include "ops/onnx/elements.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Dims reduced_sizes(const Dims& sizes, const Ints& axes, bool keep) {
  Dims reduced;
  for (int64_t d = 0; d < sizes.ssize(); ++d) {
    if (!has_axis(axes, d)) {
      reduced.push_back(sizes[d]);
    } else if (keep) {
      reduced.push_back(1);
    }
  }
  return reduced;
}

Tensor reduce(OpContext& op, Input data, const Value& named, int64_t keep, int64_t may_do_nothing) {
  std::optional<Ints> axes = constants_of(named);
  if (!axes) {
    if (keep == 0) throw RankUnknown();
    return tensor_of(unknown_sizes(op, data.rank()), data.dtype());
  }
  if (axes->empty() && may_do_nothing != 0) return like(data);
  if (axes->empty() && keep == 0) return tensor_of({}, data.dtype());
  if (axes->empty()) axes = all_axes(data.rank());
  for (int64_t& axis : *axes) axis = axis_in(op, axis, data.rank());
  return tensor_of(reduced_sizes(data.sizes(), *axes, keep != 0), data.dtype());
}

/// Follows the elements where all are reduced to one, as in the product of a shape.
template <Binary kOperation>
Tensor reduce_by(OpContext& op, Input data, const Value& axes, int64_t keep,
                 int64_t may_do_nothing) {
  const Tensor result = reduce(op, data, axes, keep, may_do_nothing);
  const std::span<const Value> elements = data.elements();
  // The order of a sum of floats is not fixed.
  const bool in_any_order =
      !is_floating(data.dtype()) || kOperation >= Binary::min || elements.size() <= 2;
  if (elements.empty() || !in_any_order || small_count(result.sizes()) != 1) return result;
  Value total = elements[0];
  for (const Value& element : elements.subspan(1)) {
    if (total.is_none() || element.is_none()) return result;
    total = compute_element(op, kOperation, total, element, data.dtype());
  }
  return tensor_of(result.sizes(), data.dtype(), {total});
}

Tensor position_of_extreme(OpContext& op, Input data, int64_t axis, int64_t keep) {
  if (!data.ranked()) return unranked(DType::int64);
  axis = axis_in(op, axis, data.rank());
  require_at_least(op, data.size(axis), 1, "the size to search");
  return tensor_of(reduced_sizes(data.sizes(), {axis}, keep != 0), DType::int64);
}

Tensor cumulative(OpContext& op, Input x, const Value& axis) {
  const std::optional<SymInt> named = integer_of(op, axis);
  if (named && named->is_concrete()) axis_in(op, *named->concrete(), x.rank());
  return like(x);
}

Tensor along_axis(OpContext& op, Input x, std::optional<int64_t> axis) {
  if (axis) axis_in(op, *axis, x.rank());
  return like(x);
}

Tensors top_k(OpContext& op, Input x, const Value& k, int64_t axis) {
  if (!x.ranked()) return {like(x), unranked(DType::int64)};
  Dims sizes = x.sizes();
  SymInt& size = sizes[axis_in(op, axis, x.rank())];
  const std::optional<SymInt> count = integer_of(op, k);
  if (count) op.require(*count <= size, "k is {}, but there are only {}", *count, size);
  size = count ? size_from(op, count) : op.unbacked_size(0, size);
  return {tensor_of(sizes, x.dtype()), tensor_of(sizes, DType::int64)};
}

}  // namespace

void define_reductions(Catalog& catalog) {
  const std::string reduces =
      "(Tensor data, Any? axes=None, *, int keepdims=1, int noop_with_empty_axes=0) -> Tensor";
  for (const char* name : {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMean",
                           "ReduceSumSquare"}) {
    catalog.def(name + reduces, reduce);
  }
  catalog.def("ReduceSum" + reduces, reduce_by<Binary::add>);
  catalog.def("ReduceProd" + reduces, reduce_by<Binary::mul>);
  catalog.def("ReduceMin" + reduces, reduce_by<Binary::min>);
  catalog.def("ReduceMax" + reduces, reduce_by<Binary::max>);
  for (const std::string name : {"ArgMax", "ArgMin"}) {
    catalog.def_typed(
        name + "(Tensor data, *, int axis=0, int keepdims=1, int select_last_index=0) -> Tensor",
        position_of_extreme);
  }
  for (const std::string name : {"CumSum", "CumProd"}) {
    catalog.def(name + "(Tensor x, Tensor axis, *, int exclusive=0, int reverse=0) -> Tensor",
                cumulative);
  }
  // The default axis is 1 before opset 13, and then -1.
  for (const std::string name : {"Softmax", "LogSoftmax", "Hardmax"}) {
    catalog.def(name + "(Tensor input, *, int? axis=None, int opset=26) -> Tensor", along_axis);
  }
  catalog.def("LpNormalization(Tensor input, *, int axis=-1, int p=2) -> Tensor", along_axis);
  catalog.def_typed(
      "TopK(Tensor X, Any k, *, int axis=-1, int largest=1, int sorted=1) -> (Tensor, Tensor)",
      top_k);
}

}  // namespace symshape::onnx

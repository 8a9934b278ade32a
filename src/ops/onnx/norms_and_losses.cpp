#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Value batch_norm(OpContext& op, Input x, Input scale, Input bias, Input mean, Input variance,
                 int64_t outputs, int64_t spatial) {
  if (x.ranked()) {
    Dims each{x.rank() > 1 ? x.size(1) : 1};
    if (spatial == 0 && x.rank() > 1) each = x.sizes().slice(1, x.rank());
    for (const Input operand : {scale, bias, mean, variance}) {
      require_sizes(op, operand, each, "a scale, bias or statistic");
    }
  }
  return first_results(op, outputs,
                       {like(x), like(mean), like(variance), like(mean), like(variance)});
}

Tensor instance_norm(OpContext& op, Input x, Input scale, Input bias) {
  require_sizes(op, scale, {x.size(1)}, "scale");
  require_sizes(op, bias, {x.size(1)}, "the bias");
  return like(x);
}

Tensor group_norm(OpContext& op, Input x, Input scale, Input bias, SymInt groups, int64_t opset) {
  exact_share(op, x.size(1), groups, "the channels");
  const Dims each{opset < 21 ? groups : x.size(1)};
  require_sizes(op, scale, each, "scale");
  require_sizes(op, bias, each, "bias");
  return like(x);
}

/// Checks a norm over the axes from `axis` on, and gives the sizes of its statistics.
Dims normalized_from(OpContext& op, Input x, Input scale, Input bias, int64_t axis) {
  Dims sizes = x.sizes();
  require_fits(op, scale, sizes, "the scale");
  require_fits(op, bias, sizes, "the bias");
  for (int64_t d = axis == x.rank() ? axis : axis_in(op, axis, x.rank()); d < x.rank(); ++d) {
    if (!evidently_at_least(op, sizes[d], 1)) require_for_runtime(op, sizes[d] >= 1);
    sizes[d] = 1;
  }
  return sizes;
}

/// The result and `outputs - 1` statistics.
Values with_statistics(OpContext& op, Input x, Input scale, Input bias, int64_t outputs,
                       int64_t axis, DType stash, DType dtype) {
  const Dims each = x.ranked() ? normalized_from(op, x, scale, bias, axis) : Dims();
  if (outputs == 1) return {like(x, dtype)};
  const Tensor statistic = x.ranked() ? tensor_of(each, stash) : unranked(stash);
  return first_results(op, outputs, {like(x, dtype), statistic, statistic});
}

Value layer_norm(OpContext& op, Input x, Input scale, Input bias, int64_t outputs, int64_t axis,
                 DType stash) {
  return with_statistics(op, x, scale, bias, outputs, axis, stash, x.dtype());
}

Value rms_norm(OpContext& op, Input x, Input scale, int64_t outputs, int64_t axis, DType stash) {
  return with_statistics(op, x, scale, Tensor(), outputs, axis, stash, scale.dtype());
}

Tensor class_loss(OpContext& op, Input scores, Input labels, Input weights,
                  std::string_view reduction) {
  require_sizes(op, weights, {scores.size(1)}, "the weights");
  Dims each = scores.sizes();
  each.erase_at(1);
  require_sizes(op, labels, each, "the labels");
  return tensor_of(reduction == "none" ? each : Dims(), scores.dtype());
}

Value cross_entropy(OpContext& op, Input scores, Input labels, Input weights,
                    std::string_view reduction, int64_t outputs) {
  return first_results(op, outputs,
                       {class_loss(op, scores, labels, weights, reduction), like(scores)});
}

}  // namespace

void define_norms_and_losses(Catalog& catalog) {
  catalog.def_typed(
      "BatchNormalization(Tensor X, Tensor scale, Tensor B, Tensor mean, Tensor var, *, int "
      "outputs=1, "
      "int spatial=1, float epsilon=1e-5, float momentum=0.9, int training_mode=0) -> Tensor[]",
      batch_norm);
  catalog.def(
      "InstanceNormalization(Tensor X, Tensor scale, Tensor B, *, float epsilon=1e-5) -> Tensor",
      instance_norm);
  catalog.def(
      "GroupNormalization(Tensor X, Tensor scale, Tensor bias, *, int num_groups, int opset=26, "
      "float epsilon=1e-5, ScalarType stash_type=float32) -> Tensor",
      group_norm);
  const std::string from_axis =
      ", *, int outputs=1, int axis=-1, ScalarType stash_type=float32, float epsilon=1e-5) -> "
      "Tensor[]";
  catalog.def_typed("LayerNormalization(Tensor X, Tensor scale, Tensor? B=None" + from_axis,
                    layer_norm);
  catalog.def_typed("RMSNormalization(Tensor X, Tensor scale" + from_axis, rms_norm);
  // onnxruntime's name for the same, which it puts in this domain.
  catalog.def_typed("SimplifiedLayerNormalization(Tensor X, Tensor scale" + from_axis, rms_norm);
  catalog.def("MeanVarianceNormalization(Tensor X, *, int[] axes=[0, 2, 3]) -> Tensor", unchanged);
  catalog.def(
      "LRN(Tensor X, *, int size, float alpha=0.0001, float beta=0.75, float bias=1.0) -> Tensor",
      unchanged);

  const std::string classes =
      "(Tensor scores, Tensor labels, Tensor? weights=None, *, str reduction='mean', ";
  catalog.def("NegativeLogLikelihoodLoss" + classes + "int? ignore_index=None) -> Tensor",
              class_loss);
  catalog.def(
      "SoftmaxCrossEntropyLoss" + classes + "int outputs=1, int? ignore_index=None) -> Tensor[]",
      cross_entropy);
}

}  // namespace symshape::onnx

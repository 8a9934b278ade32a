// The operators of `ai.onnx.ml` that give tensors of features, and the optimisers.

#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Tensor extract_features(OpContext&, Input x, Input indices) {
  Dims sizes = x.rank() > 1 ? x.sizes() : Dims{1, 1};
  sizes.back() = product(indices.sizes());
  return tensor_of(sizes, x.dtype());
}

Tensor to_float_features(OpContext&, Input x) { return like(x, DType::float32); }

Tensor encode_labels(OpContext&, Input x, Input values, const Value& floats, const Value& integers,
                     const Value& strings) {
  if (values.present()) return like(x, values.dtype());
  if (!floats.is_none()) return like(x, DType::float32);
  if (!integers.is_none()) return like(x, DType::int64);
  // The first version maps between strings and integers.
  return like(x, !strings.is_none() || x.dtype() != DType::string ? DType::string : DType::int64);
}

Tensor tree_ensemble(OpContext& op, Input x, SymInt targets) {
  return tensor_of({sizes_of_rank(op, x, 2)[0], size_from(op, targets)}, x.dtype());
}

/// The inputs are the weights, their gradients, and then each kind of state. All but the gradients
/// come back.
template <int64_t kStates>
Tensors optimizer_step(OpContext& op, Unused, Unused, Inputs inputs) {
  const int64_t weights = inputs.count() / (2 + kStates);
  op.require(weights * (2 + kStates) == inputs.count(),
             "each weight needs a gradient and its state");
  Tensors results;
  for (int64_t i = 0; i < inputs.count(); ++i) {
    if (i / weights != 1) results.push_back(like(inputs[i]));
  }
  return results;
}

}  // namespace

void define_machine_learning(Catalog& catalog) {
  catalog.def("ArrayFeatureExtractor(Tensor X, Tensor Y) -> Tensor", extract_features);
  catalog.def("Binarizer(Tensor X, *, float threshold=0.0) -> Tensor", unchanged);
  catalog.def_typed("Normalizer(Tensor X, *, str norm='MAX') -> Tensor", to_float_features);
  catalog.def_typed("Scaler(Tensor X, *, float[] offset=[], float[] scale=[]) -> Tensor",
                    to_float_features);
  catalog.def_typed(
      "LabelEncoder(Tensor X, *, Tensor? values_tensor=None, float[]? values_floats=None, "
      "int[]? values_int64s=None, str[]? values_strings=None, Tensor? keys_tensor=None, float[]? "
      "keys_floats=None, "
      "int[]? keys_int64s=None, str[]? keys_strings=None, str[]? classes_strings=None, Tensor? "
      "default_tensor=None, "
      "float default_float=-0.0, int default_int64=-1, str default_string='_Unused') -> Tensor",
      encode_labels);
  catalog.def(
      "TreeEnsemble(Tensor X, *, int n_targets, int[] tree_roots, int[] nodes_featureids, Tensor "
      "nodes_modes, "
      "Tensor nodes_splits, int[] nodes_truenodeids, int[] nodes_trueleafs, int[] "
      "nodes_falsenodeids, "
      "int[] nodes_falseleafs, int[] leaf_targetids, Tensor leaf_weights, Tensor? "
      "nodes_hitrates=None, "
      "int[]? nodes_missing_value_tracks_true=None, Tensor? membership_values=None, int "
      "aggregate_function=1, "
      "int post_transform=0) -> Tensor",
      tree_ensemble);
}

void define_training(Catalog& catalog) {
  const std::string step = "(Tensor R, Tensor T, Tensor[] inputs, *, float norm_coefficient=0.0, ";
  catalog.def_typed("Adagrad" + step + "float decay_factor=0.0, float epsilon=1e-6) -> Tensor[]",
                    optimizer_step<1>);
  catalog.def_typed("Momentum" + step + "float alpha, float beta, str mode) -> Tensor[]",
                    optimizer_step<1>);
  catalog.def_typed("Adam" + step +
                        "float alpha=0.9, float beta=0.999, float epsilon=1e-6, "
                        "float norm_coefficient_post=0.0) -> Tensor[]",
                    optimizer_step<2>);
}

}  // namespace symshape::onnx

#include "transform/batch/batch_plan.hpp"

#include <algorithm>
#include <initializer_list>

#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

using Rule = BatchPlan::Rule;

Ints parameters_named(const Operator& op, std::initializer_list<std::string_view> names) {
  Ints found;
  for (std::size_t n = 0; n < op.parameters().size(); ++n) {
    if (is_one_of(op.parameters()[n].name, names)) found.push_back(static_cast<std::int64_t>(n));
  }
  return found;
}

BatchPlan shifting(Ints dims) { return {dims.empty() ? Rule::general : Rule::shift_dims, dims}; }

BatchPlan plan_view(const Operator& op) {
  const std::string_view name = aten_name(op);
  if (name.empty()) return {};
  if (is_one_of(op.name(), {"aten.view.dtype", "aten.view_copy.dtype"}) ||
      is_one_of(name, {"alias", "detach", "view_as_real", "view_as_complex", "real", "imag", "conj",
                       "_conj", "_neg_view", "resolve_conj", "resolve_neg", "mT", "mH", "adjoint",
                       "to", "type_as", "lift_fresh"})) {
    return {Rule::leading};
  }
  if (is_one_of(name, {"view", "view_copy", "_unsafe_view", "reshape"})) return {Rule::reshape};
  if (is_one_of(name, {"expand", "expand_copy", "broadcast_to"})) return {Rule::expand};
  if (name == "t") return {Rule::transpose_matrix};
  return shifting(parameters_named(op, {"dim", "dims", "dim0", "dim1", "dim2", "dimension", "axis0",
                                        "axis1", "source", "destination", "start_dim", "end_dim"}));
}

}  // namespace

BatchPlan plan_batching(const Operator& op) {
  const auto& parameters = op.parameters();
  const auto is_tensor = [](const Parameter& parameter) { return parameter.type == "Tensor"; };
  if (parameters.empty() || std::any_of(parameters.begin(), parameters.end(),
                                        [&](const auto& p) { return is_tensor(p) && p.is_list; })) {
    return {};
  }
  if (is_one_of(op.name(), {"aten.sum.default", "aten.sum.dim_IntList", "aten.mean.default",
                            "aten.mean.dim"})) {
    return {Rule::all_dims, parameters_named(op, {"dim"})};
  }
  switch (op.traits().batching) {
    case Batching::general:
      break;
    case Batching::pointwise: {
      // A tensor `value` is one number, which a batch of them is not.
      const auto value = op.parameter_index("value");
      return {value && is_tensor(parameters[*value]) ? Rule::general : Rule::pointwise};
    }
    case Batching::along_dims:
      return shifting(parameters_named(op, {"dim", "dims"}));
    case Batching::leading:
      return {Rule::leading};
    case Batching::view:
      return plan_view(op);
  }
  return {};
}

}  // namespace symshape::transform

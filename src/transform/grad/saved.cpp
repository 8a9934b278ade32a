#include "transform/grad/saved.hpp"

#include "transform/batch/vmap_call.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {

bool saves_argument(const Operator& op, std::size_t index, bool others_tracked) {
  const Parameter& parameter = op.parameters()[index];
  // An operator that needs what it overwrites saves a copy.
  if (parameter.written) return false;
  const std::string_view name = aten_name(underlying(op));
  if (!name.empty()) {
    // What selects elements also routes their gradients, and what is only added needs no value.
    if (is_one_of(parameter.name, {"index", "indices", "mask", "condition"})) return true;
    if (parameter.name == "bias" && !name.ends_with("layer_norm")) return false;
    if (index == 0 &&
        is_one_of(name, {"addmm", "addmv", "addr", "addbmm", "baddbmm", "addcmul", "addcdiv"})) {
      return false;
    }
  }
  const Saves saves = op.traits().saves;
  return saves == Saves::inputs || saves == Saves::inputs_and_outputs ||
         (saves == Saves::other_inputs && others_tracked);
}

bool saves_result(const Operator& op, std::size_t index) {
  const Traits& traits = op.traits();
  const bool is_later_result = index > 0 && index < op.results().size();
  const std::string_view name = aten_name(underlying(op));
  if (is_later_result && !name.empty()) {
    if (op.results()[index].name == "info") return false;
    // Indices, masks and statistics are returned so that the backward pass can have them.
    const bool has_gradient = (traits.differentiable >> std::min<std::size_t>(index, 7) & 1) != 0;
    if (!has_gradient || op.results()[index].name == "indices") return name != "frexp";
  }
  return traits.saves == Saves::outputs || traits.saves == Saves::inputs_and_outputs;
}

}  // namespace symshape::transform

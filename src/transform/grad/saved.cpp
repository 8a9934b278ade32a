#include "transform/grad/saved.hpp"

#include <algorithm>

#include "ops/operator_impl.hpp"
#include "transform/batch/vmap_call.hpp"

namespace symshape::transform {

bool saves_argument(const Operator& op, std::size_t index, const Tensor& tensor, bool is_tracked,
                    const Ints& tracked) {
  const std::vector<Parameter>& parameters = op.parameters();
  // An operator that needs what it overwrites saves a copy.
  if (parameters[index].written) return false;
  const std::string& name = parameters[index].name;
  const auto count_tracked = [&](ParameterNames names) {
    return std::count_if(tracked.begin(), tracked.end(),
                         [&](std::int64_t other) { return names.has(parameters[other].name); });
  };
  for (const detail::SavedFor& saved :
       detail::OperatorImpl::of(underlying(op)).definition().saved_for) {
    if (saved.operands.has(name)) return count_tracked(saved.gradients) > 0;
  }
  const Traits& traits = op.traits();
  if (traits.always_saved.has(name)) return true;
  if (traits.addends.has(name)) return false;
  if (traits.saves == Saves::other_inputs) {
    return tracked.ssize() - count_tracked(traits.addends) > (is_tracked ? 1 : 0);
  }
  if (traits.saves == Saves::real_inputs) return !is_complex(tensor.dtype());
  return traits.saves == Saves::inputs || traits.saves == Saves::inputs_and_outputs;
}

bool saves_result(const Operator& op, std::size_t index) {
  const Traits& traits = op.traits();
  if (traits.saved_results)
    return (*traits.saved_results >> std::min<std::size_t>(index, 7) & 1) != 0;
  return traits.saves == Saves::outputs || traits.saves == Saves::inputs_and_outputs;
}

}  // namespace symshape::transform

#include "transform/grad/saved.hpp"

#include <algorithm>

#include "ops/operator_impl.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/opaque.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

bool saves_argument(const Operator& op, std::size_t index, const Tensor& tensor, bool is_tracked,
                    const Ints& tracked) {
  const std::vector<Parameter>& parameters = op.parameters();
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

}  // namespace

Tensors without_formula(Context& context, const FormulaCall& call, const Tensors& incoming,
                        Mode mode) {
  const Operator& op = *call.op;
  const auto is_active = [&](const Tensor& t) { return std::ranges::count(call.active, t) > 0; };
  Ints tracked;
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    for_each_tensor(call.arguments[n], [&](const Tensor& tensor) {
      if (is_active(tensor)) tracked.push_back(static_cast<std::int64_t>(n));
    });
  }
  Tensors read = incoming;
  std::erase(read, Tensor());
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    for_each_tensor(call.arguments[n], [&](const Tensor& tensor) {
      if (call.depth == 0 && saves_argument(op, n, tensor, is_active(tensor), tracked)) {
        read.push_back(tensor);
      }
    });
  }
  for (std::size_t n = 0; n < call.results.size(); ++n) {
    if (call.depth == 0 && call.results[n].is_tensor() && saves_result(op, n)) {
      read.push_back(call.results[n].as_tensor());
    }
  }
  Tensors found;
  for (const Value& like :
       mode == Mode::reverse ? Values(call.active.begin(), call.active.end()) : call.results) {
    const bool counts = like.is_tensor() && is_inexact(like.as_tensor().dtype());
    found.push_back(counts ? call_missing_formula(context, op, read, like.as_tensor()) : Tensor());
  }
  return found;
}

}  // namespace symshape::transform

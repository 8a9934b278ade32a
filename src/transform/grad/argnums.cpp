#include "transform/grad/argnums.hpp"

#include <algorithm>

#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

bool holds_tensors_alone(const Value& value) {
  if (!value.is_list()) return value.is_tensor();
  return std::all_of(value.as_list().begin(), value.as_list().end(), holds_tensors_alone);
}

}  // namespace

void check_argnums(const GradOptions& options, const Values& inputs) {
  if (options.argnums.empty()) refuse("argnums must name at least one input");
  for (const std::size_t n : options.argnums) {
    if (n >= inputs.size()) refuse("argnums names input {}, of {} inputs", {n, inputs.size()});
    if (std::count(options.argnums.begin(), options.argnums.end(), n) > 1) {
      refuse("argnums names input {} twice", {n});
    }
    if (!holds_tensors_alone(inputs[n])) {
      refuse("argnums names input {}, which is {} and no tensor", {n, inputs[n]});
    }
  }
}

Arguments differentiated_outputs(const GradOptions& options, const Values& outputs) {
  if (outputs.size() <= options.auxiliary) {
    refuse("the function has {} outputs and {} are auxiliary, so none can be differentiated",
           {outputs.size(), options.auxiliary});
  }
  const Arguments main = Arguments(outputs).first(outputs.size() - options.auxiliary);
  for (const Value& output : main) {
    if (!holds_tensors_alone(output)) {
      refuse("the output {} is no tensor, so it must be auxiliary", {output});
    }
  }
  return main;
}

}  // namespace symshape::transform

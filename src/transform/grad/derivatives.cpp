// grad, vjp and jvp as transforms of functions.

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/grad/argnums.hpp"
#include "transform/grad/grad_level.hpp"
#include "transform/refuse.hpp"

namespace symshape {
namespace {

using transform::differentiated_outputs;
using transform::map_all;
using transform::refuse;
using transform::tensors_in;

/// `like` with its tensors replaced by `tensors`.
Values arranged(Arguments like, const Tensors& tensors) {
  auto next = tensors.begin();
  return map_all(like, [&](const Tensor&) { return *next++; });
}

/// For each tensor in `primals`, the one at its place in `derivatives`, or none.
void pair_up(const Value& primals, const Value& derivatives, std::string_view what, Tensors& out) {
  if (derivatives.is_none()) {
    for_each_tensor(primals, [&](const Tensor&) { out.emplace_back(); });
  } else if (primals.is_tensor() && derivatives.is_tensor()) {
    out.push_back(derivatives.as_tensor());
  } else if (primals.is_list() && derivatives.is_list() &&
             primals.as_list().size() == derivatives.as_list().size()) {
    for (std::size_t n = 0; n < primals.as_list().size(); ++n) {
      pair_up(primals.as_list()[n], derivatives.as_list()[n], what, out);
    }
  } else {
    refuse("the {} of {} cannot be {}", {what, primals, derivatives});
  }
}

/// A function's inputs at a new level of grad.
struct Leaves {
  Values all;
  /// Those that `argnums` names, in its order.
  Values chosen;
};

Leaves make_leaves(const GradScope& scope, const Values& inputs, const GradOptions& options) {
  transform::check_argnums(options, inputs);
  Leaves leaves;
  leaves.all.reserve(inputs.size());
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const bool chosen = std::count(options.argnums.begin(), options.argnums.end(), n) > 0;
    leaves.all.push_back(
        map_tensors(inputs[n], [&](const Tensor& input) { return scope.wrap(input, chosen); }));
  }
  for (const std::size_t n : options.argnums) leaves.chosen.push_back(leaves.all[n]);
  return leaves;
}

Values run_grad(Context& context, const Function& function, const Values& inputs,
                const GradOptions& options) {
  const GradScope scope(context);
  const Leaves leaves = make_leaves(scope, inputs, options);
  const Values outputs = function(context, leaves.all);
  const Arguments main = differentiated_outputs(options, outputs);
  if (main.size() != 1 || !main[0].is_tensor() || main[0].as_tensor().rank() != 0) {
    refuse("grad needs a function that returns one tensor without dimensions, not {}; use vjp",
           {Values(main.begin(), main.end())});
  }
  const Tensor& loss = main[0].as_tensor();
  if (is_complex(loss.dtype()) && loss.requires_grad()) {
    refuse("grad needs a real output, not {}", {loss});
  }

  Tensor one;
  if (is_floating(loss.dtype())) {
    const LowerScope lower(context);
    one = aten::ones(context, Dims(), loss.dtype(), {}, loss.device());
  }
  Values results =
      arranged(leaves.chosen, scope.gradients({loss}, {one}, tensors_in(leaves.chosen)));
  for (std::size_t n = 1; n < outputs.size(); ++n) {
    results.push_back(
        map_tensors(outputs[n], [&](const Tensor& output) { return scope.unwrap(output); }));
  }
  return results;
}

}  // namespace

Function grad(Function function, GradOptions options) {
  return [function = std::move(function), options = std::move(options)](Context& context,
                                                                        const Values& inputs) {
    return run_grad(context, function, inputs, options);
  };
}

VjpResult vjp(Context& context, const Function& function, const Values& inputs,
              const GradOptions& options) {
  const GradScope scope(context);
  // The pullback keeps the level for its tape.
  auto level = std::static_pointer_cast<transform::GradLevel>(context.stack().back());
  Leaves leaves = make_leaves(scope, inputs, options);
  const Values outputs = level->admit(context, function(context, leaves.all));
  const Arguments main = differentiated_outputs(options, outputs);
  transform::visit_all(main, [](const Tensor& output) {
    if (!is_inexact(output.dtype()))
      refuse("vjp needs floating or complex outputs, not {}", {output});
  });

  VjpResult result;
  result.outputs = map_all(outputs, [&](const Tensor& output) { return scope.unwrap(output); });
  result.pullback = [level = std::move(level), primals = Values(main.begin(), main.end()),
                     chosen = std::move(leaves.chosen)](Context& later, const Values& cotangents) {
    Tensors seeds;
    pair_up(primals, cotangents, "cotangents", seeds);
    return arranged(chosen,
                    level->gradients(later, tensors_in(primals), seeds, tensors_in(chosen)));
  };
  return result;
}

JvpResult jvp(Context& context, const Function& function, const Values& inputs,
              const Values& tangents, const GradOptions& options) {
  transform::check_argnums(options, inputs);
  if (tangents.size() != options.argnums.size()) {
    refuse("jvp: {} argnums need as many tangents, not {}",
           {options.argnums.size(), tangents.size()});
  }
  Values by_input(inputs.size());
  for (std::size_t n = 0; n < tangents.size(); ++n) by_input[options.argnums[n]] = tangents[n];
  Tensors paired;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    pair_up(inputs[n], by_input[n], "tangent", paired);
  }

  const JvpScope scope(context);
  auto next = paired.begin();
  const Values outputs = function(
      context, map_all(inputs, [&](const Tensor& input) { return scope.wrap(input, *next++); }));
  const Arguments main = differentiated_outputs(options, outputs);
  return {map_all(outputs, [&](const Tensor& output) { return scope.unwrap(output); }),
          arranged(main, scope.tangents(tensors_in(main)))};
}

}  // namespace symshape

#include "transform/grad/batched_formulas.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "ops/derivatives.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

/// An active operand of one example: which of the whole call's it is, and whether it is batched.
struct Origin {
  std::size_t active;
  bool batched;
};

/// The call for one example of its outermost batch.
FormulaCall example_of(const VmapScope& scope, const FormulaCall& call,
                       std::vector<Origin>& origins) {
  const Arguments batches = call.arguments.back().as_list();
  const Arguments flags = batches.front().as_list()[2].as_list();
  FormulaCall example{.op = call.op, .depth = call.depth};
  auto flag = flags.begin();
  example.arguments = map_all(call.arguments, [&](const Tensor& whole) {
    const bool batched = (flag++)->as_bool().is(true);
    Tensor operand = batched ? scope.wrap(whole, 0) : whole;
    const auto place = std::ranges::find(call.active, whole);
    if (place != call.active.end() && std::ranges::count(example.active, operand) == 0) {
      example.active.push_back(operand);
      origins.push_back({static_cast<std::size_t>(place - call.active.begin()), batched});
    }
    return operand;
  });
  example.results =
      map_all(call.results, [&](const Tensor& whole) { return scope.wrap(whole, 0); });
  if (batches.size() > 1) {
    example.arguments.back() = Values(batches.begin() + 1, batches.end());
  } else {
    example.op = batched_operator(*call.op);
    example.arguments.resize(example.op->parameters().size());
  }
  return example;
}

}  // namespace

Tensors derive_for_each_example(Context& context, const FormulaCall& call, const Tensors& incoming,
                                Mode mode) {
  const VmapScope scope(context, call.arguments.back().as_list().front().as_list()[0].as_int());
  std::vector<Origin> origins;
  const FormulaCall example = example_of(scope, call, origins);
  Tensors given;
  if (mode == Mode::forward) {
    for (const auto& [active, batched] : origins) {
      given.push_back(batched ? scope.wrap(incoming[active], 0) : incoming[active]);
    }
    Tensors tangents = push_forward(context, example, given);
    for (Tensor& tangent : tangents) {
      if (tangent.defined()) tangent = scope.unwrap(tangent, 0);
    }
    return tangents;
  }

  for (const Tensor& whole : incoming)
    given.push_back(whole.defined() ? scope.wrap(whole, 0) : whole);
  const Tensors found = pull_back(context, example, given);
  Tensors gradients(call.active.size());
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (!found[n].defined()) continue;
    Tensor whole = scope.unwrap(found[n], 0);
    const LowerScope lower(context);
    if (!origins[n].batched) whole = aten::sum_dim_IntList(context, whole, {0});
    gradients[origins[n].active] = ops::plus(context, gradients[origins[n].active], whole);
  }
  return gradients;
}

}  // namespace symshape::transform

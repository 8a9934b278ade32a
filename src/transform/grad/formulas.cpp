#include "transform/grad/formulas.hpp"

#include <algorithm>
#include <symshape/operator_parts.hpp>

#include "ops/derivatives.hpp"
#include "ops/operator_impl.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/functional/view_step.hpp"
#include "transform/grad/batched_formulas.hpp"
#include "transform/grad/linear_program.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

/// The operator that declares the formulas of `op`: for a `_copy` form, the view.
const Operator& declaring(const Operator& op) {
  if (op.form() != Form::copy) return op;
  const detail::OperatorImpl& view = detail::OperatorImpl::of(op).definition();
  return view.registry->at(view.name);
}

[[noreturn]] void refuse_underived(const Operator& op) {
  raise(ErrorKind::unsupported, "{} has no derivative", {op.name()});
}

bool is_linear(const Operator& op) {
  return op.has(OperatorPart::transpose) && !op.has(OperatorPart::jvp) &&
         !op.has(OperatorPart::vjp);
}

bool is_pointwise_vjp(const Operator& op) {
  return op.has(OperatorPart::vjp) && op.traits().batching == Batching::pointwise &&
         op.results().size() == 1;
}

bool has_complex_operand(const FormulaCall& call) {
  bool found = false;
  const auto look_at = [&](const Tensor& tensor) { found |= is_complex(tensor.dtype()); };
  visit_all(call.arguments, look_at);
  visit_all(call.results, look_at);
  return found;
}

Tensors gradients_by_part(Context& context, const Operator& op, const FormulaCall& call,
                          const Tensors& cotangents, OperatorPart part) {
  VjpContext formula(context, op, call.arguments, call.results, call.active, cotangents);
  formula.run(part);
  Tensors gradients(call.active.size());
  for (const auto& [operand, gradient] : formula.given()) {
    const Tensor fitted = fit_gradient(context, gradient, operand);
    if (!fitted.defined()) {
      refuse("the {} of {} gave {} as the gradient of {}",
             {part == OperatorPart::vjp ? "vjp" : "transpose", op.name(), gradient, operand});
    }
    Tensor& total = gradients[std::ranges::find(call.active, operand) - call.active.begin()];
    total = ops::plus(context, total, fitted);
  }
  return gradients;
}

Tensors fitted_tangents(Context& context, const FormulaCall& call, const Value& found) {
  Tensors tangents(call.results.size());
  if (found.is_none()) return tangents;
  const Values given = flatten(found);
  if (given.size() > tangents.size()) {
    refuse("the jvp of {} returned {} as the tangents of {}",
           {call.op->name(), found, call.results});
  }
  for (std::size_t n = 0; n < given.size(); ++n) {
    const Value& result = call.results[n];
    if (given[n].is_none() || !result.is_tensor() || !is_inexact(result.as_tensor().dtype())) {
      continue;
    }
    if (given[n].is_tensor()) {
      tangents[n] = fit_tangent(context, given[n].as_tensor(), result.as_tensor());
    }
    if (!tangents[n].defined()) {
      refuse("the jvp of {} returned {} as the tangent of {}", {call.op->name(), given[n], result});
    }
  }
  return tangents;
}

Tensors tangents_by_jvp(Context& context, const Operator& op, const FormulaCall& call,
                        const Tensors& tangents) {
  std::vector<std::pair<Tensor, Tensor>> known;
  known.reserve(tangents.size());
  for (std::size_t n = 0; n < tangents.size(); ++n) known.emplace_back(call.active[n], tangents[n]);
  JvpContext formula(context, op, call.arguments, call.results, std::move(known));
  return fitted_tangents(context, call, formula.run(OperatorPart::jvp));
}

Tensors tangents_of_linear_call(Context& context, const FormulaCall& call,
                                const Tensors& tangents) {
  const Operator& op = *call.op;
  Values linear = call.arguments;
  for (std::size_t n = 0; n < linear.size(); ++n) {
    if (is_shape_only(op, n)) continue;
    // A number that stands for an operand is a constant.
    if (linear[n].is_number() && op.parameters()[n].type == "Tensor") linear[n] = 0;
    linear[n] = map_tensors(linear[n], [&](const Tensor& operand) {
      if (!is_inexact(operand.dtype())) return operand;
      const auto place = std::ranges::find(call.active, operand);
      if (place == call.active.end()) return ops::zeros_for(context, operand);
      const Tensor& tangent = tangents[place - call.active.begin()];
      return op.form() == Form::copy ? viewable(context, tangent, &operand.strides()) : tangent;
    });
  }
  return fitted_tangents(context, call, context.call(op, linear));
}

/// The Jacobian of a real pointwise function is diagonal, and so its own transpose.
Tensors tangents_by_pointwise_vjp(Context& context, const Operator& op, const FormulaCall& call,
                                  const Tensors& tangents) {
  Tensor total;
  for (std::size_t n = 0; n < tangents.size(); ++n) {
    const Tensor seed = fit_tangent(context, tangents[n], call.results[0].as_tensor());
    VjpContext formula(context, op, call.arguments, call.results, {&call.active[n], 1}, {&seed, 1});
    formula.run(OperatorPart::vjp);
    for (const auto& [operand, term] : formula.given()) total = ops::plus(context, total, term);
  }
  return fitted_tangents(context, call, total);
}

Tensors tangents_by_transposing(Context& context, const FormulaCall& call,
                                const Tensors& tangents) {
  Tensors results;
  for (std::size_t n = 0; n < call.results.size(); ++n) {
    const bool counts =
        call.results[n].is_tensor() && has_derivative(*call.op, n, call.results[n].as_tensor());
    results.push_back(counts ? call.results[n].as_tensor() : Tensor());
  }
  const auto backward = [&](const Tensors& cotangents) {
    return pull_back(context, call, cotangents);
  };
  return transposed(context, backward, results, tangents, call.depth);
}

}  // namespace

bool has_formula(const Operator& called, Mode mode) {
  const Operator& op = declaring(underlying(called));
  if (op.has(OperatorPart::jvp) || is_linear(op)) return true;
  return op.has(OperatorPart::vjp) &&
         (mode == Mode::reverse || is_pointwise_vjp(op) || !op.has(OperatorPart::decomposition));
}

bool views_its_tangent(const Operator& op) { return !underlying(op).has(OperatorPart::jvp); }

Tensors push_forward(Context& context, const FormulaCall& call, const Tensors& tangents) {
  if (batched_operator(*call.op) != nullptr) {
    return derive_for_each_example(context, call, tangents, Mode::forward);
  }
  const Operator& op = declaring(*call.op);
  if (op.has(OperatorPart::jvp)) return tangents_by_jvp(context, op, call, tangents);
  // A tangent does not lie in its storage as its primal does, and is never written to.
  if (is_linear(op) && !op.traits().addresses_storage && !op.mutates()) {
    return tangents_of_linear_call(context, call, tangents);
  }
  if (is_pointwise_vjp(op) && !has_complex_operand(call)) {
    return tangents_by_pointwise_vjp(context, op, call, tangents);
  }
  if (op.has(OperatorPart::vjp) || op.has(OperatorPart::transpose)) {
    return tangents_by_transposing(context, call, tangents);
  }
  refuse_underived(op);
}

Tensors pull_back(Context& context, const FormulaCall& call, const Tensors& cotangents) {
  if (batched_operator(*call.op) != nullptr) {
    return derive_for_each_example(context, call, cotangents, Mode::reverse);
  }
  const Operator& op = declaring(*call.op);
  // Within a transposed formula, a call is linear in its active operands.
  if (is_linear(op) || (call.depth > 0 && op.has(OperatorPart::transpose))) {
    return gradients_by_part(context, op, call, cotangents, OperatorPart::transpose);
  }
  if (op.has(OperatorPart::vjp)) {
    return gradients_by_part(context, op, call, cotangents, OperatorPart::vjp);
  }
  if (!op.has(OperatorPart::jvp)) refuse_underived(op);
  const auto forward = [&](const Tensors& tangents) {
    return tangents_by_jvp(context, op, call, tangents);
  };
  if (call.depth > kMaxTransposedFormulas) {
    raise(ErrorKind::unsupported, "a formula calls {} on a derivative, and that has no transpose",
          {op.name()});
  }
  return transposed(context, forward, call.active, cotangents, call.depth);
}

}  // namespace symshape::transform

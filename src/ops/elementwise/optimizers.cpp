// The fused steps of optimizers, and the scaling of losses in mixed precision. Each has an overload
// that writes its lists, and one that returns their new contents.

#include "ops/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/term.hpp"

namespace symshape::ops {
namespace {

const Value& option_of(const OpContext& op, std::string_view name) {
  return op.arguments()[op.called().parameter_index(name).value_or(0)];
}

/// Requires a tensor of the sizes of each parameter, or no tensor at all if it is not `kept`.
void require_states(OpContext& op, const Tensors& parameters, const Tensors& states,
                    std::string_view name, bool kept = true) {
  const std::size_t count = kept ? parameters.size() : 0;
  op.require(states.size() == count, "{} must have {} items, not {}", name, count, states.size());
  for (std::size_t n = 0; n < count; ++n) {
    require_sizes(op, states[n], name, parameters[n].sizes());
    // Accelerators also take moments of less precision than their parameters.
    if (op.device().type == DeviceType::cpu)
      require_dtype(op, states[n], name, parameters[n].dtype());
  }
}

void require_step(OpContext& op, const Tensors& parameters, const Tensors& grads) {
  op.require(!parameters.empty(), "self must not be empty");
  for (const Tensor& parameter : parameters) require_floating(op, parameter, "each parameter");
  require_states(op, parameters, grads, "grads");
  for (const char* name : {"lr", "grad_scale", "found_inf"}) {
    if (option_of(op, name).is_tensor())
      require_numel(op, option_of(op, name).as_tensor(), name, 1);
  }
}

void require_counters(OpContext& op, const Tensors& parameters, const Tensors& steps) {
  op.require(steps.size() == parameters.size(), "state_steps must have {} items, not {}",
             parameters.size(), steps.size());
  for (const Tensor& step : steps) require_numel(op, step, "each of state_steps", 1);
}

/// Nothing for a call that writes, and else a copy of each argument that the other would write.
Value copies_of_written(OpContext& op) {
  if (op.called().mutates()) return {};
  Values copies;
  for (const Value& argument : op.arguments().first(op.called().results().size())) {
    copies.push_back(map_tensors(argument, [&](const Tensor& old) { return new_like(op, old); }));
  }
  return copies;
}

Value fused_adam(OpContext& op, const Tensors& self, const Tensors& grads, const Tensors& means,
                 const Tensors& squares, const Tensors& peaks, const Tensors& steps) {
  require_step(op, self, grads);
  require_states(op, self, means, "exp_avgs");
  require_states(op, self, squares, "exp_avg_sqs");
  require_states(op, self, peaks, "max_exp_avg_sqs", op.guard(option_of(op, "amsgrad").as_bool()));
  require_counters(op, self, steps);
  return copies_of_written(op);
}

Value fused_sgd(OpContext& op, const Tensors& self, const Tensors& grads, const Tensors& velocities,
                Unused, SymFloat momentum) {
  require_step(op, self, grads);
  require_states(op, self, velocities, "momentum_buffer_list", op.guard(momentum != 0.0));
  return copies_of_written(op);
}

Value fused_adagrad(OpContext& op, const Tensors& self, const Tensors& grads, const Tensors& sums,
                    const Tensors& steps) {
  require_step(op, self, grads);
  require_states(op, self, sums, "state_sums");
  require_counters(op, self, steps);
  return copies_of_written(op);
}

void require_one_float(OpContext& op, const Tensor& tensor, std::string_view name) {
  require_numel(op, tensor, name, 1);
  require_dtype(op, tensor, name, DType::float32);
}

Value check_and_unscale(OpContext& op, const Tensors& self, const Tensor& found_inf,
                        const Tensor& inv_scale) {
  for (const Tensor& gradient : self) require_floating(op, gradient, "each gradient");
  if (!self.empty()) {
    require_one_float(op, found_inf, "found_inf");
    require_one_float(op, inv_scale, "inv_scale");
  }
  return copies_of_written(op);
}

Value update_scale(OpContext& op, const Tensor& self, const Tensor& tracker,
                   const Tensor& found_inf) {
  require_one_float(op, self, "self");
  require_one_float(op, found_inf, "found_inf");
  require_numel(op, tracker, "growth_tracker", 1);
  require_dtype(op, tracker, "growth_tracker", DType::int32);
  return op.called().mutates() ? self : copies_of_written(op);
}

/// A number, or a tensor of one element without its dimensions.
Term as_single(const Value& value) { return value.is_tensor() ? fn::reshape(value, {}) : value; }

/// The step of one parameter. A `list` is one of the leading arguments, by its place.
class ParameterStep {
 public:
  ParameterStep(FormulaContext& c, std::size_t item) : c_(c), item_(item) {}

  Term option(std::string_view name) const { return as_single(option_of(c_, name)); }
  bool is_set(std::string_view name) const { return c_.guard(option_of(c_, name).as_bool()); }
  Term old(std::size_t list) const { return c_.arguments()[list].as_list()[item_]; }
  Term count(std::size_t list) const {
    return fn::cast(as_single(old(list).known()), DType::float64);
  }

  Term unscaled() const {
    return option("grad_scale").is_none() ? old(1) : old(1) / option("grad_scale");
  }
  Term descent() const { return is_set("maximize") ? -unscaled() : unscaled(); }
  Term decayed_descent() const { return descent() + old(0) * option("weight_decay"); }

 private:
  FormulaContext& c_;
  std::size_t item_;
};

/// The new item of each list that is not empty, in order.
using Update = std::vector<Term> (*)(const ParameterStep& step);

template <bool kDecoupled>
std::vector<Term> adam_update(const ParameterStep& step) {
  const Term g = kDecoupled ? step.descent() : step.decayed_descent();
  const Term first = step.option("beta1");
  const Term second = step.option("beta2");
  const Term mean = step.old(2) * first + g * (1 - first);
  const Term square = step.old(3) * second + g * g * (1 - second);
  const Term peak = step.is_set("amsgrad") ? Term("aten.maximum", {step.old(4), square}) : square;
  const Term spread = fn::sqrt(peak / (1 - fn::pow(second, step.count(5)))) + step.option("eps");
  const Term rate = step.option("lr") / (1 - fn::pow(first, step.count(5)));
  const Term kept = kDecoupled ? 1 - step.option("lr") * step.option("weight_decay") : 1;
  return {step.old(0) * kept - mean / spread * rate, step.unscaled(), mean, square, peak};
}

std::vector<Term> sgd_update(const ParameterStep& step) {
  const Term momentum = step.option("momentum");
  Term g = step.decayed_descent();
  Term velocity = g;
  if (may_be_set(momentum.known())) {
    if (!step.is_set("is_first_step"))
      velocity = step.old(2) * momentum + g * (1 - step.option("dampening"));
    g = step.is_set("nesterov") ? g + velocity * momentum : velocity;
  }
  return {step.old(0) - g * step.option("lr"), step.unscaled(), velocity};
}

std::vector<Term> adagrad_update(const ParameterStep& step) {
  const Term g = step.decayed_descent();
  const Term total = step.old(2) + g * g;
  const Term rate = step.option("lr") / (1 + (step.count(3) - 1) * step.option("lr_decay"));
  return {step.old(0) - g / (fn::sqrt(total) + step.option("eps")) * rate, step.unscaled(), total,
          step.old(3)};
}

Value step_each(FormulaContext& c, Update update) {
  std::vector<Values> lists(c.called().results().size());
  for (std::size_t item = 0; item < c.arguments()[0].as_list().size(); ++item) {
    const ParameterStep step(c, item);
    const std::vector<Term> updated = update(step);
    const Term overflow = step.option("found_inf");
    for (std::size_t n = 0; n < lists.size(); ++n) {
      if (c.arguments()[n].as_list().empty()) continue;
      const Term fresh = fn::cast(updated[n], step.old(n)->dtype());
      lists[n].push_back(
          (overflow.is_none() ? fn::clone(fresh) : fn::where(overflow == 1, step.old(n), fresh))
              .value(c));
    }
  }
  return Values(lists.begin(), lists.end());
}

template <Update kUpdate>
Value step_by(FormulaContext& c) {
  return step_each(c, kUpdate);
}

Value unscale_by_steps(FormulaContext& c, const Tensors& self, In found_inf, In inv_scale) {
  std::vector<Term> unscaled;
  Term found = fn::clone(found_inf);
  for (const Tensor& gradient : self) {
    unscaled.push_back(fn::cast(gradient * as_single(inv_scale.known()), gradient.dtype()));
    found = fn::where(fn::any(!Term("aten.isfinite", {gradient})), 1, found);
  }
  return fn::listed({fn::listed(std::move(unscaled)), found}).value(c);
}

Value update_scale_by_steps(FormulaContext& c, In scale, In tracker, In found_inf, In growth,
                            In backoff, In interval) {
  const Term overflow = as_single(found_inf.known()) != 0;
  const Term is_due = as_single(tracker.known()) + 1 == interval;
  const Term grown = scale * growth;
  const Term if_finite = fn::where(is_due && Term("aten.isfinite", {grown}), grown, scale);
  return fn::listed({fn::where(overflow, scale * backoff, if_finite),
                     fn::zeroed(tracker + 1, overflow || is_due)})
      .value(c);
}

}  // namespace

void register_optimizer_rules(Registry& registry) {
  Family family(registry, "aten");
  const auto define = [&](const std::string& name, const std::string& overload, auto rule,
                          auto steps) {
    family.def(name + overload, rule).decomposition(steps);
    family.def(name + "_" + overload, rule).twin("aten." + name + overload);
  };
  for (const char* overload : {"", ".tensor_lr"}) {
    define("_fused_adam", overload, fused_adam, step_by<adam_update<false>>);
    define("_fused_adamw", overload, fused_adam, step_by<adam_update<true>>);
    define("_fused_sgd", overload, fused_sgd, step_by<sgd_update>);
    define("_fused_adagrad", overload, fused_adagrad, step_by<adagrad_update>);
  }
  define("_amp_foreach_non_finite_check_and_unscale", "", check_and_unscale, unscale_by_steps);
  define("_amp_update_scale", "", update_scale, update_scale_by_steps);
}

}  // namespace symshape::ops

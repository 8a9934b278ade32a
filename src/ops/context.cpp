#include <algorithm>
#include <symshape/context.hpp>
#include <symshape/registry.hpp>
#include <utility>

#include "ops/autocast.hpp"
#include "ops/autograd_flags.hpp"
#include "ops/devices.hpp"
#include "ops/folding.hpp"
#include "ops/forms.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/operator_impl.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape {

namespace {

/// What the dispatcher must know of a call's arguments.
struct Survey {
  Device device;
  bool requires_grad = false;
  bool has_wrapper = false;
};

Survey survey_arguments(const Operator& op, Arguments arguments) {
  Survey survey;
  detail::DeviceSurvey devices;
  const auto look_at = [&](const Tensor& tensor) {
    const detail::TensorImpl& impl = detail::impl(tensor);
    devices.add_operand(impl.device);
    survey.requires_grad |= (impl.flags & impl.bit(TensorFlag::requires_grad)) != 0;
    survey.has_wrapper |= impl.extras && impl.extras->wrapper;
    if (impl.kind != TensorKind::strided) {
      throw Error(ErrorKind::unsupported,
                  op.name() + " has no rule for " + std::string(name(impl.kind)) + " tensors");
    }
    if (impl.extras && !impl.extras->inner_tensors.empty()) {
      throw Error(ErrorKind::unsupported, op.name() + " has no rule for wrapper subclasses");
    }
  };
  for (const Value& argument : arguments) {
    for_each_tensor(argument, look_at);
    if (argument.kind() == Value::Kind::device) devices.add_argument(argument.as_device());
  }
  devices.require_one_device(op, arguments);
  survey.device = devices.device_of(op, arguments);
  return survey;
}

/// A wrapper that reaches a rule has outlived its transform. Only a grad wrapper may do that.
Tensor unwrap_dead(const Operator& op, Tensor tensor) {
  while (const Wrapper* wrapper = tensor.wrapper()) {
    if (wrapper->kind != WrapperKind::grad_tracking) {
      const bool batched = wrapper->kind == WrapperKind::batched;
      throw Error(ErrorKind::misuse, op.name() + " got a tensor that escaped from the " +
                                         (batched ? "vmap" : "functionalize") + " of level " +
                                         std::to_string(wrapper->level));
    }
    tensor = Tensor(wrapper->inner);
  }
  return tensor;
}

}  // namespace

Context::Context(ShapeEnv& env)
    : env_(env), registry_(std::make_unique<Registry>(&Registry::aten())) {}

Context::~Context() = default;

Value Context::call(const Operator& op, Arguments arguments) {
  if (stack_.empty()) return call_rule(op, arguments);
  detail::require_bound(op, arguments);
  ShapeEnv::Transaction transaction(env_);
  const LowerScope lowered(*this);
  const detail::LayoutTracker tracker(env_);
  Value result = lowered.top_->call(*this, op, arguments);
  // An interpreter may depend on any layout that it sees.
  detail::rely_on_layouts(env_, arguments);
  transaction.commit();
  return result;
}

Value Context::call(std::string_view name, std::span<const Value> positional,
                    const std::vector<NamedValue>& named) {
  const Operator& op = registry_->at(name);
  return call(op, op.bind(positional, named));
}

Value Context::call(std::string_view name, std::initializer_list<Value> positional,
                    const std::vector<NamedValue>& named) {
  return call(name, std::span(positional.begin(), positional.size()), named);
}

Value Context::call_rule(const Operator& op, Arguments arguments) {
  detail::require_bound(op, arguments);
  const detail::OperatorImpl& impl = detail::OperatorImpl::of(op);
  const Traits& traits = *impl.definition().traits;
  const Survey survey = traits.sizes_only ? Survey() : survey_arguments(op, arguments);
  if (survey.has_wrapper) {
    Values plain;
    for (const Value& argument : arguments) {
      plain.push_back(map_tensors(argument, [&](const Tensor& t) { return unwrap_dead(op, t); }));
    }
    return call_rule(op, plain);
  }

  ShapeEnv::Transaction transaction(env_);
  const ShapeEnv::Origin origin(env_, op.name());
  const detail::LayoutTracker tracker(env_);
  const bool mutates = impl.signature().mutates;
  std::optional<Values> cast;
  if (modes_.autocast && !traits.sizes_only) {
    OpContext casting(env_, op, arguments, survey.device);
    cast = detail::autocast_arguments(casting, modes_, detail::cast_unseen);
    if (cast) arguments = *cast;
  }

  OpContext call(env_, op, arguments, survey.device, this);
  const bool tracked =
      survey.requires_grad && modes_.grad && !modes_.inference && traits.differentiable != 0;
  if (mutates) detail::check_writes(call, modes_, tracked);
  const auto overriding = std::find_if(overrides_.begin(), overrides_.end(),
                                       [&](const Override& entry) { return entry.op == &op; });
  const bool overridden = modes_.overrides && overriding != overrides_.end();
  Value result =
      overridden ? (*std::shared_ptr(overriding->rule))(call, arguments) : detail::run_rule(call);
  tracker.finish(call, result, overridden);
  if (mutates) detail::count_writes(call, tracked);
  if (!traits.sizes_only) {
    detail::mark_results(call, modes_, survey.requires_grad, result);
    if (detail::can_fold(impl) && !overridden) detail::fold_results(call, result);
  }
  transaction.commit();
  return result;
}

void Context::override_rule(const Operator& op, std::shared_ptr<const BoxedRule> rule) {
  std::erase_if(overrides_, [&](const Override& entry) { return entry.op == &op; });
  if (rule) overrides_.push_back({&op, std::move(rule)});
}

void Context::push(std::shared_ptr<Interpreter> interpreter) {
  if (!interpreter) throw Error(ErrorKind::misuse, "the interpreter is null");
  stack_.push_back(std::move(interpreter));
}

std::shared_ptr<Interpreter> Context::pop() {
  if (stack_.empty()) throw Error(ErrorKind::misuse, "the interpreter stack is empty");
  std::shared_ptr<Interpreter> top = std::move(stack_.back());
  stack_.pop_back();
  return top;
}

}  // namespace symshape

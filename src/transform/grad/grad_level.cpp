#include "transform/grad/grad_level.hpp"

#include <algorithm>

#include "tensor/possible_aliases.hpp"
#include "transform/calls.hpp"
#include "transform/grad/formulas.hpp"
#include "transform/grad/saved.hpp"
#include "transform/opaque.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

/// Each level can double the calls that the next one sees.
constexpr std::int64_t kMaxForwardLevels = 8;

std::shared_ptr<Tracked> shared_state(const Tensor& wrapper) {
  return std::static_pointer_cast<Tracked>(detail::impl(wrapper).extras->wrapper_state);
}

Tracked& base_of(Tracked& state) { return state.base ? *state.base : state; }

std::string_view describe(ViewCreation creation) {
  switch (creation) {
    case ViewCreation::multi_output:
      return "one of several views that one operator returned";
    case ViewCreation::in_custom_function:
      return "a view that a custom function returned";
    default:
      return "a view that was made without grad";
  }
}

}  // namespace

History history_of(const Tensor& wrapper) { return base_of(tracked(wrapper)).history; }

VersionCounter counter_of(const Tensor& wrapper) {
  const Tracked& state = tracked(wrapper);
  if (state.counter) return {state.counter, &state.counter->version};
  return {detail::impl(wrapper).extras->wrapper_state, &state.version};
}

void count_write(const Tensor& wrapper) {
  Tracked& state = tracked(wrapper);
  ++(state.counter ? *state.counter : state).version;
}

GradLevel::GradLevel(const Context& context, Mode mode)
    : Level(context, WrapperKind::grad_tracking),
      mode_(mode),
      grad_below_(mode == Mode::forward || context.modes().grad) {
  const auto is_forward = [](const auto& below) { return below->kind() == "jvp"; };
  if (mode == Mode::forward && std::count_if(context.stack().begin(), context.stack().end(),
                                             is_forward) >= kMaxForwardLevels) {
    raise(ErrorKind::limit, "forward-mode derivatives nest at most {} deep", {kMaxForwardLevels});
  }
}

Modes GradLevel::lowered(Modes modes) const { return with_grad(modes, modes.grad && grad_below_); }

std::shared_ptr<Membership> GradLevel::adopt(Context&, const Tensor&) {
  return new_member<Tracked>();
}

Tensor GradLevel::wrap(const Tensor& inner, bool is_input) const {
  Tensor wrapper = wrap_with(new_member<Tracked>(), inner, inner.layout());
  if (is_input) wrapper.set(TensorFlag::requires_grad);
  return wrapper;
}

Tensor GradLevel::wrap_dual(const Tensor& primal, const Tensor& tangent) {
  Tensor wrapper = wrap(primal, false);
  if (!tangent.defined()) return wrapper;
  mark_tracked(wrapper);
  primals_.push_back(primal);
  tangents_.push_back(tangent);
  return wrapper;
}

bool GradLevel::is_tracked(const Tensor& tensor) const {
  if (!owns(tensor)) return false;
  return mode_ == Mode::forward ? tracked(tensor).dual : tensor.requires_grad();
}

void GradLevel::mark_tracked(const Tensor& tensor) const {
  if (mode_ == Mode::forward) {
    tracked(tensor).dual = true;
  } else {
    tensor.set(TensorFlag::requires_grad);
    tensor.set(TensorFlag::leaf, detail::impl(tensor).view_creation == ViewCreation::no_grad_mode);
  }
}

void GradLevel::check_use(std::string_view user, const Tensor& tensor) const {
  const ViewCreation creation = detail::impl(tensor).view_creation;
  const Tracked& state = tracked(tensor);
  if (creation != ViewCreation::normal && state.base && state.counter->version != state.version) {
    refuse("{}: {} is {}, and its base has since been modified in place",
           {user, tensor, describe(creation)});
  }
}

void GradLevel::check_write(std::string_view writer, const Tensor& tensor,
                            bool differentiated) const {
  if (!owns(tensor)) {
    refuse("{} would write to {}, which the function under {} captured; make it an input",
           {writer, tensor, kind()});
  }
  detail::require_known_aliases(innermost(tensor).storage(), "a write under a derivative");
  if (!differentiated || mode_ == Mode::forward) return;
  const Tracked& state = tracked(tensor);
  if (const ViewCreation creation = tensor.view_creation(); creation != ViewCreation::normal) {
    refuse("{} would write to {}, which is {}", {writer, tensor, describe(creation)});
  }
  if (state.base && state.base->protected_leaf) {
    refuse("{} would write to a view of a leaf that requires grad", {writer});
  }
  if (tensor.requires_grad() && tensor.has(TensorFlag::leaf)) {
    refuse("{} would write to a leaf that requires grad", {writer});
  }
}

Tensor GradLevel::wrap_alias(const Tensor& result, const Tensor& source, bool differentiable,
                             ViewCreation creation) const {
  Tensor alias = wrap(result, false);
  Tracked& state = tracked(alias);
  Tracked& parent = tracked(source);
  state.counter = parent.counter ? parent.counter : shared_state(source);
  state.version = state.counter->version;
  if (!differentiable) return alias;

  state.base = parent.base ? parent.base : shared_state(source);
  if (mode_ == Mode::reverse) {
    if (!parent.base) parent.protected_leaf = is_tracked(source) && source.has(TensorFlag::leaf);
    detail::impl(alias).view_creation =
        creation == ViewCreation::normal ? source.view_creation() : creation;
  }
  if (is_tracked(source)) {
    mark_tracked(alias);
  } else {
    if (state.base->aliases.empty()) state.base->aliases.emplace_back(source);
    state.base->aliases.emplace_back(alias);
  }
  return alias;
}

Tensor GradLevel::wrap_result(const Context& context, const Operator& op, Arguments arguments,
                              const Tensor& result, bool differentiable, Tensors& made) const {
  const void* memory = memory_of(result);
  const Tensor* source = nullptr;
  visit_all(arguments, [&](const Tensor& argument) {
    const bool same = unwrap(argument) == result;
    const bool shares = source == nullptr && memory != nullptr && memory_of(argument) == memory;
    if ((same && (source == nullptr || unwrap(*source) != result)) || shares) source = &argument;
  });
  if (source == nullptr) {
    Tensor wrapper = wrap(result, false);
    made.push_back(differentiable ? wrapper : Tensor());
    return wrapper;
  }
  if (unwrap(*source) == result) return *source;
  // A view of a captured tensor stays captured, so that it cannot be written to either.
  if (!owns(*source)) return result;
  const ViewCreation creation = !context.modes().grad    ? ViewCreation::no_grad_mode
                                : returns_many_views(op) ? ViewCreation::multi_output
                                                         : ViewCreation::normal;
  return wrap_alias(result, *source, differentiable, creation);
}

void GradLevel::note_inputs(const Operator& op, Arguments arguments) {
  Ints tracked_parameters;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    for_each_tensor(arguments[n], [&](const Tensor& tensor) {
      if (is_tracked(tensor)) tracked_parameters.push_back(static_cast<std::int64_t>(n));
    });
  }
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    for_each_tensor(arguments[n], [&](const Tensor& tensor) {
      if (!owns(tensor)) return;
      const bool flows = is_tracked(tensor);
      if (flows && tensor.view_creation() != ViewCreation::no_grad_mode) {
        tape_.depend_on(history_of(tensor));
      }
      if (saves_argument(op, n, tensor, flows, tracked_parameters)) tape_.save(counter_of(tensor));
    });
  }
}

void GradLevel::rebase(const Tensor& tensor, History history) const {
  Tracked& base = base_of(tracked(tensor));
  base.history = history;
  mark_tracked(tensor);
  for (const WeakTensor& weak : base.aliases) {
    if (const Tensor alias = weak.lock(); alias.defined()) mark_tracked(alias);
  }
  base.aliases.clear();
}

Value GradLevel::detach_in_place(Context& context, const Operator& op, const Tensor& self) const {
  check_write(op.name(), self, false);
  Tracked& state = tracked(self);
  if (state.base) refuse("{}: a view cannot be detached in place", {op.name()});
  context.call(op, Values{unwrap(self)});
  state.dual = state.protected_leaf = false;
  self.set(TensorFlag::requires_grad, false);
  self.set(TensorFlag::leaf);
  return self;
}

bool GradLevel::can_keep_whole(const Operator& op) const {
  return has_formula(op) || op.traits().differentiable == 0;
}

Value GradLevel::process(Context& context, const Operator& op, Arguments arguments) {
  if (op.traits().detaches) return detach_in_place(context, op, arguments[0].as_tensor());
  const bool tracking = is_tracking(context);
  int tracked_count = 0;
  const Values inner = map_all(arguments, [&](const Tensor& tensor) -> const Tensor& {
    if (tracking && is_tracked(tensor)) {
      ++tracked_count;
      check_use(op.name(), tensor);
    }
    return unwrap(tensor);
  });
  const Tensors written = written_tensors(op, arguments);
  for (const Tensor& tensor : written) check_write(op.name(), tensor, tracked_count > 0);
  if (tracked_count > 0 && op.form() == Form::out && op.traits().differentiable != 0) {
    refuse("{}: an out= overload cannot be differentiated", {op.name()});
  }

  const Value result = [&] {
    const Context::ModeScope modes(context, lowered(context.modes()));
    return context.call(op, inner);
  }();

  // The new tensors, with an undefined one for each that has no derivative.
  Tensors made;
  Tensors outputs;
  const Value wrapped = map_results(op, result, [&](const Tensor& tensor, bool differentiable) {
    outputs.push_back(wrap_result(context, op, arguments, tensor, differentiable, made));
    return outputs.back();
  });
  if (tracked_count > 0 && has_formula(op) && written.empty() && made.size() == outputs.size()) {
    use_formula(context, op, arguments, result, outputs, made);
    return wrapped;
  }
  for (const Tensor& tensor : written) {
    detail::impl(tensor).replace_layout(unwrap(tensor).layout());
    if (is_inexact(tensor.dtype()) && op.traits().differentiable != 0) made.push_back(tensor);
  }
  std::erase(made, Tensor());

  const bool differentiated = tracked_count > 0 && !made.empty();
  const bool taped = differentiated && mode_ == Mode::reverse;
  if (taped) note_inputs(op, arguments);
  for (const Tensor& tensor : written) count_write(tensor);
  for (std::size_t n = 0; taped && n < outputs.size(); ++n) {
    if (owns(outputs[n]) && saves_result(op, n)) tape_.save(counter_of(outputs[n]));
  }
  if (differentiated) {
    const History history = taped ? tape_.finish(op.name()) : kNoHistory;
    for (const Tensor& tensor : made) rebase(tensor, history);
  }
  return wrapped;
}

Tensors GradLevel::gradients(Context& context, const Tensors& outputs, const Tensors& cotangents,
                             const Tensors& inputs) const {
  if (cotangents.size() != outputs.size()) {
    refuse("{} outputs need as many cotangents, not {}", {outputs.size(), cotangents.size()});
  }
  std::vector<Tape::Seed> seeds;
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    const Tensor& output = outputs[n];
    const Tensor& cotangent = cotangents[n];
    if (!cotangent.defined()) continue;
    if (!check_sizes(context, output.sizes(), cotangent.sizes()) ||
        is_complex(output.dtype()) != is_complex(cotangent.dtype())) {
      refuse("output {} is {}, so its cotangent cannot be {}", {n, output, cotangent});
    }
    if (!is_tracked(output)) continue;
    check_use("the backward pass", output);
    seeds.push_back({unwrap(output), cotangent, history_of(output)});
  }

  Tensors primals;
  for (const Tensor& input : inputs) {
    if (!is_tracked(input)) refuse("{} does not require grad at level {}", {input, number()});
    primals.push_back(unwrap(input));
  }
  if (!seeds.empty()) return tape_.backward(context, seeds, primals);
  for (Tensor& primal : primals) primal = zeros_like(context, primal);
  return primals;
}

Tensors GradLevel::tangents(Context& context, const Tensors& outputs) const {
  Tensors duals;
  for (const Tensor& output : outputs) {
    if (is_tracked(output)) duals.push_back(unwrap(output));
  }
  if (!duals.empty()) duals = call_pushforward(context, primals_, tangents_, duals);
  Tensors found;
  auto next = duals.begin();
  for (const Tensor& output : outputs) {
    found.push_back(is_tracked(output) ? *next++ : zeros_like(context, unwrap(output)));
  }
  return found;
}

}  // namespace symshape::transform

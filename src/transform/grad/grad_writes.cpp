// Writes in place at a level of grad or jvp.

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "tensor/possible_aliases.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/grad/grad_level.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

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

/// Gives `wrapper` a new state, and leaves the old one to the steps and views that know its layout.
Tracked& renew_state(const Tensor& wrapper) {
  const std::shared_ptr<Tracked> old = shared_state(wrapper);
  old->former = stand_in(wrapper, Storage(), wrapper.layout());
  auto state = std::make_shared<Tracked>();
  state->level = old->level;
  state->adopted = old->adopted;
  state->counter = old->counter ? old->counter : old;
  state->version = state->counter->version;
  state->dual = old->dual;
  detail::impl(wrapper).replace_layout(wrapper_of(wrapper)->inner.layout());
  detail::impl(wrapper).extras->wrapper_state = state;
  return *state;
}

}  // namespace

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

void GradLevel::overwrite(Context& context, const Tensor& tensor, Derivative derivative) {
  Tracked& state = tracked(tensor);
  Tracked& base = state.base ? *state.base : state;
  if (state.base) {
    base.derivative =
        differentiate(context, writing_step(state.link), {base.derivative, derivative}, 1)[0];
  }
  state.generation = ++base.generation;
  give(tensor, std::move(derivative));
  for (const WeakTensor& weak : base.aliases) {
    if (const Tensor alias = weak.lock(); alias.defined()) mark_tracked(alias);
  }
  base.aliases.clear();
}

/// The arguments as the formula of `op` is to see them. What the call overwrites is copied first if
/// the formula reads it. As in eager, a backward pass gets no copy of another operand that lies
/// there.
Values GradLevel::before_writing(Context& context, const Operator& op, Arguments arguments,
                                 const Tensors& written) {
  std::vector<bool> active;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    for_each_tensor(arguments[n], [&](const Tensor& tensor) {
      active.push_back(!is_shape_only(op, n) && !derivative_of(context, tensor).is_zero());
    });
  }
  const std::vector<bool> read = std::ranges::count(active, true) > 0
                                     ? operands_read(context, op, arguments, active, mode_)
                                     : active;
  Tensors targets = written;
  std::size_t place = 0;
  return map_all(arguments, [&](const Tensor& tensor) {
    const bool is_read = read[place++];
    const auto target = std::ranges::find(targets, tensor);
    if (target != targets.end()) {
      targets.erase(target);
      return is_read ? aten::clone(context, unwrap(tensor))
                     : stand_in(tensor, Storage(), tensor.layout());
    }
    const auto overlaps = [&](const Tensor& other) {
      return memory_of(other) == memory_of(tensor);
    };
    const bool is_lost =
        mode_ == Mode::forward && is_read && std::ranges::any_of(written, overlaps);
    if (is_lost) return aten::clone(context, unwrap(tensor));
    // It must not pass for the result.
    const bool is_written = std::ranges::count(written, tensor) > 0;
    return is_written ? stand_in(tensor, Storage(), tensor.layout()) : unwrap(tensor);
  });
}

Value GradLevel::mutate(Context& context, const Operator& op, Arguments arguments,
                        bool differentiated) {
  const Tensors written = written_tensors(op, arguments);
  for (const Tensor& tensor : written) check_write(op.name(), tensor, differentiated);
  const bool flows = differentiated && op.traits().differentiable != 0;
  if (flows && op.form() == Form::out) {
    refuse("{}: an out= overload cannot be differentiated", {op.name()});
  }
  // Unless it has formulas of its own, it has those of its twin.
  TwinCall formula{&op, {arguments.begin(), arguments.end()}};
  if (flows && !has_formula(op, mode_) && underlying(op).functional_twin() != nullptr) {
    formula = twin_call(context, op, arguments);
    if (!can_keep_whole(*formula.op) && formula.op->has(OperatorPart::decomposition)) {
      const InterpreterScope on_stack(context, borrowed(*this));
      return write_by_twin(context, op, arguments);
    }
  }

  const Context::ModeScope modes(context, without_autocast(lowered(context.modes())));
  Begun begun;
  if (flows) {
    begun = begin_step(context, *formula.op, formula.arguments,
                       before_writing(context, *formula.op, formula.arguments, written));
  }
  const Value result =
      context.call(op, map_all(arguments, [&](const Tensor& tensor) { return unwrap(tensor); }));
  for (const Tensor& tensor : written) {
    ++tracked(tensor).writes();
    if (op.form() == Form::out) follow_resize(tensor);
  }
  const Value wrapped = map_tensors(result, [&](const Tensor& tensor) {
    return wrap_result(context, op, source_of(tensor, arguments), tensor, false);
  });

  const auto is_written = [&](const Value& item) {
    return item.is_tensor() && std::ranges::count(written, item.as_tensor()) > 0;
  };
  Values outputs = op.results().empty() ? Values() : flatten(wrapped);
  if (formula.op != &op || outputs.empty()) {
    std::erase_if(outputs, is_written);
    outputs.insert(outputs.end(), written.begin(), written.end());
  }
  Derivatives found(outputs.size());
  if (flows) {
    begun.step->call.results = map_all(outputs, [&](const Tensor& output) {
      if (owns(output)) begun.step->saved.emplace_back(output, unwrap(output));
      return unwrap(output);
    });
    found = differentiate(context, std::move(begun.step), begun.inputs, outputs.size());
  }
  Tensors overwritten;
  for (std::size_t n = 0; flows && n < outputs.size(); ++n) {
    if (!outputs[n].is_tensor() || !has_derivative(*formula.op, n, outputs[n].as_tensor()))
      continue;
    overwrite(context, overwritten.emplace_back(outputs[n].as_tensor()), std::move(found[n]));
  }
  for (const Tensor& tensor : written) {
    if (differentiated && is_tracked(tensor) && std::ranges::count(overwritten, tensor) == 0) {
      overwrite(context, tensor, {});
    }
  }
  return wrapped;
}

void GradLevel::follow_resize(const Tensor& tensor) const {
  if (identical(tensor.sizes(), unwrap(tensor).sizes())) {
    detail::impl(tensor).replace_layout(unwrap(tensor).layout());
    return;
  }
  if (is_tracked(tensor)) refuse("{} has a derivative, and cannot be resized", {tensor});
  const Tracked& state = tracked(tensor);
  if (state.base || !state.aliases.empty()) {
    raise(ErrorKind::unsupported, "{} cannot resize {}, which has aliases", {kind(), tensor});
  }
  renew_state(tensor);
}

// The tensor becomes a view of what it was.
Value GradLevel::change_layout(Context& context, const Operator& op, Arguments arguments,
                               bool differentiated) {
  const Tensor& self = arguments[0].as_tensor();
  check_write(op.name(), self, differentiated);
  const Tensor former = stand_in(self, innermost(self).storage(), self.layout());
  const void* memory = memory_of(self);
  call_below(context, op, map_all(arguments, [&](const Tensor& tensor) { return unwrap(tensor); }));
  if (memory_of(self) != memory) {
    raise(ErrorKind::unsupported, "{} has no rule for {}, which gives a tensor another storage",
          {kind(), op.name()});
  }
  ++tracked(self).writes();
  Values before(arguments.begin(), arguments.end());
  before[0] = former;
  const TwinCall view = twin_call(context, op, before);
  if (view.op == nullptr || !view.op->returns_view()) {
    follow_resize(self);
    return self;
  }

  const std::shared_ptr<Tracked> old = shared_state(self);
  Tracked& state = renew_state(self);
  state.base = old->base ? old->base : old;
  state.link = std::make_shared<ViewLink>(
      old->link, std::make_shared<ViewMaker>(*view.op, view.arguments, former, unwrap(self)), 0);
  state.generation = state.base->generation - 1;
  if (!is_tracked(self) && state.base->aliases.empty()) state.base->aliases.emplace_back(self);
  return self;
}

Value GradLevel::detach_in_place(Context& context, const Operator& op, const Tensor& self) const {
  check_write(op.name(), self, false);
  Tracked& state = tracked(self);
  if (state.base) refuse("{}: a view cannot be detached in place", {op.name()});
  context.call(op, Values{unwrap(self)});
  state.dual = state.protected_leaf = false;
  state.derivative = {};
  self.set(TensorFlag::requires_grad, false);
  self.set(TensorFlag::leaf);
  return self;
}

}  // namespace symshape::transform

#include "transform/functional/functional_level.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "tensor/possible_aliases.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/control/control.hpp"
#include "transform/functional/cross_check.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"
#include "transform/transform_state.hpp"

namespace symshape::transform {

struct FunctionalLevel::State : Membership {
  std::shared_ptr<Memory> shared;
  SharedPath path;
  /// That of the memory when the contents were read from it.
  std::int64_t generation = 0;
};

/// A call as eager would run it, on plain stand-ins. It finds the errors, and what aliases what.
struct FunctionalLevel::Rehearsal {
  /// The tensors in the arguments, and their stand-ins.
  Tensors given;
  Tensors stand_ins;
  Values arguments;
  Value result;

  /// The argument that `tensor` stands in for, or null.
  const Tensor* original(const Tensor& tensor) const {
    const auto found = std::find(stand_ins.begin(), stand_ins.end(), tensor);
    return found == stand_ins.end() ? nullptr : &given[found - stand_ins.begin()];
  }
  /// The stand-in that `tensor` is a view of, or null.
  const Tensor* viewed_by(const Tensor& tensor) const {
    const auto found = std::find_if(stand_ins.begin(), stand_ins.end(), [&](const Tensor& t) {
      return t.storage() == tensor.storage();
    });
    return found == stand_ins.end() ? nullptr : &*found;
  }
};

namespace {

/// The result of an operator such as `reshape` or `to`, where eager copies. The contents may be
/// laid out so that it would not.
Tensor copy_for(Context& context, const Operator& op, Arguments arguments, const Tensor& result) {
  const Tensor& source = arguments[0].as_tensor();
  if (!identical(source.sizes(), result.sizes())) {
    return aten::_unsafe_view(context, contiguous_copy(context, source), result.sizes());
  }
  // The format of a `vmap_call` speaks of one example.
  Value format;
  for (const Value& argument : arguments) {
    if (argument.kind() == Value::Kind::memory_format && !batched_operator(op)) format = argument;
  }
  return aten::_to_copy(context, source, result.dtype(), {}, result.device(), {}, {}, format);
}

bool aliases_any(const Tensor& tensor, Arguments arguments) {
  bool aliases = false;
  visit_all(arguments,
            [&](const Tensor& other) { aliases |= memory_of(other) == memory_of(tensor); });
  return aliases;
}

/// A storage of the same size, so that a rehearsed write counts against no real one.
Storage private_copy(const Storage& storage) {
  Storage copy(0);
  detail::StorageImpl& made = detail::impl(copy);
  if (storage) made = detail::impl(storage);
  made.contents.reset();
  made.may_be.reset();
  made.possible_aliases.clear();
  return copy;
}

bool has_stretched_dim(const Tensor& tensor) {
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (is_stretched(tensor.layout(), dim)) return true;
  }
  return false;
}

}  // namespace

FunctionalLevel::State& FunctionalLevel::state_of(const Tensor& wrapper) {
  return static_cast<State&>(*detail::impl(wrapper).extras->wrapper_state);
}

std::shared_ptr<FunctionalLevel::State> FunctionalLevel::new_state(std::shared_ptr<Memory> memory,
                                                                   SharedPath path) const {
  auto state = new_member<State>();
  state->memory = memory.get();
  state->generation = memory->generation();
  state->shared = std::move(memory);
  state->path = std::move(path);
  return state;
}

std::shared_ptr<FunctionalLevel::State> FunctionalLevel::add_input(const Tensor& input) {
  if (!innermost(input).storage()) {
    raise(ErrorKind::unsupported, "functionalize has no rule for {}, which has no storage",
          {input});
  }
  auto memory =
      std::make_shared<Memory>(input, stand_in(input, innermost(input).storage(), input.layout()));
  for (const Input& other : inputs_) {
    if (memory_of(other.given) != memory_of(input)) continue;
    memory->shared_by_inputs = other.memory->shared_by_inputs = true;
  }
  inputs_.push_back({input, {}, memory});
  return new_state(std::move(memory), nullptr);
}

Tensor FunctionalLevel::wrap_input(const Tensor& input) {
  for (const Input& known : inputs_) {
    if (known.given == input) return known.wrapper;
  }
  Tensor wrapper = wrap_with(add_input(input), input, input.layout());
  inputs_.back().wrapper = wrapper;
  return wrapper;
}

std::shared_ptr<Membership> FunctionalLevel::adopt(Context&, const Tensor& wrapper) {
  auto state = add_input(wrapper_of(wrapper)->inner);
  inputs_.back().wrapper = wrapper;
  return state;
}

Tensor FunctionalLevel::wrap_new(const Tensor& contents, const Tensor& owner) const {
  Tensor wrapper = wrap_with(new_state(std::make_shared<Memory>(contents, owner), nullptr),
                             contents, owner.layout());
  detail::impl(wrapper).loose_when_empty = detail::impl(owner).loose_when_empty;
  return wrapper;
}

Tensor FunctionalLevel::contents(Context& context, const Tensor& tensor) const {
  if (!owns(tensor)) return tensor;
  State& state = state_of(tensor);
  if (state.generation != state.shared->generation()) {
    wrapper_of(tensor)->inner = state.shared->read(context, state.path, removal_);
    state.generation = state.shared->generation();
  }
  return wrapper_of(tensor)->inner;
}

Values FunctionalLevel::lower(Context& context, Arguments arguments) const {
  return map_all(arguments, [&](const Tensor& tensor) { return contents(context, tensor); });
}

std::vector<InputChange> FunctionalLevel::changes() const {
  std::vector<InputChange> found;
  for (const Input& input : inputs_) {
    InputChange change{input.given};
    if (input.memory->generation() > 0) change.contents = input.memory->contents();
    if (state_of(input.wrapper).path) change.layout = input.wrapper.layout();
    if (change.contents.defined() || change.layout) found.push_back(std::move(change));
  }
  return found;
}

const Tensor& FunctionalLevel::owner_of(const Tensor& tensor) const {
  return owns(tensor) ? state_of(tensor).shared->owner() : innermost(tensor);
}

Tensor FunctionalLevel::new_owner(const Rehearsal& rehearsal, const Tensor& result) const {
  for (std::size_t n = 0; n < rehearsal.given.size(); ++n) {
    const SymBool is_view = detail::may_be_same(result.storage(), rehearsal.stand_ins[n].storage());
    if (is_view.is(false)) continue;
    Tensor owner = stand_in(result, private_copy(result.storage()), result.layout());
    detail::note_possible_alias(owner.storage(), owner_of(rehearsal.given[n]), is_view);
    return owner;
  }
  return result;
}

FunctionalLevel::Rehearsal FunctionalLevel::rehearse(Context& context, const Operator& op,
                                                     Arguments arguments) const {
  Rehearsal rehearsal;
  rehearsal.arguments = map_all(arguments, [&](const Tensor& tensor) {
    rehearsal.given.push_back(tensor);
    return rehearsal.stand_ins.emplace_back(
        stand_in(tensor, private_copy(owner_of(tensor).storage()), tensor.layout()));
  });
  rehearsal.result = context.call_rule(op, rehearsal.arguments);
  return rehearsal;
}

Tensor FunctionalLevel::make_view(Context& context, const ViewCall& call, std::size_t index,
                                  const Tensor& source) const {
  const State& parent = state_of(source);
  const Tensor& result = call.results[index];
  SharedPath path = parent.path;
  Tensor inner;
  if (std::optional<ViewSteps> steps = restate_view(context, call, index)) {
    inner = contents(context, source);
    for (ViewStep& step : *steps) {
      inner = take_step(context, step, inner, removal_);
      path = std::make_shared<const ViewPath>(std::move(path), std::move(step));
    }
  } else {
    if (!reads_alike(result, parent.shared->owner())) {
      raise(ErrorKind::unsupported, "functionalize has no rule for {} on a view of {}",
            {call.op.name(), parent.shared->owner()});
    }
    const bool may_leave = call.op.traits().addresses_storage || (path && path->may_leave_owner);
    path = std::make_shared<const ViewPath>(nullptr, strided_step(context, result.layout()), true,
                                            may_leave);
    inner = parent.shared->read(context, path, removal_);
  }
  Tensor view = wrap_with(new_state(parent.shared, std::move(path)), inner, result.layout());
  detail::impl(view).loose_when_empty = detail::impl(result).loose_when_empty;
  for (const TensorFlag flag : {TensorFlag::conj, TensorFlag::neg})
    view.set(flag, result.has(flag));
  return view;
}

Value FunctionalLevel::compute(Context& context, const Operator& op, Arguments arguments,
                               const Rehearsal& rehearsal) const {
  const Tensors results = tensors_in({&rehearsal.result, 1});
  Values lowered;
  Tensors computed;
  const auto compute_result = [&](std::size_t index) {
    if (computed.empty()) {
      lowered = lower(context, arguments);
      const bool copies = op.returns_view() && op.traits().copies_if_no_view &&
                          results.size() == 1 && rehearsal.viewed_by(results[0]) == nullptr;
      const Value result =
          copies ? copy_for(context, op, lowered, results[0]) : context.call(op, lowered);
      computed = tensors_in({&result, 1});
    }
    return computed[index];
  };

  std::size_t next = 0;
  return map_tensors(rehearsal.result, [&](const Tensor& result) {
    const std::size_t index = next++;
    if (const Tensor* same = rehearsal.original(result)) return *same;
    if (const Tensor* viewed = rehearsal.viewed_by(result)) {
      const Tensor& source = *rehearsal.original(*viewed);
      if (!owns(source)) return compute_result(index);
      return make_view(context, {op, rehearsal.arguments, *viewed, results, rehearsal.result},
                       index, source);
    }
    Tensor inner = compute_result(index);
    // Contents that alias an input would change with the last `copy_` into it.
    if (aliases_any(inner, lowered)) inner = contiguous_copy(context, inner);
    return wrap_new(inner, new_owner(rehearsal, result));
  });
}

Value FunctionalLevel::change_layout(Context& context, const Operator& op,
                                     Arguments arguments) const {
  const Operator* view = op.functional_twin();
  if (view == nullptr)
    raise(ErrorKind::unsupported, "functionalize has no rule for {}", {op.name()});
  const Tensor& self = arguments[0].as_tensor();
  const Tensor changed =
      compute(context, *view, arguments, rehearse(context, *view, arguments)).as_tensor();
  wrapper_of(self)->inner = wrapper_of(changed)->inner;
  state_of(self).path = state_of(changed).path;
  state_of(self).generation = state_of(changed).generation;
  detail::impl(self).replace_layout(changed.layout());
  return self;
}

void FunctionalLevel::write(Context& context, const Tensor& wrapper, const Tensor& rehearsed,
                            const Tensor& contents) const {
  State& state = state_of(wrapper);
  const Tensor fitted = cast(context, contents, wrapper.dtype());
  if (identical(rehearsed.sizes(), wrapper.sizes())) {
    state.shared->write(context, state.path, wrapper, fitted, removal_);
    return;
  }
  // An `out` was resized. If nothing else sees its memory, that is as good as a new tensor.
  if (state.shared.use_count() > 1) {
    raise(ErrorKind::unsupported, "functionalize cannot resize {}, which has aliases", {wrapper});
  }
  detail::impl(wrapper).replace_layout(rehearsed.layout());
  detail::impl(wrapper).extras->wrapper_state =
      new_state(std::make_shared<Memory>(fitted, rehearsed), nullptr);
  wrapper_of(wrapper)->inner = fitted;
}

Value FunctionalLevel::mutate(Context& context, const Operator& op, Arguments arguments,
                              const Rehearsal& rehearsal) const {
  const Tensors written = updated_tensors(context.env(), op, rehearsal.arguments);
  if (!op.traits().fills && std::any_of(written.begin(), written.end(), has_stretched_dim)) {
    raise(ErrorKind::unsupported, "functionalize: {} would write several values to one place",
          {underlying(op).name()});
  }
  const TwinCall twin = twin_call(context, op, lower(context, arguments));
  if (twin.op == nullptr) {
    raise(ErrorKind::unsupported,
          "functionalize knows no form of {} that returns its result instead of writing it",
          {underlying(op).name()});
  }
  // A twin gives the results that are no arguments, and then the written arguments' new contents.
  const Value result = context.call(*twin.op, twin.arguments);
  const Tensors computed = tensors_in({&result, 1});
  if (computed.size() < written.size()) {
    raise(ErrorKind::mismatch, "{} has no result for each tensor that {} writes",
          {twin.op->name(), op.name()});
  }
  auto next = computed.end() - static_cast<std::ptrdiff_t>(written.size());
  for (const Tensor& target : written) write(context, *rehearsal.original(target), target, *next++);
  next = computed.begin();
  return map_tensors(rehearsal.result, [&](const Tensor& rehearsed) {
    const Tensor* same = rehearsal.original(rehearsed);
    return same != nullptr ? *same : wrap_new(*next++, rehearsed);
  });
}

bool FunctionalLevel::can_keep_whole(const Operator& op) const {
  if (op.mutates()) return op.functional_twin() != nullptr;
  return !op.returns_view() || op.has(OperatorPart::inverse);
}

Value FunctionalLevel::process(Context& context, const Operator& op, Arguments arguments) {
  const Tensors tensors = tensors_in(arguments);
  const bool any_functional =
      std::any_of(tensors.begin(), tensors.end(), [&](const Tensor& t) { return owns(t); });
  if (!any_functional && (suspended || !tensors.empty())) return context.call(op, arguments);
  const Tensors updated = updated_tensors(context.env(), op, arguments);
  const bool writes = op.mutates() || !updated.empty();
  if (writes && op.functional_twin() == nullptr && op.has(OperatorPart::decomposition)) {
    const InterpreterScope on_stack(context, borrowed(*this));
    return decompose_checked(context, op, arguments);
  }
  for (const Tensor& target : updated) {
    if (!owns(target)) {
      refuse(
          "{} would write to {}, which the function under functionalize captured; make it an "
          "input",
          {op.name(), target});
    }
    detail::require_known_aliases(owner_of(target).storage(), "a write under functionalize");
    if (state_of(target).shared->shared_by_inputs && !op.mutates_layout()) {
      raise(ErrorKind::unsupported,
            "functionalize: {} would write to an input that shares its storage with another",
            {op.name()});
    }
  }

  const bool checked =
      detail::TransformState::of(context).functional_checks > 0 && !op.traits().lifts;
  if (checked) check_contents(context, op, arguments, lower(context, arguments));
  if (op.mutates_layout()) return change_layout(context, op, arguments);
  // A rehearsal would make unbacked symbols of its own.
  if (!writes && !deciding_tensors(context.env(), op, arguments).empty()) {
    return map_tensors(context.call(op, lower(context, arguments)), [&](const Tensor& result) {
      return wrap_new(result, stand_in(result, innermost(result).storage(), result.layout()));
    });
  }

  const Rehearsal rehearsal = rehearse(context, op, arguments);
  Value result = writes ? mutate(context, op, arguments, rehearsal)
                        : compute(context, op, arguments, rehearsal);
  if (checked) {
    // The copy that replaces a view is not meant to have its strides.
    const bool copies = removal_ == Removal::mutations_and_views && op.returns_view();
    check_results(context, op, rehearsal.arguments, rehearsal.result,
                  copies ? result : lower(context, {&result, 1})[0]);
  }
  return result;
}

Values FunctionalLevel::control(Context& context, const Control& given) {
  Control call = given;
  call.inputs = lower(context, admit(context, given.inputs));
  call.predicate = lower(context, admit(context, {&given.predicate, 1}))[0];
  for (Function& region : call.regions) region = functionalize(std::move(region), removal_);
  return map_all(dispatch(context, call), [&](const Tensor& result) {
    return wrap_new(result, stand_in(result, innermost(result).storage(), result.layout()));
  });
}

Values FunctionalLevel::apply(Context&, const SharedFunction& function, const Values&) {
  raise(ErrorKind::unsupported, "functionalize has no rule for the custom function {}",
        {function->name});
}

}  // namespace symshape::transform

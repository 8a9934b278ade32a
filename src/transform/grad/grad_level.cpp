#include "transform/grad/grad_level.hpp"

#include <algorithm>
#include <symshape/aten.hpp>

#include "transform/calls.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

/// Each level can triple the calls that the next one sees.
constexpr std::int64_t kMaxForwardLevels = 8;

}  // namespace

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

std::shared_ptr<Membership> GradLevel::adopt(Context&, const Tensor& wrapper) {
  auto state = new_member<Tracked>();
  if (mode_ == Mode::reverse && wrapper.requires_grad())
    state->derivative.slot = tape_.add_slots(1);
  return state;
}

Tensor GradLevel::wrap(const Tensor& inner) const {
  return wrap_with(new_member<Tracked>(), inner, inner.layout());
}

Tensor GradLevel::wrap_leaf(const Tensor& inner) {
  Tensor leaf = wrap(inner);
  leaf.set(TensorFlag::requires_grad);
  tracked(leaf).derivative.slot = tape_.add_slots(1);
  return leaf;
}

Tensor GradLevel::wrap_dual(const Tensor& primal, const Tensor& tangent) const {
  Tensor dual = wrap(primal);
  if (tangent.defined()) give(dual, {.tangent = tangent});
  return dual;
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

void GradLevel::give(const Tensor& tensor, Derivative derivative) const {
  tracked(tensor).derivative = std::move(derivative);
  mark_tracked(tensor);
}

Value GradLevel::call_below(Context& context, const Operator& op, Arguments arguments) const {
  const Context::ModeScope modes(context, lowered(context.modes()));
  return context.call(op, arguments);
}

Tensor GradLevel::wrap_alias(const Tensor& result, const Tensor& source, bool differentiable,
                             ViewCreation creation) const {
  Tensor alias = wrap(result);
  Tracked& state = tracked(alias);
  Tracked& parent = tracked(source);
  state.counter = parent.counter ? parent.counter : shared_state(source);
  state.version = state.counter->version;
  if (!differentiable) return alias;

  state.base = parent.base ? parent.base : shared_state(source);
  state.generation = state.base->generation;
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

const Tensor* GradLevel::source_of(const Tensor& result, Arguments arguments) const {
  const void* memory = memory_of(result);
  const Tensor* source = nullptr;
  visit_all(arguments, [&](const Tensor& argument) {
    const bool same = unwrap(argument) == result;
    const bool shares = source == nullptr && memory != nullptr && memory_of(argument) == memory;
    if ((same && (source == nullptr || unwrap(*source) != result)) || shares) source = &argument;
  });
  return source;
}

Tensor GradLevel::wrap_result(const Context& context, const Operator& op, const Tensor* source,
                              const Tensor& result, bool differentiable) const {
  if (source == nullptr) return wrap(result);
  if (unwrap(*source) == result) return *source;
  // A view of a captured tensor stays captured, so that it cannot be written to either.
  if (!owns(*source)) return result;
  const ViewCreation creation = !context.modes().grad    ? ViewCreation::no_grad_mode
                                : returns_many_views(op) ? ViewCreation::multi_output
                                                         : ViewCreation::normal;
  return wrap_alias(result, *source, differentiable, creation);
}

Derivative GradLevel::derivative_of(Context& context, const Tensor& tensor) {
  if (!is_tracked(tensor)) return {};
  Tracked& state = tracked(tensor);
  if (state.base && state.generation != state.base->generation) {
    state.derivative =
        differentiate(context, reading_step(state.link), {state.base->derivative}, 1)[0];
    state.generation = state.base->generation;
  }
  return state.derivative;
}

GradLevel::Derivatives GradLevel::differentiate(Context& context, std::unique_ptr<const Step> step,
                                                const Derivatives& inputs, std::size_t outputs) {
  Derivatives found(outputs);
  if (std::ranges::all_of(inputs, &Derivative::is_zero)) return found;
  if (mode_ == Mode::reverse) {
    Slots slots;
    for (const Derivative& input : inputs) slots.push_back(input.slot);
    Slot next = tape_.add(std::move(step), std::move(slots), outputs);
    for (Derivative& output : found) output.slot = next++;
    return found;
  }
  Tensors tangents;
  for (const Derivative& input : inputs) tangents.push_back(input.tangent);
  tangents = step->push(context, tangents);
  for (std::size_t n = 0; n < outputs; ++n) found[n].tangent = std::move(tangents[n]);
  return found;
}

GradLevel::Begun GradLevel::begin_step(Context& context, const Operator& op, Arguments arguments,
                                       Values seen) {
  Begun begun{std::make_unique<FormulaStep>(), {}};
  FormulaCall& call = begun.step->call;
  call.op = &op;
  // A formula tells its operands apart by identity, which two wrappers of one tensor would lose.
  const Tensors wrappers = tensors_in(arguments);
  const Tensors inners = tensors_in(seen);
  Tensors distinct;
  for (std::size_t n = 0; n < seen.size(); ++n) {
    if (!seen[n].is_tensor() && !seen[n].is_list()) continue;
    seen[n] = map_tensors(seen[n], [&](Tensor inner) {
      const std::size_t place = distinct.size();
      const Tensor& wrapper = wrappers[place];
      bool is_shared = false;
      for (std::size_t earlier = 0; earlier < place; ++earlier) {
        if (inners[earlier] != inners[place]) continue;
        is_shared = wrappers[earlier] != wrapper;
        if (is_shared) continue;
        inner = distinct[earlier];
        break;
      }
      if (is_shared) inner = aten::alias(context, inner);
      distinct.push_back(inner);
      if (!owns(wrapper)) return inner;
      if (inners[place] == unwrap(wrapper) || !innermost(inner).storage()) {
        begun.step->saved.emplace_back(wrapper, inner);
      }
      if (is_shape_only(op, n) || std::ranges::count(call.active, inner) > 0) return inner;
      Derivative derivative = derivative_of(context, wrapper);
      if (derivative.is_zero()) return inner;
      call.active.push_back(inner);
      begun.inputs.push_back(std::move(derivative));
      return inner;
    });
  }
  call.arguments = std::move(seen);
  return begun;
}

void GradLevel::end_step(Context& context, Begun begun, Values results, const Tensors& outputs) {
  for (const Tensor& output : outputs) {
    if (output.defined()) begun.step->saved.emplace_back(output, unwrap(output));
  }
  const Operator& op = *begun.step->call.op;
  begun.step->call.results = std::move(results);
  Derivatives found = differentiate(context, std::move(begun.step), begun.inputs, outputs.size());
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (outputs[n].defined() && has_derivative(op, n, outputs[n])) {
      give(outputs[n], std::move(found[n]));
    }
  }
}

void GradLevel::take_views_of_tangent(Context& context, const Tensor& source,
                                      const Tensors& outputs) {
  const Tensor tangent = derivative_of(context, source).tangent;
  for (const Tensor& output : outputs) {
    if (!output.defined() || !tracked(output).base) continue;
    const Tracked& state = tracked(output);
    give(output, {.tangent = tangent_of_view(context, state.link, tangent,
                                             state.base->derivative.tangent)});
  }
}

bool GradLevel::can_keep_whole(const Operator& op) const {
  return has_formula(op, mode_) || op.traits().differentiable == 0;
}

Value GradLevel::process(Context& context, const Operator& op, Arguments arguments) {
  if (op.traits().detaches) return detach_in_place(context, op, arguments[0].as_tensor());
  bool differentiated = false;
  const auto look_at = [&](const Tensor& tensor) {
    if (!is_tracked(tensor)) return;
    differentiated = true;
    check_use(op.name(), tensor);
  };
  if (is_tracking(context)) for_each_read_tensor(op, arguments, look_at);
  if (op.mutates()) {
    if (is_tracking(context)) std::ranges::for_each(written_tensors(op, arguments), look_at);
    return op.mutates_layout() ? change_layout(context, op, arguments, differentiated)
                               : mutate(context, op, arguments, differentiated);
  }

  Values inner = map_all(arguments, [&](const Tensor& tensor) { return unwrap(tensor); });
  const Value result = call_below(context, op, inner);
  // For each result that is new at this level, its wrapper.
  Tensors outputs;
  const Tensor* viewed = nullptr;
  std::shared_ptr<const ViewMaker> maker;
  std::size_t tensor_count = 0;
  const Value wrapped = map_results(result, [&](const Tensor& tensor, std::size_t index) {
    const Tensor* source = source_of(tensor, arguments);
    Tensor wrapper = wrap_result(context, op, source, tensor, has_derivative(op, index, tensor));
    const std::size_t place = tensor_count++;
    if (source != nullptr && (wrapper == *source || !owns(wrapper))) return wrapper;
    outputs.resize(index);
    outputs.push_back(wrapper);
    if (!tracked(wrapper).base) return wrapper;
    if (!maker) maker = std::make_shared<ViewMaker>(op, arguments, *(viewed = source), result);
    tracked(wrapper).link = std::make_shared<ViewLink>(tracked(*source).link, maker, place);
    return wrapper;
  });
  if (!differentiated || outputs.empty() || op.traits().differentiable == 0) return wrapped;

  const Context::ModeScope modes(context, without_autocast(lowered(context.modes())));
  if (mode_ == Mode::forward && viewed != nullptr && views_its_tangent(op)) {
    if (is_tracked(*viewed)) take_views_of_tangent(context, *viewed, outputs);
    return wrapped;
  }
  Values results = flatten(result);
  outputs.resize(results.size());
  bool any_derivative = false;
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    any_derivative |= outputs[n].defined() && has_derivative(op, n, outputs[n]);
  }
  if (!any_derivative) return wrapped;
  end_step(context, begin_step(context, op, arguments, std::move(inner)), std::move(results),
           outputs);
  return wrapped;
}

Tensors GradLevel::gradients(Context& context, const Tensors& outputs, const Tensors& cotangents,
                             const Tensors& inputs) {
  if (cotangents.size() != outputs.size()) {
    refuse("{} outputs need as many cotangents, not {}", {outputs.size(), cotangents.size()});
  }
  const Context::ModeScope modes(context, without_autocast(context.modes()));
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
    seeds.push_back(
        {derivative_of(context, output).slot, cast(context, cotangent, output.dtype())});
  }

  std::vector<Slot> wanted;
  for (const Tensor& input : inputs) {
    if (!is_tracked(input)) refuse("{} does not require grad at level {}", {input, number()});
    wanted.push_back(derivative_of(context, input).slot);
  }
  Tensors found = tape_.backward(context, seeds, wanted);
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (!found[n].defined()) found[n] = zeros_like(context, unwrap(inputs[n]));
  }
  return found;
}

Tensors GradLevel::tangents(Context& context, const Tensors& outputs) {
  Tensors found;
  for (const Tensor& output : outputs) {
    const Tensor tangent = derivative_of(context, output).tangent;
    found.push_back(tangent.defined() ? tangent : zeros_like(context, unwrap(output)));
  }
  return found;
}

}  // namespace symshape::transform

#include "ops/forms.hpp"

#include <symshape/contents.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/decomposition.hpp"
#include "ops/operator_impl.hpp"
#include "ops/overlap_checks.hpp"
#include "ops/parts/empty_layouts.hpp"
#include "ops/target/target.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape {
namespace {

Value run_own_rule(const detail::OperatorImpl& impl, OpContext& op) {
  if (impl.typed.call != nullptr) {
    Value result = impl.typed.call(impl.typed.rule, op, op.arguments().data());
    if (op.device().type != DeviceType::cpu) ops::target_of(op).revise(op, impl.name, result);
    return result;
  }
  const Arguments own = op.arguments().first(impl.signature().parameters.size());
  if (impl.boxed) return (*impl.boxed)(op, own);
  return detail::decompose_as_rule(op, impl.registry->at(impl.name), own);
}

Tensor contiguous_copy_of(OpContext& op, const Tensor& view) {
  Tensor copy = op.empty(view.sizes(), view.dtype());
  if (std::optional<Values> elements = contents(view)) set_contents(copy, *std::move(elements));
  return copy;
}

void require_castable(OpContext& op, const Tensor& result, const Tensor& target) {
  op.require(can_cast(result.dtype(), target.dtype()), "a result of dtype {} cannot be cast to {}",
             result.dtype(), target.dtype());
}

/// Kernels differ in whether they cast, refuse, or compute in the dtype that they write.
void require_known_casting(OpContext& op, detail::Casting casting, const Tensor& result,
                           const Tensor& target) {
  if (casting != detail::Casting::undeclared || result.dtype() == target.dtype()) return;
  op.unsupported("writing a result of dtype {} to a tensor of {} is not modelled", result.dtype(),
                 target.dtype());
}

void write_in_place(OpContext& op, const Tensor& result, const Tensor& self) {
  require_known_casting(op, detail::OperatorImpl::of(op.called()).definition().in_place_casting,
                        result, self);
  op.require(equal(result.sizes(), self.sizes()), "a result of sizes {} does not fit in sizes {}",
             result.sizes(), self.sizes());
  require_castable(op, result, self);
  require_writable(op, self);
}

Value run_in_place(const detail::OperatorImpl& origin, OpContext& op) {
  const Value& self = op.arguments()[0];
  const bool is_view = origin.signature().returns_view;
  op.set_layout_matters(is_view);
  const Value result = run_own_rule(origin, op);
  if (self.is_list()) {
    for (std::size_t i = 0; i < self.as_list().size(); ++i) {
      detail::require_apart(op, self.as_list()[i].as_tensor());
      write_in_place(op, result.as_list()[i].as_tensor(), self.as_list()[i].as_tensor());
    }
    return {};
  }
  if (is_view) {
    self.as_tensor().set_layout(result.as_tensor().layout());
  } else {
    write_in_place(op, result.as_tensor(), self.as_tensor());
  }
  return self;
}

Layout resized_for(const Tensor& result, const Tensor& out) {
  Layout layout = result.layout();
  layout.offset = out.storage_offset();
  return layout;
}

/// False also where that is open, but resizing `out` to its own sizes would change nothing.
bool has_sizes_of(OpContext& op, const Tensor& result, const Tensor& out) {
  const SymBool same = equal(result.sizes(), out.sizes());
  if (same.is_concrete() || is_empty(out.sizes()).is(true)) return op.proves(same);
  if (op.env().guard_or(same, false)) return true;
  if (op.env().guard_or(same, true) &&
      !op.proves(is_contiguous(out.layout()) && is_contiguous(result.layout()))) {
    op.unsupported("the strides of `out` depend on whether it has the sizes of {}", result);
  }
  return false;
}

/// Whether `out` must be resized to hold `result`, which it is checked to be able to.
bool needs_resizing(OpContext& op, const Tensor& result, const Tensor& out) {
  require_castable(op, result, out);
  const bool fits = has_sizes_of(op, result, out);
  if (fits || op.called().traits().overlap.before_resizing) {
    require_writable(op, out);
    detail::require_apart(op, out);
  } else {
    detail::require_apart(op, out.view(resized_for(result, out)));
  }
  if (!fits) detail::require_offset_if_empty(op, out, result.sizes());
  return !fits;
}

/// Checks a call that writes to its first argument. A list is checked as its items are run.
void require_target_apart(OpContext& op) {
  if (!op.called().mutates() || !op.called().parameters()[0].written) return;
  const Value& target = op.arguments()[0];
  if (target.is_tensor()) detail::require_apart(op, target.as_tensor());
}

/// Kernels differ in how they lay out an `out` that they resize, and in the strides they refuse.
/// Some give a channels-last result's strides even to an `out` that fits.
void require_plain_out(OpContext& op, const Tensor& result, const Tensor& out) {
  for (const Tensor& laid_out : {result, out}) {
    if (op.guard(is_contiguous(laid_out.layout()))) continue;
    op.unsupported("an `out` that is or becomes {} is not modelled, as it is not contiguous",
                   laid_out);
  }
}

Value run_copy(const detail::OperatorImpl& view, OpContext& op) {
  op.set_layout_matters(false);
  return map_tensors(run_own_rule(view, op),
                     [&](const Tensor& result) { return contiguous_copy_of(op, result); });
}

Value run_out(const detail::OperatorImpl& impl, OpContext& op) {
  const Arguments outs = op.arguments().subspan(impl.origin->signature().parameters.size());
  const detail::Casting casting = impl.definition().out_casting;
  const Value result = impl.origin->form == Form::copy ? run_copy(impl.definition(), op)
                                                       : run_own_rule(*impl.origin, op);
  const Values results = flatten(result);
  if (results.size() != outs.size()) {
    throw Error(ErrorKind::misuse, impl.name + " has not one `out` for each result");
  }
  // All are checked before any is resized, so that a refusal changes nothing.
  Ints resized;
  for (std::size_t i = 0; i < outs.size(); ++i) {
    const Tensor& made = results[i].as_tensor();
    const Tensor& out = outs[i].as_tensor();
    if (!made.defined()) continue;
    require_known_casting(op, casting, made, out);
    if (casting == detail::Casting::undeclared) require_plain_out(op, made, out);
    op.require(casting != detail::Casting::same_dtype || made.dtype() == out.dtype(),
               "`out` must have dtype {}, not {}", made.dtype(), out.dtype());
    if (needs_resizing(op, made, out)) resized.push_back(static_cast<std::int64_t>(i));
  }
  for (const std::int64_t i : resized) {
    const Tensor& out = outs[i].as_tensor();
    out.set_layout(resized_for(results[i].as_tensor(), out), true);
    detail::impl(out).loose_when_empty = true;
  }
  return result.is_list() ? Value(Values(outs.begin(), outs.end())) : outs[0];
}

}  // namespace

Value detail::run_rule(OpContext& op) {
  const OperatorImpl& impl = OperatorImpl::of(op.called());
  require_target_apart(op);
  switch (impl.form) {
    case Form::plain:
      break;
    case Form::in_place:
      return run_in_place(*impl.origin, op);
    case Form::out:
      return run_out(impl, op);
    case Form::copy:
      return run_copy(*impl.origin, op);
  }
  return run_own_rule(impl, op);
}

}  // namespace symshape

#include "transform/calls.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "ops/made_up_layouts.hpp"
#include "ops/operator_impl.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/signature.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

/// A derivative in the dtype of its primal, and on its device.
Tensor converted_for(Context& context, Tensor derivative, const Tensor& primal) {
  if (is_complex(derivative.dtype()) && !is_complex(primal.dtype())) {
    derivative = aten::real(context, derivative);
  }
  if (derivative.device() == primal.device()) return cast(context, derivative, primal.dtype());
  return aten::_to_copy(context, derivative, primal.dtype(), {}, primal.device());
}

}  // namespace

Tensor cast(Context& context, const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  return aten::_to_copy(context, tensor, dtype);
}

Tensor contiguous_copy(Context& context, const Tensor& tensor) {
  return aten::clone(context, tensor, MemoryFormat::contiguous);
}

Tensor zeros_like(Context& context, const Tensor& tensor) {
  // Keeping the strides' order would cost guards, for strides that are not promised.
  return aten::zeros_like(context, tensor, {}, {}, {}, {}, MemoryFormat::contiguous);
}

Tensor fit_gradient(Context& context, Tensor gradient, const Tensor& input) {
  ShapeEnv& env = context.env();
  const std::int64_t extra = gradient.rank() - input.rank();
  if (extra < 0) return {};
  Ints stretched;
  for (std::int64_t dim = 0; dim < input.rank(); ++dim) {
    const SymInt size = input.size(dim);
    if (size.identical(gradient.size(extra + dim))) continue;
    // Summing is right for a size of 1, whatever the other is.
    const SymBool same = size == gradient.size(extra + dim);
    if (env.known(size == 1, Effort::built_in) != Truth::yes) {
      if (env.guard_or(same, false)) continue;
      if (!env.guard_or(size == 1, false)) {
        if (!env.try_check(same)) return {};
        continue;
      }
    }
    stretched.push_back(extra + dim);
  }
  if (!stretched.empty()) gradient = aten::sum_dim_IntList(context, gradient, stretched, true);
  Ints leading;
  for (std::int64_t dim = 0; dim < extra; ++dim) leading.push_back(dim);
  if (!leading.empty()) gradient = aten::sum_dim_IntList(context, gradient, leading);
  return converted_for(context, gradient, input);
}

Tensor fit_tangent(Context& context, const Tensor& tangent, const Tensor& result) {
  ShapeEnv& env = context.env();
  const std::int64_t extra = result.rank() - tangent.rank();
  if (extra < 0) return {};
  bool stretches = extra > 0;
  for (std::int64_t dim = 0; dim < tangent.rank(); ++dim) {
    const SymInt size = tangent.size(dim);
    if (size.identical(result.size(extra + dim))) continue;
    const SymBool same = size == result.size(extra + dim);
    if (env.known(same, Effort::built_in) == Truth::yes) continue;
    if (!env.try_check(same || size == 1)) return {};
    stretches = true;
  }
  const Tensor converted = converted_for(context, tangent, result);
  return stretches ? aten::expand(context, converted, result.sizes()) : converted;
}

bool check_sizes(Context& context, const Dims& a, const Dims& b) {
  return identical(a, b) || context.env().try_check(equal(a, b));
}

Value rehearse(Context& context, const Operator& op, Arguments arguments, Values* given) {
  Values plain = map_all(arguments, dense_stand_in);
  const detail::MadeUpLayouts made_up;
  Value result = context.call_rule(op, plain);
  if (given != nullptr) *given = std::move(plain);
  return result;
}

Values checked_results(Context& context, const Operator& op, Arguments arguments, Values* given) {
  if (op.traits().addresses_storage) return {};
  if (deciding_tensors(context.env(), op, arguments).empty()) {
    return flatten(rehearse(context, op, arguments, given));
  }
  // Its symbols, and what it asks, are undone: the call that does the work makes its own.
  const ShapeEnv::Transaction undone(context.env());
  try {
    rehearse(context, op, arguments);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::data_dependent && error.kind() != ErrorKind::unsupported) throw;
  }
  return {};
}

Value decompose_checked(Context& context, const Operator& op, Arguments arguments) {
  const detail::OperatorImpl& definition = detail::OperatorImpl::of(op).definition();
  const bool has_rule = definition.typed.call != nullptr || definition.boxed;
  if (has_rule) checked_results(context, op, arguments);
  return context.decompose(op, arguments);
}

Value write_by_twin(Context& context, const Operator& op, Arguments arguments) {
  Values rehearsed;
  const Value shape = rehearse(context, op, arguments, &rehearsed);
  const Tensors written = written_tensors(op, arguments);
  // A backward pass of the twin may read what is about to be overwritten.
  const bool has_backward = std::ranges::any_of(tensors_in(arguments), requires_grad_at_any_level);
  const Values kept = map_all(arguments, [&](const Tensor& tensor) {
    const bool is_written = std::find(written.begin(), written.end(), tensor) != written.end();
    return is_written && has_backward ? aten::clone(context, tensor) : tensor;
  });
  const TwinCall twin = twin_call(context, op, kept);
  const Value result = context.call(*twin.op, twin.arguments);
  const Tensors computed = tensors_in({&result, 1});
  auto next = computed.end() - std::ssize(written);
  for (const Tensor& target : written) aten::copy_(context, target, *next++);

  const Tensors stand_ins = tensors_in(rehearsed);
  const Tensors given = tensors_in(arguments);
  next = computed.begin();
  return map_tensors(shape, [&](const Tensor& tensor) {
    const auto same = std::find(stand_ins.begin(), stand_ins.end(), tensor);
    return same != stand_ins.end() ? given[same - stand_ins.begin()] : *next++;
  });
}

}  // namespace symshape::transform

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/contents.hpp>
#include <symshape/operator_parts.hpp>

#include "ops/devices.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/operator_impl.hpp"
#include "ops/stack_scopes.hpp"

namespace symshape {
namespace {

Device device_among(const Operator& op, Arguments arguments) {
  detail::DeviceSurvey devices;
  for (const Value& argument : arguments) {
    for_each_tensor(argument, [&](const Tensor& tensor) { devices.add_operand(tensor.device()); });
    if (argument.kind() == Value::Kind::device) devices.add_argument(argument.as_device());
  }
  return devices.device_of(op, arguments);
}

/// What stands in `to` where `tensor` stands in `from`, or null.
const Value* counterpart(const Tensor& tensor, Arguments from, Arguments to) {
  for (std::size_t n = 0; n < from.size(); ++n) {
    if (from[n].is_tensor() && from[n].as_tensor() == tensor) return &to[n];
    if (!from[n].is_list()) continue;
    if (const Value* found = counterpart(tensor, from[n].as_list(), to[n].as_list())) return found;
  }
  return nullptr;
}

const Tensor& result_among(const OpContext& op, Arguments results, std::size_t index) {
  if (index < results.size()) return results[index].as_tensor();
  throw Error(ErrorKind::misuse, op.called().name() + " has no result " + std::to_string(index));
}

}  // namespace

std::optional<Values> ResultContext::broadcast_contents(const Value& operand) const {
  if (operand.is_tensor()) {
    const Tensor& tensor = operand.as_tensor();
    std::optional<Values> own = contents(tensor);
    if (!own || identical(tensor.sizes(), result_.sizes())) return own;
    const std::int64_t added = result_.rank() - tensor.rank();
    if (added < 0) return std::nullopt;
    Layout spread{result_.sizes(), Dims(result_.rank(), 0)};
    for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
      if (tensor.sizes()[dim].is(1)) continue;
      if (!tensor.sizes()[dim].identical(spread.sizes[added + dim])) return std::nullopt;
      spread.strides[added + dim] = tensor.strides()[dim];
    }
    spread.offset = tensor.storage_offset();
    return contents(tensor.view(std::move(spread)));
  }
  const std::optional<std::int64_t> count = contents_capacity(result_);
  if (!count || !operand.is_number()) return std::nullopt;
  return Values(*count, operand);
}

/// Hands on the numbers that the formula got as tensors.
class FormulaContext::Numbers final : public Interpreter {
 public:
  explicit Numbers(const FormulaContext& formula) : formula_(formula) {}

  std::string_view kind() const override { return "formula"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    if (formula_.numbers_.empty()) return context.call(op, arguments);
    Values restored(arguments.begin(), arguments.end());
    for (Value& argument : restored) {
      if (argument.is_tensor()) argument = formula_.value_of(argument.as_tensor());
    }
    return context.call(op, restored);
  }

 private:
  const FormulaContext& formula_;
};

FormulaContext::FormulaContext(Context& context, const Operator& called, Arguments arguments)
    : OpContext(context.env(), called, arguments, device_among(called, arguments), &context) {}

Context& FormulaContext::dispatcher_of(const OpContext& call) {
  if (call.dispatcher_ != nullptr) return *call.dispatcher_;
  throw Error(ErrorKind::misuse, "the rule of " + call.called().name() + " needs a dispatcher");
}

Value FormulaContext::run(OperatorPart part) {
  const detail::OperatorImpl& impl = detail::OperatorImpl::of(called());
  // A backward pass runs outside any call, where the layouts that were last read are not its own.
  std::optional<detail::LayoutTracker> tracker;
  if (part == OperatorPart::vjp || part == OperatorPart::transpose) tracker.emplace(env());
  bool takes_numbers = false;
  for (std::size_t n = 0; n < arguments().size(); ++n) {
    const detail::Accepts accepts = impl.signature().accepts[n];
    takes_numbers |= (accepts == detail::Accepts::tensor || accepts == detail::Accepts::number) &&
                     arguments()[n].is_number();
  }
  if (!takes_numbers) return impl.run(part, *this);
  Numbers numbers(*this);
  const detail::Pushed restoring(context(), numbers);
  return impl.run(part, *this);
}

Tensor FormulaContext::tensor_for(const Value& argument) {
  Tensor tensor = detail::unbox(static_cast<OpContext&>(*this), argument, detail::As<Tensor>{});
  if (argument.is_number()) numbers_.emplace_back(tensor, argument);
  return tensor;
}

Value FormulaContext::value_of(const Tensor& operand) const {
  for (const auto& [tensor, number] : numbers_) {
    if (tensor == operand) return number;
  }
  return operand;
}

JvpContext::JvpContext(Context& context, const Operator& called, Arguments arguments,
                       Arguments results, std::vector<std::pair<Tensor, Tensor>> tangents)
    : FormulaContext(context, called, arguments),
      results_(results),
      tangents_(std::move(tangents)) {}

const Tensor& JvpContext::result(std::size_t index) const {
  return result_among(*this, results_, index);
}

bool JvpContext::has_tangent(const Tensor& operand) const {
  return std::any_of(tangents_.begin(), tangents_.end(),
                     [&](const auto& known) { return known.first == operand; });
}

Tensor JvpContext::tangent(const Tensor& operand) const {
  for (const auto& [primal, tangent] : tangents_) {
    if (primal == operand) return tangent;
  }
  if (!operand.defined()) return {};
  // A number has less say in promotion than any tensor, and zeros of `bool` have none.
  const DType dtype = operand.has(TensorFlag::wrapped_number) ? DType::boolean : operand.dtype();
  return aten::zeros(context(), operand.sizes(), dtype, {}, operand.device());
}

TransposeContext::TransposeContext(Context& context, const Operator& called, Arguments arguments,
                                   Arguments results, std::span<const Tensor> linear,
                                   std::span<const Tensor> cotangents)
    : FormulaContext(context, called, arguments),
      results_(results),
      linear_(linear),
      cotangents_(cotangents) {}

const Tensor& TransposeContext::result(std::size_t index) const {
  return result_among(*this, results_, index);
}

bool TransposeContext::has_cotangent(std::size_t index) const {
  return index < cotangents_.size() && cotangents_[index].defined();
}

Tensor TransposeContext::cotangent(std::size_t index) const {
  if (has_cotangent(index)) return cotangents_[index];
  const Tensor& like = result(index);
  if (!like.defined()) return {};
  return aten::zeros(context(), like.sizes(), like.dtype(), {}, like.device());
}

bool TransposeContext::is_linear(const Tensor& operand) const {
  return std::find(linear_.begin(), linear_.end(), operand) != linear_.end();
}

void TransposeContext::give(const Tensor& operand, const Tensor& gradient) {
  if (is_linear(operand) && gradient.defined()) given_.emplace_back(operand, gradient);
}

BatchContext::BatchContext(Context& context, const Operator& called, Arguments examples,
                           Arguments wholes, SymInt batch_size, Arguments example_results,
                           bool shares_draws)
    : FormulaContext(context, called, examples),
      wholes_(wholes),
      batch_size_(batch_size),
      example_results_(example_results),
      shares_draws_(shares_draws) {}

const Tensor& BatchContext::example_result(std::size_t index) const {
  return result_among(*this, example_results_, index);
}

Tensor BatchContext::whole(const Tensor& example) const {
  const Value* found = counterpart(example, arguments(), wholes_);
  return found != nullptr ? found->as_tensor() : example;
}

InverseContext::InverseContext(Context& context, const Operator& called, Arguments arguments,
                               const Tensor& source, const Value& results, Tensor result,
                               std::size_t index)
    : ResultContext({context.env(), called, arguments, source.device(), &context}, results,
                    std::move(result), index),
      context_(context),
      source_(source) {}

PartialCall InverseContext::partial(std::string_view name, Values rest, std::size_t leading) const {
  const Operator& op = context_.registry().at(name);
  const std::vector<Parameter>& parameters = op.parameters();
  while (leading + rest.size() < parameters.size() &&
         parameters[leading + rest.size()].default_value) {
    rest.push_back(*parameters[leading + rest.size()].default_value);
  }
  if (leading + rest.size() != parameters.size()) {
    throw Error(ErrorKind::misuse, "the inverse of " + called().name() + " passes " +
                                       Value(rest).str() + ", which does not fit " + op.schema());
  }
  return {&op, std::move(rest)};
}

void InverseContext::undo_with(std::string_view name, Values rest) {
  add_own_step(partial(name, std::move(rest)), false);
}

void InverseContext::scatter_with(std::string_view name, Values rest) {
  add_own_step(partial(name, std::move(rest), 2), true);
}

void InverseContext::add_own_step(PartialCall inverse, bool scatters) {
  Values rest(arguments().begin() + 1, arguments().end());
  bool has_other_tensors = false;
  for (const Value& argument : rest) {
    for_each_tensor(argument, [&](const Tensor&) { has_other_tensors = true; });
  }
  if (has_other_tensors || !arguments()[0].is_tensor() || !results().is_tensor()) {
    throw Error(ErrorKind::misuse, called().name() +
                                       " is no single view of its only tensor, so its inverse "
                                       "must restate it with `add_step`");
  }
  add_step({{&called(), std::move(rest)}, std::move(inverse), scatters, source_.strides()});
}

Tensor InverseContext::view_of(const Tensor& other) const {
  Values changed(arguments().begin(), arguments().end());
  changed[0] = other;
  return context_.call_rule(called(), changed).as_tensor();
}

}  // namespace symshape

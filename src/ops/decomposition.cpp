// Runs a decomposition: for itself, in the place of a rule, and in the place of a cost.

#include "ops/decomposition.hpp"

#include <symshape/operator_parts.hpp>

#include "ops/autocast.hpp"
#include "ops/onnx/registry.hpp"
#include "ops/operator_impl.hpp"
#include "ops/stack_scopes.hpp"

namespace symshape {
namespace {

constexpr int kMaxOpenDecompositions = 64;

class Counted {
 public:
  explicit Counted(int& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  int& count_;
};

/// Adds up the costs of the calls that it sees.
class CostCounter final : public Interpreter {
 public:
  std::string_view kind() const override { return "cost"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    Value result = context.call(op, arguments);
    const std::optional<SymInt> own = total ? context.flops(op, arguments, result) : std::nullopt;
    total = own ? std::optional(*total + *own) : std::nullopt;
    return result;
  }

  std::optional<SymInt> total = 0;
};

bool is_built_in(const detail::OperatorImpl& definition) {
  return definition.registry == &Registry::aten() ||
         (definition.traits->sizes_only && definition.registry == &onnx::registry());
}

/// Autocast does not look inside a kernel, nor inside an operator whose rule gives its dtypes.
bool casts_its_parts(const detail::OperatorImpl& definition) {
  if (definition.registry != &Registry::aten()) return true;
  return definition.typed.call == nullptr && definition.listed->is_composite();
}

bool has_unranked(Arguments values) {
  bool found = false;
  for (const Value& value : values) {
    for_each_tensor(value, [&](const Tensor& t) { found |= t.kind() == TensorKind::unranked; });
  }
  return found;
}

Tensor first_tensor(const Value& value) {
  Tensor first;
  for_each_tensor(value, [&](const Tensor& tensor) {
    if (!first.defined()) first = tensor;
  });
  return first;
}

}  // namespace

Value Context::decompose(const Operator& op, Arguments arguments) {
  detail::require_bound(op, arguments);
  if (!op.has(OperatorPart::decomposition)) {
    throw Error(ErrorKind::misuse, op.name() + " has no decomposition");
  }
  if (open_decompositions_ >= kMaxOpenDecompositions) {
    throw Error(ErrorKind::limit, "decompositions nest at most " +
                                      std::to_string(kMaxOpenDecompositions) +
                                      " deep; does that of " + op.name() + " call itself?");
  }
  const Counted open(open_decompositions_);
  ShapeEnv::Transaction transaction(env_);
  Modes modes = modes_;
  const std::optional<Values> cast = detail::autocast_by_calls(*this, op, arguments);
  if (cast) arguments = *cast;
  if (cast || !casts_its_parts(detail::OperatorImpl::of(op).definition())) modes.autocast.reset();
  const ModeScope scope(*this, modes);
  try {
    Value result = FormulaContext(*this, op, arguments).run(OperatorPart::decomposition);
    transaction.commit();
    return result;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (error.kind() != ErrorKind::invalid_argument || message.starts_with(op.name())) throw;
    throw Error(error.kind(), op.name() + ": " + error.what());
  }
}

Value detail::decompose_as_rule(const OpContext& call, const Operator& op, Arguments arguments) {
  Context& context = FormulaContext::dispatcher_of(call);
  Modes modes = context.modes();
  if (call.called().mutates()) modes.autocast.reset();
  if (op.traits().differentiable == 0) modes.grad = false;
  const Context::ModeScope scope(context, modes);
  const WithoutInterpreters bare(context);
  return context.decompose(op, arguments);
}

bool detail::costs_nothing(const Operator& op) {
  const OperatorImpl& definition = OperatorImpl::of(op).definition();
  if (definition.declares(OperatorPart::cost)) return false;
  if (definition.signature().returns_view) return true;
  // Of the built-in operators, those that multiply matrices say so, or are made of such.
  const bool has_rule = definition.typed.call != nullptr || definition.boxed != nullptr;
  const Traits& traits = *definition.traits;
  return (has_rule || traits.batching == Batching::pointwise || traits.data_dependent) &&
         is_built_in(definition);
}

std::optional<SymInt> Context::flops(const Operator& op, Arguments arguments, const Value& result) {
  detail::require_bound(op, arguments);
  const detail::OperatorImpl& definition = detail::OperatorImpl::of(op).definition();
  if (op.has(OperatorPart::cost)) {
    if (has_unranked(arguments)) return std::nullopt;
    ResultContext cost(FormulaContext(*this, op, arguments), result, first_tensor(result), 0);
    const Value flops = definition.run(OperatorPart::cost, cost);
    return flops.is_none() ? std::nullopt : std::optional(flops.as_int());
  }
  if (detail::costs_nothing(op)) return 0;
  // Sizes that depend on data would be new symbols, unrelated to those of `result`.
  if (!definition.declares(OperatorPart::decomposition) || op.traits().data_dependent) {
    return std::nullopt;
  }
  Values copies;
  for (const Value& argument : arguments.first(definition.signature().parameters.size())) {
    copies.push_back(map_tensors(argument, [](const Tensor& tensor) {
      return Tensor(tensor.layout(), tensor.dtype(), tensor.device());
    }));
  }
  CostCounter counter;
  const detail::WithoutInterpreters bare(*this);
  const detail::Pushed counting(*this, counter);
  decompose(definition.registry->at(definition.name), copies);
  return counter.total;
}

}  // namespace symshape

#include "transform/grad/formula_step.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "transform/batch/vmap_call.hpp"
#include "transform/calls.hpp"
#include "transform/level.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

/// Refuses to read a tensor that has been written since the call.
class StaleReads final : public Interpreter {
 public:
  StaleReads(const Operator& op, std::vector<Saved> stale) : op_(op), stale_(std::move(stale)) {}

  std::string_view kind() const override { return "formula"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    for_each_read_tensor(op, arguments, [&](const Tensor& tensor) {
      if (const Saved* saved = find(tensor)) saved->require_unwritten(underlying(op_).name());
    });
    return context.call(op, map_all(arguments, [&](const Tensor& tensor) {
                          if (find(tensor) == nullptr) return tensor;
                          return aten::empty_memory_format(context, tensor.sizes(), tensor.dtype(),
                                                           {}, tensor.device());
                        }));
  }

 private:
  const Saved* find(const Tensor& tensor) const {
    const auto found = std::ranges::find(stale_, tensor, &Saved::tensor);
    return found != stale_.end() ? &*found : nullptr;
  }

  const Operator& op_;
  std::vector<Saved> stale_;
};

class ReadWatcher final : public Interpreter {
 public:
  explicit ReadWatcher(Tensors watched) : read(watched.size()), watched_(std::move(watched)) {}

  std::string_view kind() const override { return "formula"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    for_each_read_tensor(op, arguments, [&](const Tensor& tensor) {
      const auto found = std::ranges::find(watched_, tensor);
      if (found != watched_.end()) read[found - watched_.begin()] = true;
    });
    return context.call(op, arguments);
  }

  std::vector<bool> read;

 private:
  Tensors watched_;
};

Tensors derive(Context& context, const FormulaCall& call, const Tensors& incoming, Mode mode) {
  return mode == Mode::forward ? push_forward(context, call, incoming)
                               : pull_back(context, call, incoming);
}

Tensors derive_unless_written(Context& context, const FormulaStep& step, const Tensors& incoming,
                              Mode mode) {
  if (std::ranges::none_of(step.saved, &Saved::is_stale)) {
    return derive(context, step.call, incoming, mode);
  }
  FormulaCall call = step.call;
  std::vector<Saved> stale;
  for (const Saved& saved : step.saved) {
    if (!saved.is_stale()) continue;
    stale.push_back(saved);
    if (!saved.state->former.defined()) continue;
    // The formula is to see the sizes that the call saw.
    const Tensor former = stale.back().tensor = dense_stand_in(saved.state->former);
    detail::impl(former).replace_layout(saved.state->former.layout());
    const auto as_before = [&](const Tensor& tensor) {
      return tensor == saved.tensor ? former : tensor;
    };
    call.arguments = map_all(call.arguments, as_before);
    call.results = map_all(call.results, as_before);
    std::ranges::replace(call.active, saved.tensor, former);
  }
  StaleReads checker(*call.op, std::move(stale));
  const InterpreterScope checking(context, borrowed(checker));
  return derive(context, call, incoming, mode);
}

}  // namespace

void Saved::require_unwritten(std::string_view name) const {
  if (!is_stale()) return;
  refuse(
      "a tensor that the gradient of {} needs has been modified by an in-place operation: it "
      "is at version {}, and was saved at version {}",
      {name, state->writes(), version});
}

Tensors FormulaStep::push(Context& context, const Tensors& tangents) const {
  return derive_unless_written(context, *this, tangents, Mode::forward);
}

Tensors FormulaStep::pull(Context& context, const Tensors& cotangents) const {
  return derive_unless_written(context, *this, cotangents, Mode::reverse);
}

std::vector<bool> operands_read(Context& context, const Operator& op, Arguments arguments,
                                const std::vector<bool>& active, Mode mode) {
  const ShapeEnv::Transaction undone(context.env());
  const ClearedStack alone(context);
  try {
    FormulaCall call{.op = &op};
    call.results =
        flatten(map_tensors(rehearse(context, op, arguments, &call.arguments), dense_stand_in));
    const Tensors operands = tensors_in(call.arguments);
    for (std::size_t n = 0; n < operands.size(); ++n) {
      if (active[n]) call.active.push_back(operands[n]);
    }
    Tensors incoming;
    if (mode == Mode::forward) {
      for (const Tensor& operand : call.active) incoming.push_back(dense_stand_in(operand));
    } else {
      for (const Value& result : call.results) {
        const bool counts =
            result.is_tensor() && has_derivative(op, incoming.size(), result.as_tensor());
        incoming.push_back(counts ? dense_stand_in(result.as_tensor()) : Tensor());
      }
    }
    ReadWatcher watcher(operands);
    const InterpreterScope watching(context, borrowed(watcher));
    derive(context, call, incoming, mode);
    return std::move(watcher.read);
  } catch (const Error&) {
    // The real call or its derivative will say what is wrong, if it is reached.
    return std::vector<bool>(active.size(), true);
  }
}

}  // namespace symshape::transform

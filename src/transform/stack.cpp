#include <symshape/stack.hpp>

#include "transform/level.hpp"

namespace symshape {

Interpreter* peek(const Context& context) {
  return context.stack().empty() ? nullptr : context.stack().back().get();
}

std::int64_t current_level(const Context& context) {
  const auto stack = context.stack();
  for (std::size_t n = stack.size(); n-- > 0;) {
    if (const auto* level = dynamic_cast<const transform::Level*>(stack[n].get())) {
      return level->number();
    }
  }
  return 0;
}

bool requires_grad_at_any_level(const Tensor& tensor) {
  const Tensor* inner = &tensor;
  for (; const Wrapper* wrapper = inner->wrapper(); inner = &wrapper->inner) {
    const transform::Membership* membership = transform::membership_of(*inner);
    const bool ended = membership != nullptr && membership->level->ended;
    if (!ended && inner->requires_grad()) return true;
  }
  return inner->requires_grad();
}

std::vector<LevelState> stack_state(const Context& context) {
  std::vector<LevelState> states;
  for (const auto& interpreter : context.stack()) {
    if (const auto* level = dynamic_cast<const transform::Level*>(interpreter.get())) {
      states.push_back(
          {std::string(level->kind()), level->number(), std::string(level->setting())});
    }
  }
  return states;
}

InterpreterScope::InterpreterScope(Context& context, std::shared_ptr<Interpreter> interpreter)
    : context_(context), depth_(context.stack().size()) {
  context.push(std::move(interpreter));
}

InterpreterScope::~InterpreterScope() {
  while (context_.stack().size() > depth_) context_.pop();
}

ClearedStack::ClearedStack(Context& context)
    : context_(context), saved_(context.stack().begin(), context.stack().end()) {
  while (!context.stack().empty()) context.pop();
}

ClearedStack::~ClearedStack() {
  while (!context_.stack().empty()) context_.pop();
  for (auto& interpreter : saved_) context_.push(std::move(interpreter));
}

}  // namespace symshape

#pragma once

#include <memory>
#include <symshape/context.hpp>
#include <utility>
#include <vector>

// What the dispatcher itself does to the stack while it runs a formula.

namespace symshape::detail {

/// Keeps an interpreter, which outlives it, on top of the stack.
class Pushed {
 public:
  [[nodiscard]] Pushed(Context& context, Interpreter& interpreter) : context_(context) {
    context.push({std::shared_ptr<void>(), &interpreter});
  }
  Pushed(const Pushed&) = delete;
  Pushed& operator=(const Pushed&) = delete;
  ~Pushed() { context_.pop(); }

 private:
  Context& context_;
};

/// Keeps all interpreters off the stack.
class WithoutInterpreters {
 public:
  [[nodiscard]] explicit WithoutInterpreters(Context& context)
      : context_(context), saved_(context.stack().begin(), context.stack().end()) {
    while (!context.stack().empty()) context.pop();
  }
  WithoutInterpreters(const WithoutInterpreters&) = delete;
  WithoutInterpreters& operator=(const WithoutInterpreters&) = delete;
  ~WithoutInterpreters() {
    for (std::shared_ptr<Interpreter>& interpreter : saved_) context_.push(std::move(interpreter));
  }

 private:
  Context& context_;
  std::vector<std::shared_ptr<Interpreter>> saved_;
};

}  // namespace symshape::detail

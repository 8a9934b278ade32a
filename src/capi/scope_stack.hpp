#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace symshape::capi {

/// Holds an environment's open scopes, and ends them innermost first, whatever the caller does.
class ScopeStack {
 public:
  ScopeStack() = default;
  ScopeStack(const ScopeStack&) = delete;
  ScopeStack& operator=(const ScopeStack&) = delete;
  ~ScopeStack() { end_from(0); }

  std::size_t size() const { return open_.size(); }
  void push(std::shared_ptr<void> scope) { open_.push_back(std::move(scope)); }
  /// The call that runs a callback has scopes of its own, inside those that were open before it.
  bool can_end_from(std::size_t place) const { return place >= open_before_callback_; }
  void end_from(std::size_t place) {
    while (open_.size() > place) open_.pop_back();
  }

  class Callback {
   public:
    explicit Callback(ScopeStack& stack)
        : stack_(stack), outer_(std::exchange(stack.open_before_callback_, stack.size())) {}
    Callback(const Callback&) = delete;
    Callback& operator=(const Callback&) = delete;
    ~Callback() { stack_.end_from(std::exchange(stack_.open_before_callback_, outer_)); }

   private:
    ScopeStack& stack_;
    std::size_t outer_;
  };

 private:
  std::vector<std::shared_ptr<void>> open_;
  std::size_t open_before_callback_ = 0;
};

}  // namespace symshape::capi

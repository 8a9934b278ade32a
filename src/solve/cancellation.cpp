#include "solve/cancellation.hpp"

#include <symshape/error.hpp>
#include <utility>

namespace symshape::detail {

void Cancellation::request() noexcept {
  // Under the lock, so that the interrupt cannot reach a call after the one that is cancelled.
  const std::lock_guard lock(mutex_);
  requested_.store(true, std::memory_order_relaxed);
  if (listener_) listener_->interrupt_();
}

void Cancellation::throw_cancelled() {
  throw Error(ErrorKind::cancelled, "the call was cancelled");
}

Cancellation::Listener::Listener(Cancellation& cancellation, std::function<void()> interrupt)
    : cancellation_(cancellation), interrupt_(std::move(interrupt)) {
  const std::lock_guard lock(cancellation_.mutex_);
  cancellation_.throw_if_requested();
  cancellation_.listener_ = this;
}

Cancellation::Listener::~Listener() {
  const std::lock_guard lock(cancellation_.mutex_);
  cancellation_.listener_ = nullptr;
}

}  // namespace symshape::detail

#pragma once

#include <atomic>
#include <functional>
#include <mutex>

namespace symshape::detail {

/// A request, from any thread, to stop the call that is running. It stands until it is cleared.
class Cancellation {
 public:
  void request() noexcept;
  void clear() noexcept { requested_.store(false, std::memory_order_relaxed); }
  bool is_requested() const { return requested_.load(std::memory_order_relaxed); }
  void throw_if_requested() const {
    if (is_requested()) throw_cancelled();
  }

  /// While it lives, a request also calls `interrupt` on its own thread, for work that cannot poll.
  class Listener {
   public:
    Listener(Cancellation& cancellation, std::function<void()> interrupt);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    friend class Cancellation;
    Cancellation& cancellation_;
    std::function<void()> interrupt_;
  };

 private:
  [[noreturn]] static void throw_cancelled();

  std::atomic<bool> requested_ = false;
  std::mutex mutex_;
  const Listener* listener_ = nullptr;
};

}  // namespace symshape::detail

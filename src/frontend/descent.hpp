#pragma once

#include "frontend/trace_state.hpp"

// Every recursion that a program's values can drive holds one of these, so that a cycle or deep
// nesting is a break and no overflow of the stack.

namespace symshape::frontend {

/// One level of a walk through containers.
class Descent {
 public:
  explicit Descent(Trace& trace, const Source& source = {}) : state_(state_of(trace)) {
    if (state_.walk_depth == 0) state_.walk_steps = 0;
    if (state_.walk_depth >= kMaxNesting) {
      throw Break(BreakReason::unsupported_value, source,
                  "a container holds itself, or containers nest more than 200 deep");
    }
    // A few containers that share their items can unfold without end.
    if (++state_.walk_steps > kMaxSteps)
      throw Break(BreakReason::unsupported_value, source,
                  "a value unfolds to over 65536 containers");
    ++state_.walk_depth;
  }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;
  ~Descent() { --state_.walk_depth; }

 private:
  static constexpr std::size_t kMaxSteps = 65536;
  TraceState& state_;
};

/// One inlined call.
class Inlining {
 public:
  explicit Inlining(Trace& trace, const Source& callee = {}) : state_(state_of(trace)) {
    if (state_.call_depth >= state_.options().inlining_limit) {
      throw Break(BreakReason::unsupported_use, callee,
                  "inlined calls nest more than " + std::to_string(state_.call_depth) + " deep");
    }
    ++state_.call_depth;
  }
  Inlining(const Inlining&) = delete;
  Inlining& operator=(const Inlining&) = delete;
  ~Inlining() { --state_.call_depth; }

 private:
  TraceState& state_;
};

}  // namespace symshape::frontend

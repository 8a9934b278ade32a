#pragma once

#include <cstdint>

#include "tensor/tensor_impl.hpp"

// Strides that are not promised hang on a layout guard that nobody can check. So they have a bit
// among the `LayoutGuards`, and travel as those do: from the layouts that a rule reads to its
// results, at no further cost.

namespace symshape::detail {

/// The running rule has left open whether its call succeeds. No tensor holds this bit.
inline constexpr LayoutGuards kLeftOpen{std::uint64_t{1} << 62};

constexpr bool holds(LayoutGuards set, LayoutGuards bit) {
  return (static_cast<std::uint64_t>(set) & static_cast<std::uint64_t>(bit)) != 0;
}

constexpr LayoutGuards with(LayoutGuards set, LayoutGuards bit) {
  return LayoutGuards{static_cast<std::uint64_t>(set) | static_cast<std::uint64_t>(bit)};
}

constexpr LayoutGuards without(LayoutGuards set, LayoutGuards bits) {
  return LayoutGuards{static_cast<std::uint64_t>(set) & ~static_cast<std::uint64_t>(bits)};
}

/// The members of `set` that are guards.
constexpr LayoutGuards real_guards(LayoutGuards set) {
  return without(set, with(kUnpromised, kLeftOpen));
}

/// Unlike `Tensor::layout`, asking does not count as reading the strides.
inline bool is_promised(const Tensor& tensor) { return impl(tensor).layout.promised; }

inline void withdraw_promise(const Tensor& tensor) {
  TensorImpl& self = impl(tensor);
  self.layout.promised = false;
  self.layout_guards = with(self.layout_guards, kUnpromised);
}

/// Whether the running rule has read strides that are not promised.
inline bool has_read_unpromised() { return holds(read_layout_guards(), kUnpromised); }
/// Makes the strides of the running rule's results not promised.
inline void promise_no_strides() { read_layout_guards() = with(read_layout_guards(), kUnpromised); }

/// For a step of a rule whose result says itself whether it is promised. What the step reads does
/// not count against the rule's results.
class InnerStep {
 public:
  InnerStep() : had_read_(has_read_unpromised()) {}
  InnerStep(const InnerStep&) = delete;
  InnerStep& operator=(const InnerStep&) = delete;
  ~InnerStep() {
    if (!had_read_) read_layout_guards() = without(read_layout_guards(), kUnpromised);
  }

 private:
  bool had_read_;
};

}  // namespace symshape::detail

#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <symshape/context.hpp>

#include "ops/call_key.hpp"

namespace symshape::detail {

/// Models repeat their blocks. Where a built-in rule has already run on arguments just like these,
/// and under the same facts, this makes a result like that one without running it.
///
/// It tells the facts by counting them. So between its calls, nothing may be undone that was there
/// at an earlier one, and the same scopes must be open at each.
class RepeatedCalls {
 public:
  explicit RepeatedCalls(Context& context) : context_(context) {}

  /// Like `Context::call`.
  Value call(const Operator& op, Arguments arguments);

 private:
  /// A new tensor, or a view of the first argument.
  struct Result {
    CallKey key;
    Layout layout;
    LayoutGuards layout_guards;
    LayoutGuards aliasing_guards;
    Device device;
    DType dtype;
    ViewCreation view_creation;
    std::uint8_t flags;
    bool loose_when_empty;
    bool always_contiguous;
    bool is_view;
  };
  /// A result is kept only when its call comes for the second time, as many never do.
  struct Slot {
    std::uint64_t last_hash = 0;
    std::unique_ptr<Result> result;
  };

  bool is_plain(const Operator& op) const;
  void remember(Slot& slot, const Operator& op, Arguments arguments, const Tensor& tensor);
  static Tensor repeat(const Result& result, Arguments arguments);

  Context& context_;
  CallKey key_;
  std::array<Slot, 256> slots_;
};

}  // namespace symshape::detail

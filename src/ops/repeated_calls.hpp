#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <symshape/context.hpp>
#include <vector>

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
    std::vector<std::uint64_t> key;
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

  bool is_plain(const Operator& op) const;
  /// Null if `repeat` could not make the same.
  std::unique_ptr<Result> result_to_keep(const Operator& op, Arguments arguments,
                                         const Tensor& tensor);
  static Tensor repeat(const Result& result, Arguments arguments);

  Context& context_;
  CallKey key_;
  CallKey key_after_;
  /// By the hash of the key. A new result displaces an old one.
  std::array<std::unique_ptr<Result>, 256> results_;
};

}  // namespace symshape::detail

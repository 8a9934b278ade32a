#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <symshape/operator.hpp>

// Valid calls of the operators whose arguments fit together too rarely by chance.

namespace symshape::test {

struct ExampleCall {
  /// Names without their namespace. One without an overload stands for all, and for the in-place
  /// forms.
  std::string_view operators;
  /// `name:value` for each parameter that needs it. `f[a,2*b]` is a tensor of float32, and `l`,
  /// `i`, `y` and `z` make ones of int64, int32, int8 and complex64. `@uint8` is a dtype, and
  /// `@uint8[a]` a tensor of it. `!f[a,b]` is contiguous, and `^f[a,b]` column-major. `T` and `F`
  /// are booleans, `N` is none,
  /// `~0.5` a float and `'sum'` a string.
  std::string_view arguments;
};
using ExampleCalls = std::span<const ExampleCall>;

ExampleCalls layer_examples();
ExampleCalls linalg_examples();
ExampleCalls pointwise_examples();
ExampleCalls shapes_examples();

/// Empty if `op` has none.
std::string_view example_call(const Operator& op);

/// The argument that `example` gives to `parameter`, if it names it. `sizes` stand for the letters
/// `a b c d k`, and `make` makes each tensor.
std::optional<Value> example_argument(std::string_view example, std::string_view parameter,
                                      std::span<const SymInt> sizes,
                                      const std::function<Tensor(const Dims&, DType)>& make);

}  // namespace symshape::test

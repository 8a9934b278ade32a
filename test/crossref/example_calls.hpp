#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <symshape/operator.hpp>

// Valid calls of the operators whose arguments fit together too rarely by chance.

namespace symshape::test {

/// Empty if `op` has none.
std::string_view example_call(const Operator& op);

/// The argument that `example` gives to `parameter`, if it names it. `sizes` stand for the letters
/// `a b c d k`, and `make` makes each tensor.
std::optional<Value> example_argument(std::string_view example, std::string_view parameter,
                                      std::span<const SymInt> sizes,
                                      const std::function<Tensor(const Dims&, DType)>& make);

}  // namespace symshape::test

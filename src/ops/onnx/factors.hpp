#pragma once

#include <optional>
#include <symshape/op_context.hpp>

namespace symshape::onnx {

/// That `product(a) == product(b)`, as a condition on each symbol alone, if it comes to that. Where
/// a model cuts an image into windows, no side can shrink, so the areas agree only if each side
/// does. The solver is slow on a product of symbols, and on all that it is asked once that is a
/// fact.
std::optional<SymBool> equal_by_symbol(OpContext& op, const Dims& a, const Dims& b);

}  // namespace symshape::onnx

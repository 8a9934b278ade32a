#pragma once

#include <string_view>
#include <symshape/tensor.hpp>

#include "crossref/dice.hpp"

namespace symshape::test {

/// What the arguments of one call have in common.
struct Theme {
  Dims sizes;
  SymInt other;  ///< A further size, such as a number of output features.
  DType dtype = DType::float32;
  std::int64_t gates = 1;  ///< How many blocks a recurrent weight has.
  std::int64_t items = 1;  ///< How long most lists of tensors are.
};

bool mentions(std::string_view name, std::initializer_list<std::string_view> parts);

/// Sizes that often suit a parameter of that name, given the theme.
Dims random_sizes(const Theme& theme, std::string_view name, Dice& dice);
DType random_dtype(const Theme& theme, std::string_view name, Dice& dice);
/// Contiguous, channels-last, permuted, with gaps, or expanded.
Layout random_layout(const Dims& sizes, Dice& dice);

}  // namespace symshape::test

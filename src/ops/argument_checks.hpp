#pragma once

#include "ops/rule.hpp"

// Checks of dtypes, numbers and dimension lists that many families share. `what` names the
// argument in the error.

namespace symshape::ops {

/// The categories of dtype that a kernel takes, as bits in the order of `DTypeCategory`.
enum class Domain : std::uint8_t {
  boolean = 0b0001,
  integer = 0b0010,
  bits = 0b0011,
  floating = 0b0100,
  real = 0b0110,
  ordered = 0b0111,
  inexact = 0b1100,
  number = 0b1110,
  any = 0b1111,
};

inline bool in_domain(DType dtype, Domain domain) {
  return (static_cast<unsigned>(domain) >> static_cast<unsigned>(category(dtype)) & 1) != 0;
}

void require_domain(OpContext& op, DType dtype, Domain domain, std::string_view what);
/// An undefined tensor passes.
void require_dtype(OpContext& op, const Tensor& tensor, std::string_view what, DType dtype);
/// Requires `int64` or `int32`.
void require_index_dtype(OpContext& op, const Tensor& index, std::string_view what);
/// Requires that `number` converts to `dtype` without overflow, and keeps its imaginary part.
/// `unless` is where the kernel never converts it.
void require_fits(OpContext& op, const Value& number, DType dtype, std::string_view what,
                  SymBool unless = false);
/// Requires that no size is negative.
void require_valid_sizes(OpContext& op, const Dims& sizes);
void require_choice(OpContext& op, std::string_view given,
                    std::initializer_list<std::string_view> choices, std::string_view what);

/// Branches on `condition`, which marks a corner where eager behaves oddly. If unbacked symbols
/// leave it open, it is asserted to be false.
bool guard_corner(OpContext& op, SymBool condition);

/// The last `out` argument, or an undefined tensor if the called overload has none.
Tensor given_out(const OpContext& op);

/// The dtype of a tensor made from a Python number.
DType dtype_of_number(const Value& number);
/// `dtype` if it is floating or complex, else the default floating one.
inline DType to_inexact(DType dtype) { return is_inexact(dtype) ? dtype : kDefaultFloat; }

/// The dtype in which a kernel holds its numbers: `float32` for the narrower floating ones.
inline DType math_dtype(DType dtype) {
  return is_floating(dtype) && item_size(dtype) < 4 ? DType::float32 : dtype;
}

/// A set of dimensions of one tensor.
class AxisSet {
 public:
  /// Refuses a dimension that is out of range or listed twice.
  AxisSet(OpContext& op, const Ints& dims, int64_t rank);
  static AxisSet all() { return AxisSet(~std::uint64_t{0}); }

  bool contains(int64_t axis) const { return (bits_ >> axis & 1) != 0; }

 private:
  explicit AxisSet(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;
};

/// The size of `tensor` along the wrapped `axis`, where a 0-d tensor counts as one element.
inline SymInt extent_along(const Tensor& tensor, int64_t axis) {
  return tensor.rank() == 0 ? SymInt(1) : tensor.sizes()[axis];
}

}  // namespace symshape::ops

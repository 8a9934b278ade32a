#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <symshape/export.hpp>
#include <symshape/tensor.hpp>
#include <symshape/value.hpp>

// A small tensor may carry the values of its elements, as when a program computes a shape with
// tensors. They belong to the storage: every view shows its part of them, and a write through any
// alias makes them unknown.
//
// Elements are listed in row-major order. One of a boolean tensor is a `SymBool`, of an integer
// tensor a `SymInt`, and of a floating tensor a `SymFloat`. One that is unknown is none.

namespace symshape {

/// The most elements whose values a tensor carries.
inline constexpr std::int64_t kMaxContents = 64;

/// The number of elements of `tensor`, if it can carry their values: it is strided, not complex
/// and no wrapper, its layout is constant, and its storage is surely its own and small enough.
SYMSHAPE_API std::optional<std::int64_t> contents_capacity(const Tensor& tensor);

/// States the values that `tensor` holds, after any rounding or wrapping to its dtype. It does
/// nothing if the tensor cannot carry them. Throws `invalid_argument` for a wrong count or kind.
SYMSHAPE_API void set_contents(const Tensor& tensor, Values elements);
/// Makes the values of `tensor` and of all its aliases unknown.
SYMSHAPE_API void forget_contents(const Tensor& tensor);

/// None if its storage carries no values, or its layout is not constant.
SYMSHAPE_API std::optional<Values> contents(const Tensor& tensor);
/// `contents` without a copy, for a tensor whose elements lie in a row. Empty for any other. It is
/// valid until the storage is written or its contents are set.
SYMSHAPE_API std::span<const Value> borrowed_contents(const Tensor& tensor);
/// The elements of an integer or boolean tensor, if all are known.
SYMSHAPE_API std::optional<Dims> integer_contents(const Tensor& tensor);

}  // namespace symshape

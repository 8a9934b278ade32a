#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <symshape/contents.hpp>
#include <symshape/op_context.hpp>
#include <symshape/unbox.hpp>

#include "tensor/tensor_impl.hpp"

// ONNX's tensors never change and have no strides. So a rule may return an operand itself, and only
// a small tensor whose elements are known gets a storage, to hold them.

namespace symshape::onnx {

using std::int64_t;

/// Thrown by a rule that needs a rank which is not known. `Catalog` says what becomes of it.
struct RankUnknown {};

/// An input of a node, which may be absent. It borrows the tensor.
class Input {
 public:
  Input(const Tensor& tensor) : tensor_(&tensor) {
    if (!tensor.defined()) return;
    const detail::TensorImpl& self = detail::impl(tensor);
    if (self.kind == TensorKind::sequence || self.kind == TensorKind::optional) return;
    impl_ = &self;
    if (self.storage) elements_ = borrowed_contents(tensor);
  }

  bool present() const { return tensor_->defined(); }
  /// All the rest throw `invalid_argument` if it is absent, a sequence or an optional.
  const Tensor& tensor() const {
    if (impl_ == nullptr) refuse();
    return *tensor_;
  }
  DType dtype() const { return impl().dtype; }
  bool ranked() const { return impl().kind != TensorKind::unranked; }
  /// These three throw `RankUnknown`.
  const Dims& sizes() const {
    if (!ranked()) throw RankUnknown();
    return impl_->layout.sizes;
  }
  int64_t rank() const { return sizes().ssize(); }
  /// `dim` counts from the end if negative.
  SymInt size(int64_t dim) const { return ranked() ? tensor_->size(dim) : throw RankUnknown(); }
  /// In row-major order, with none for one that is unknown. Empty if all are.
  std::span<const Value> elements() const {
    if (impl_ == nullptr) refuse();
    return elements_;
  }

 private:
  const detail::TensorImpl& impl() const {
    if (impl_ == nullptr) refuse();
    return *impl_;
  }
  [[noreturn]] void refuse() const;

  const Tensor* tensor_;
  const detail::TensorImpl* impl_ = nullptr;
  std::span<const Value> elements_;
};

inline Input unbox(OpContext&, const Value& value, detail::As<Input>) { return value.as_tensor(); }

/// The inputs of a variadic parameter, of which there is at least one.
class Inputs {
 public:
  Inputs(OpContext& op, const Value& list) : items_(list.as_list()) {
    op.require(!items_.empty(), "it needs an input");
  }
  int64_t count() const { return std::ssize(items_); }
  Input operator[](int64_t index) const { return items_[index].as_tensor(); }

 private:
  std::span<const Value> items_;
};

inline Inputs unbox(OpContext& op, const Value& value, detail::As<Inputs>) { return {op, value}; }

Tensor tensor_of(const Dims& sizes, DType dtype, TensorKind kind = TensorKind::sizes_only);
/// `sizes` must be constants that hold the `elements`, unless there are none.
Tensor tensor_of(const Dims& sizes, DType dtype, Values elements);
inline Tensor unranked(DType dtype) { return tensor_of({}, dtype, TensorKind::unranked); }
/// A tensor with the sizes of `input`, if they are known, and with unknown elements.
Tensor like(Input input, DType dtype);
inline Tensor like(Input input) { return like(input, input.dtype()); }
/// The elements of `input`, in the same order, under `sizes` that hold as many.
Tensor reshaped(Input input, const Dims& sizes);

/// How many elements `sizes` hold, if that is a constant from 1 to `kMaxContents`, and else 0.
int64_t small_count(const Dims& sizes);

/// The row-major place of `index` in a small tensor. Ranks line up at their ends, and a dimension
/// of size 1 takes any index, as in broadcasting.
int64_t place_of(const Ints& index, const Dims& sizes);
/// Steps to the next index of a small tensor.
void advance(Ints& index, const Dims& sizes);

/// A tensor whose element at each index is `element_at(index)`, if it is small.
template <class ElementAt>
Tensor tabulate(const Dims& sizes, DType dtype, ElementAt element_at) {
  const int64_t count = small_count(sizes);
  Values elements;
  elements.reserve(count);
  for (Ints index(sizes.size(), 0); std::ssize(elements) < count; advance(index, sizes)) {
    elements.push_back(element_at(index));
  }
  return tensor_of(sizes, dtype, std::move(elements));
}

/// The element of `input` at `index`, broadcast, or none.
const Value& element_at(Input input, const Ints& index);

}  // namespace symshape::onnx

#include "ops/onnx/tensors.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <utility>

namespace symshape::onnx {

void Input::refuse() const {
  throw Error(ErrorKind::invalid_argument, present() ? "a tensor is needed, not " + tensor_->str()
                                                     : "an input that is needed is absent");
}

Tensor tensor_of(const Dims& sizes, DType dtype, TensorKind kind) {
  Tensor made(Storage(), Layout{sizes}, dtype);
  detail::impl(made).kind = kind;
  return made;
}

Tensor tensor_of(const Dims& sizes, DType dtype, Values elements) {
  const auto is_unknown = [](const Value& element) { return element.is_none(); };
  if (std::all_of(elements.begin(), elements.end(), is_unknown)) return tensor_of(sizes, dtype);
  Tensor made(dense_layout(sizes), dtype);
  set_contents(made, std::move(elements));
  detail::impl(made).kind = TensorKind::sizes_only;
  return made;
}

Tensor like(Input input, DType dtype) {
  if (input.dtype() == dtype && input.elements().empty()) return input.tensor();
  return input.ranked() ? tensor_of(input.sizes(), dtype) : unranked(dtype);
}

Tensor reshaped(Input input, const Dims& sizes) {
  const std::span<const Value> elements = input.elements();
  if (elements.empty() || small_count(sizes) != std::ssize(elements)) {
    return tensor_of(sizes, input.dtype());
  }
  Layout layout = dense_layout(sizes);
  layout.offset = input.tensor().storage_offset();
  Tensor made(input.tensor().storage(), std::move(layout), input.dtype());
  detail::impl(made).kind = TensorKind::sizes_only;
  return made;
}

int64_t small_count(const Dims& sizes) {
  int64_t count = 1;
  for (const SymInt size : sizes) {
    count *= std::min(size.concrete().value_or(0), kMaxContents + 1);
    if (count <= 0 || count > kMaxContents) return 0;
  }
  return count;
}

int64_t place_of(const Ints& index, const Dims& sizes) {
  const std::size_t skipped = index.size() - sizes.size();
  int64_t place = 0;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (!sizes[d].is(1)) place = place * *sizes[d].concrete() + index[skipped + d];
  }
  return place;
}

void advance(Ints& index, const Dims& sizes) {
  for (std::size_t d = sizes.size(); d-- > 0 && sizes[d].is(++index[d]);) index[d] = 0;
}

const Value& element_at(Input input, const Ints& index) {
  static const Value kUnknown;
  const std::span<const Value> elements = input.elements();
  return elements.empty() ? kUnknown : elements[place_of(index, input.sizes())];
}

}  // namespace symshape::onnx

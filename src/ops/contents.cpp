#include <symshape/contents.hpp>
#include <symshape/error.hpp>
#include <utility>

#include "tensor/tensor_impl.hpp"

namespace symshape {

struct detail::Contents {
  DType dtype;
  /// By place in the storage.
  Values elements;
};

namespace {

/// Where each element lies in the storage, if they are few and lie among its first `kMaxContents`.
std::optional<Ints> places_of(const Layout& layout) {
  const auto is_small = [](SymInt value) {
    const std::int64_t number = value.concrete().value_or(-1);
    return number >= 0 && number <= kMaxContents;
  };
  for (const SymInt size : layout.sizes) {
    if (size.is(0)) return Ints();
  }
  if (!is_small(layout.offset) || layout.offset.is(kMaxContents)) return std::nullopt;
  Ints places{*layout.offset.concrete()};
  for (std::int64_t d = 0; d < layout.rank(); ++d) {
    if (layout.sizes[d].is(1)) continue;
    if (!is_small(layout.sizes[d]) || !is_small(layout.strides[d])) return std::nullopt;
    const std::int64_t size = *layout.sizes[d].concrete();
    const std::int64_t stride = *layout.strides[d].concrete();
    if (places.ssize() * size > kMaxContents) return std::nullopt;
    Ints finer;
    for (const std::int64_t place : places) {
      for (std::int64_t step = 0; step < size; ++step) finer.push_back(place + step * stride);
    }
    if (finer.back() >= kMaxContents) return std::nullopt;
    places = std::move(finer);
  }
  return places;
}

/// The number of elements of a small constant layout that has them in a row from its offset on.
std::optional<std::int64_t> row_length(const Layout& layout) {
  std::int64_t length = 1;
  for (std::int64_t d = layout.rank(); d-- > 0;) {
    const std::int64_t size = layout.sizes[d].concrete().value_or(-1);
    if (size == 1) continue;
    if (size < 0 || size > kMaxContents || !layout.strides[d].is(length)) return std::nullopt;
    length *= size;
    if (length > kMaxContents) return std::nullopt;
  }
  return length;
}

/// Whether the elements of `tensor` are just what its storage holds.
bool reads_storage_plainly(const Tensor& tensor) {
  const bool is_dense =
      tensor.kind() == TensorKind::strided || tensor.kind() == TensorKind::sizes_only;
  return tensor.storage() && is_dense && !is_complex(tensor.dtype()) &&
         !tensor.has(TensorFlag::neg);
}

bool can_be_filled(const Tensor& tensor) {
  return reads_storage_plainly(tensor) && !detail::impl(tensor.storage()).may_be;
}

const Values* stored_elements(const Tensor& tensor) {
  if (!tensor.storage()) return nullptr;
  const detail::Contents* stored = detail::impl(tensor.storage()).contents.get();
  const bool readable =
      stored != nullptr && stored->dtype == tensor.dtype() && reads_storage_plainly(tensor);
  return readable ? &stored->elements : nullptr;
}

void conform_element(Value& value, DType dtype) {
  if (value.is_none()) return;
  if (dtype == DType::boolean) {
    if (value.kind() != Value::Kind::boolean) value = value.as_bool();
  } else if (is_inexact(dtype)) {
    if (value.kind() != Value::Kind::floating) value = value.as_float();
  } else if (value.kind() != Value::Kind::integer) {
    value = value.as_int();
  }
}

bool starts_its_storage(const Layout& layout) { return layout.offset.is(0) && row_length(layout); }

}  // namespace

std::optional<std::int64_t> contents_capacity(const Tensor& tensor) {
  if (!can_be_filled(tensor)) return std::nullopt;
  if (starts_its_storage(tensor.layout())) return row_length(tensor.layout());
  const std::optional<Ints> places = places_of(tensor.layout());
  return places ? std::optional(places->ssize()) : std::nullopt;
}

void set_contents(const Tensor& tensor, Values elements) {
  const std::optional<std::int64_t> count = contents_capacity(tensor);
  if (!count) return;
  if (*count != std::ssize(elements)) {
    throw Error(ErrorKind::invalid_argument, tensor.str() + " has " + std::to_string(*count) +
                                                 " elements, not " +
                                                 std::to_string(elements.size()));
  }
  for (Value& element : elements) conform_element(element, tensor.dtype());
  if (*count > 0 && !starts_its_storage(tensor.layout())) {
    const Ints places = places_of(tensor.layout()).value();
    Values placed(places.back() + 1);
    for (std::size_t n = 0; n < places.size(); ++n) placed[places[n]] = std::move(elements[n]);
    elements = std::move(placed);
  }
  detail::impl(tensor.storage()).contents =
      std::make_shared<detail::Contents>(detail::Contents{tensor.dtype(), std::move(elements)});
}

void forget_contents(const Tensor& tensor) {
  if (tensor.storage()) detail::origin_of(tensor.storage()).contents.reset();
}

std::optional<Values> contents(const Tensor& tensor) {
  const Values* stored = stored_elements(tensor);
  if (stored == nullptr) return std::nullopt;
  const std::optional<Ints> places = places_of(tensor.layout());
  if (!places) return std::nullopt;
  Values elements;
  elements.reserve(places->size());
  for (const std::int64_t place : *places) {
    elements.push_back(place < std::ssize(*stored) ? (*stored)[place] : Value());
  }
  return elements;
}

std::span<const Value> borrowed_contents(const Tensor& tensor) {
  const Values* stored = stored_elements(tensor);
  if (stored == nullptr) return {};
  const std::optional<std::int64_t> length = row_length(tensor.layout());
  const std::int64_t first = tensor.storage_offset().concrete().value_or(-1);
  if (!length || first < 0 || first > std::ssize(*stored) - *length) return {};
  return std::span(*stored).subspan(first, *length);
}

std::optional<Dims> integer_contents(const Tensor& tensor) {
  if (is_inexact(tensor.dtype())) return std::nullopt;
  const std::optional<Values> elements = contents(tensor);
  if (!elements) return std::nullopt;
  Dims numbers;
  for (const Value& element : *elements) {
    if (element.is_none()) return std::nullopt;
    numbers.push_back(element.as_int());
  }
  return numbers;
}

}  // namespace symshape

#include "ops/onnx/containers.hpp"

#include <memory>
#include <utility>

#include "tensor/tensor_impl.hpp"

namespace symshape::onnx {
namespace {

template <class Content>
struct Box final : detail::WrapperState {
  explicit Box(Content content) : content(std::move(content)) {}
  Content content;
};

template <class Content>
Tensor boxed_as(TensorKind kind, const Dims& sizes, Content content) {
  Tensor value = tensor_of(sizes, content.dtype, kind);
  detail::impl(value).extend().wrapper_state = std::make_shared<Box<Content>>(std::move(content));
  return value;
}

template <class Content>
const Content* unboxed(const Tensor& value) {
  const auto& extras = value.defined() ? detail::impl(value).extras.get() : nullptr;
  const auto* box =
      extras ? dynamic_cast<const Box<Content>*>(extras->wrapper_state.get()) : nullptr;
  return box != nullptr ? &box->content : nullptr;
}

}  // namespace

Pattern Pattern::of(Input tensor) {
  if (!tensor.ranked()) return {};
  return {true, Entries(tensor.sizes().begin(), tensor.sizes().end())};
}

bool Pattern::widen(const Pattern& other) {
  if (!other.ranked || other.sizes.size() != sizes.size()) return std::exchange(*this, {}).ranked;
  bool changed = false;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (!sizes[d] || (other.sizes[d] && other.sizes[d]->identical(*sizes[d]))) continue;
    sizes[d].reset();
    changed = true;
  }
  return changed;
}

Tensor Pattern::instance(ShapeEnv& env, DType dtype) const {
  if (!ranked) return unranked(dtype);
  Dims own;
  for (const std::optional<SymInt>& size : sizes)
    own.push_back(size ? *size : env.unbacked("", {.min = 0}));
  return tensor_of(own, dtype);
}

Sequence Sequence::of(DType dtype, Tensors items) {
  Sequence sequence{dtype, items.size()};
  for (const Tensor& item : items) sequence.admit(Pattern::of(item));
  sequence.items = std::move(items);
  return sequence;
}

bool Sequence::admit(const std::optional<Pattern>& other) {
  if (!other) return false;
  if (pattern) return pattern->widen(*other);
  pattern = other;
  return true;
}

Tensor boxed(Sequence sequence) {
  const Dims sizes{sequence.length};
  return boxed_as(TensorKind::sequence, sizes, std::move(sequence));
}

Tensor boxed(Optional optional) { return boxed_as(TensorKind::optional, {}, std::move(optional)); }

const Sequence& sequence_in(const Tensor& value) {
  if (const Sequence* sequence = unboxed<Sequence>(value)) return *sequence;
  throw Error(ErrorKind::invalid_argument, "a sequence is needed, not " + value.str());
}

Optional optional_in(const Tensor& value) {
  if (const Optional* optional = unboxed<Optional>(value)) return *optional;
  return {value.defined() ? value.dtype() : kDefaultFloat, value.defined(), value};
}

}  // namespace symshape::onnx

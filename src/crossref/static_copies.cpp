#include "crossref/static_copies.hpp"

#include <unordered_map>

#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

class Copier {
 public:
  explicit Copier(ShapeEnv& env) : env_(env) {}

  bool failed() const { return failed_; }

  Value copy(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::boolean:
        return hint(value.as_bool(), false);
      case Value::Kind::integer:
        return copy(value.as_int());
      case Value::Kind::floating:
        return hint(value.as_float(), 0.0);
      case Value::Kind::tensor:
        return copy(value.as_tensor());
      case Value::Kind::list: {
        Values items;
        for (const Value& item : value.as_list()) items.push_back(copy(item));
        return items;
      }
      default:
        return value;
    }
  }

 private:
  template <class Symbolic, class Plain>
  Plain hint(Symbolic value, Plain otherwise) {
    const std::optional<Plain> found = env_.hint(value);
    failed_ |= !found;
    return found.value_or(otherwise);
  }

  SymInt copy(SymInt value) { return hint(value, std::int64_t{0}); }

  Storage copy(const Storage& storage) {
    Storage& made = storages_[&impl(storage)];
    if (!made) made = Storage(copy(storage.bytes()));
    return made;
  }

  Tensor copy(const Tensor& tensor) {
    if (const auto found = tensors_.find(tensor.identity()); found != tensors_.end()) {
      return found->second;
    }
    if (tensor.kind() != TensorKind::strided || tensor.wrapper() != nullptr || !tensor.storage() ||
        !tensor.inner_tensors().empty()) {
      failed_ = true;
      return {};
    }
    Layout layout = tensor.layout();
    for (SymInt& size : layout.sizes) size = copy(size);
    for (SymInt& stride : layout.strides) stride = copy(stride);
    layout.offset = copy(layout.offset);
    layout.exact = hint(layout.exact, false);

    const Tensor made(copy(tensor.storage()), layout, tensor.dtype(), tensor.device());
    impl(made).flags = impl(tensor).flags;
    impl(made).view_creation = tensor.view_creation();
    if (tensor.base().defined()) impl(made).base = copy(tensor.base());
    return tensors_[tensor.identity()] = made;
  }

  ShapeEnv& env_;
  std::unordered_map<const void*, Tensor> tensors_;
  std::unordered_map<const void*, Storage> storages_;
  bool failed_ = false;
};

}  // namespace

std::optional<Values> static_copies(ShapeEnv& env, Arguments arguments) {
  Copier copier(env);
  Values copies;
  for (const Value& argument : arguments) copies.push_back(copier.copy(argument));
  if (copier.failed()) return std::nullopt;
  return copies;
}

}  // namespace symshape::detail

#include "ops/call_key.hpp"

#include <algorithm>
#include <bit>

#include "env/access.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

/// Comes before a number that could be taken for a plain size.
enum Escape : std::uint64_t {
  kSymbolicNext = ~std::uint64_t{0},
  kNegativeNext = kSymbolicNext - 1
};

}  // namespace

template <class... Parts>
void CallKey::add_bytes(Parts... parts) {
  static_assert(sizeof...(parts) <= sizeof(std::uint64_t));
  std::uint64_t word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(parts)), ...);
  words_.push_back(word);
}

bool CallKey::can_describe(const Tensor& tensor) {
  const TensorImpl& self = impl(tensor);
  if (self.kind != TensorKind::strided || self.extras || !self.storage) return false;
  const StorageImpl& storage = impl(self.storage);
  // A rule that reads the size of a storage marks it as addressed.
  return !storage.contents && !storage.may_be && storage.possible_aliases.empty() &&
         !storage.addressed;
}

bool CallKey::describe(const Context& context, const Operator& op, Arguments arguments) {
  const Env& env = SymAccess::env(context.env());
  const Modes& modes = context.modes();
  words_.assign({reinterpret_cast<std::uintptr_t>(&op), env.records().size(),
                 env.symbols().entries().size()});
  add_bytes(modes.grad, modes.inference, modes.autocast.has_value(),
            modes.autocast.value_or(DType()));
  return std::ranges::all_of(arguments, [&](const Value& value) { return add_value(value); });
}

std::uint64_t CallKey::hash() const {
  std::uint64_t hash = 0;
  for (const std::uint64_t word : words_) hash = (hash + word) * 0x9e3779b97f4a7c15;
  return hash;
}

void CallKey::add_integer(SymInt value) {
  if (const std::optional<std::int64_t> number = value.concrete()) {
    if (*number < 0) words_.push_back(kNegativeNext);
    words_.push_back(static_cast<std::uint64_t>(*number));
  } else {
    words_.push_back(kSymbolicNext);
    words_.push_back(SymAccess::key(value));
  }
}

void CallKey::add_condition(SymBool value) {
  if (value.is_concrete()) return add_bytes(value.is(true));
  words_.insert(words_.end(),
                {kSymbolicNext, SymAccess::key(value), SymAccess::defined_key(value)});
}

bool CallKey::add_tensor(const Tensor& tensor) {
  if (!can_describe(tensor)) return false;
  const TensorImpl& self = impl(tensor);
  const bool is_view = self.base.defined();
  add_bytes(self.layout.rank(), self.dtype, self.flags, self.view_creation, self.loose_when_empty,
            self.always_contiguous, is_view, is_view ? impl(self.base).flags : 0);
  add_bytes(self.device.type, self.device.index >> 8, self.device.index);
  words_.push_back(static_cast<std::uint64_t>(self.layout_guards));
  words_.push_back(static_cast<std::uint64_t>(impl(self.storage).aliasing_guards));
  for (const SymInt size : self.layout.sizes) add_integer(size);
  for (const SymInt stride : self.layout.strides) add_integer(stride);
  add_integer(self.layout.offset);
  add_condition(self.layout.exact);
  return true;
}

bool CallKey::add_value(const Value& value) {
  add_bytes(value.kind());
  switch (value.kind()) {
    case Value::Kind::none:
      return true;
    case Value::Kind::boolean:
      add_condition(value.as_bool());
      return true;
    case Value::Kind::integer:
      add_integer(value.as_int());
      return true;
    case Value::Kind::floating: {
      const std::optional<double> number = value.as_float().concrete();
      if (number) words_.push_back(std::bit_cast<std::uint64_t>(*number));
      return number.has_value();
    }
    case Value::Kind::string:
      words_.push_back(value.as_string().size());
      for (const char c : value.as_string()) add_bytes(c);
      return true;
    case Value::Kind::tensor:
      return add_tensor(value.as_tensor());
    case Value::Kind::dtype:
      add_bytes(value.as_dtype());
      return true;
    case Value::Kind::device:
      add_bytes(value.as_device().type, value.as_device().index >> 8, value.as_device().index);
      return true;
    case Value::Kind::memory_format:
      add_bytes(value.as_memory_format());
      return true;
    case Value::Kind::tensor_kind:
      add_bytes(value.as_tensor_kind());
      return true;
    case Value::Kind::list:
      words_.push_back(value.as_list().size());
      return std::ranges::all_of(value.as_list(),
                                 [&](const Value& item) { return add_value(item); });
    case Value::Kind::complex:
      break;
  }
  return false;
}

}  // namespace symshape::detail

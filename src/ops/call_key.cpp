#include "ops/call_key.hpp"

#include <bit>

#include "env/access.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

using KeyWord = std::uint64_t;

// These come before a number that could be taken for a plain size.
constexpr KeyWord kSymbolicNext = ~KeyWord{0};
constexpr KeyWord kNegativeNext = kSymbolicNext - 1;

/// One byte of each part.
template <class... Parts>
KeyWord packed_bytes(Parts... parts) {
  static_assert(sizeof...(parts) <= sizeof(KeyWord));
  KeyWord word = 0;
  ((word = word << 8 | static_cast<std::uint8_t>(parts)), ...);
  return word;
}

KeyWord device_word(Device device) {
  return packed_bytes(device.type, device.index >> 8, device.index);
}

/// Writes one or two words.
inline void put_integer(KeyWord*& out, SymInt value) {
  const std::int64_t number = value.concrete().value_or(-1);
  if (number < 0) *out++ = value.is_concrete() ? kNegativeNext : kSymbolicNext;
  *out++ = value.is_concrete() ? static_cast<KeyWord>(number) : SymAccess::key(value);
}

/// Writes one or three words.
inline void put_condition(KeyWord*& out, SymBool value) {
  *out++ = value.is_concrete() ? static_cast<KeyWord>(value.is(true)) : kSymbolicNext;
  if (value.is_concrete()) return;
  *out++ = SymAccess::key(value);
  *out++ = SymAccess::defined_key(value);
}

}  // namespace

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
  size_ = 0;
  KeyWord* out = room_for(4);
  *out++ = reinterpret_cast<std::uintptr_t>(&op);
  *out++ = env.records().size();
  *out++ = env.symbols().entries().size();
  *out++ = packed_bytes(modes.grad, modes.inference, modes.autocast.has_value(),
                        modes.autocast.value_or(DType()), modes.autocast_device.has_value(),
                        modes.autocast_device.value_or(DeviceType()), context.cpu_backend());
  end_at(out);
  return add_values(arguments);
}

inline KeyWord* CallKey::room_for(std::size_t count) {
  if (buffer_.size() < size_ + count) buffer_.resize(2 * (size_ + count));
  return buffer_.data() + size_;
}

bool CallKey::add_values(Arguments values) {
  for (const Value& value : values) {
    if (!(value.is_tensor() ? add_tensor(value.as_tensor()) : add_value(value))) return false;
  }
  return true;
}

bool CallKey::add_tensor(const Tensor& tensor) {
  if (!can_describe(tensor)) return false;
  const TensorImpl& self = impl(tensor);
  const bool is_view = self.base.defined();
  KeyWord* out = room_for(9 + 4 * self.layout.sizes.size());
  *out++ = device_word(self.device) << 8 | packed_bytes(Value::Kind::tensor);
  *out++ = packed_bytes(self.layout.rank(), self.dtype, self.flags, self.view_creation,
                        self.loose_when_empty, self.always_contiguous, is_view,
                        is_view ? impl(self.base).flags : 0);
  *out++ = static_cast<KeyWord>(self.layout_guards);
  *out++ = static_cast<KeyWord>(impl(self.storage).aliasing_guards);
  for (const SymInt size : self.layout.sizes) put_integer(out, size);
  for (const SymInt stride : self.layout.strides) put_integer(out, stride);
  put_integer(out, self.layout.offset);
  put_condition(out, self.layout.exact);
  end_at(out);
  return true;
}

bool CallKey::add_value(const Value& value) {
  KeyWord* out = room_for(4 + (value.kind() == Value::Kind::string ? value.as_string().size() : 0));
  *out++ = packed_bytes(value.kind());
  switch (value.kind()) {
    case Value::Kind::none:
      break;
    case Value::Kind::boolean:
      put_condition(out, value.as_bool());
      break;
    case Value::Kind::integer:
      put_integer(out, value.as_int());
      break;
    case Value::Kind::floating: {
      const std::optional<double> number = value.as_float().concrete();
      if (!number) return false;
      *out++ = std::bit_cast<KeyWord>(*number);
      break;
    }
    case Value::Kind::string:
      *out++ = value.as_string().size();
      for (const char c : value.as_string()) *out++ = packed_bytes(c);
      break;
    case Value::Kind::dtype:
      *out++ = packed_bytes(value.as_dtype());
      break;
    case Value::Kind::device:
      *out++ = device_word(value.as_device());
      break;
    case Value::Kind::memory_format:
      *out++ = packed_bytes(value.as_memory_format());
      break;
    case Value::Kind::tensor_kind:
      *out++ = packed_bytes(value.as_tensor_kind());
      break;
    case Value::Kind::list:
      *out++ = value.as_list().size();
      end_at(out);
      return add_values(value.as_list());
    default:
      return false;
  }
  end_at(out);
  return true;
}

}  // namespace symshape::detail

#include <algorithm>
#include <cstring>
#include <new>
#include <symshape/error.hpp>
#include <symshape/value.hpp>
#include <utility>

#include "base/python_text.hpp"

namespace symshape {
namespace {

/// The largest of the kinds that own nothing, so that one copy serves them all.
constexpr std::size_t kPlainSize = sizeof(SymBool);
static_assert(kPlainSize >= sizeof(SymInt) && kPlainSize >= sizeof(Complex));

[[noreturn]] void throw_kind(const char* expected, const Value& found) {
  throw Error(ErrorKind::invalid_argument,
              std::string("expected ") + expected + ", got " + found.str());
}

/// Lists are printed, flattened and freed by recursion, and may share their parts.
constexpr std::size_t kMaxListNesting = 256;
constexpr std::size_t kMaxUnfoldedItems = std::size_t{1} << 22;

/// What a list's pointer points to.
struct MeasuredList : Values {
  explicit MeasuredList(Values&& items) : Values(std::move(items)), unfolded(size()) {}

  std::size_t depth = 1;
  std::size_t unfolded;
};

template <class Items>
Values boxed(const Items& items) {
  return Values(items.begin(), items.end());
}

void flatten_into(const Value& value, Values& flat) {
  if (!value.is_list()) return flat.push_back(value);
  for (const Value& item : value.as_list()) flatten_into(item, flat);
}

}  // namespace

Value::Value(Tensor value) : integer_() {
  if (!value.defined()) return;
  kind_ = Kind::tensor;
  new (&tensor_) Tensor(std::move(value));
}

Value::Value(std::string_view text)
    : kind_(Kind::string), string_(std::make_shared<const std::string>(text)) {}
Value::Value(const std::string& text) : Value(std::string_view(text)) {}
Value::Value(const char* text) : Value(std::string_view(text)) {}

Value::Value(Values items) : integer_() {
  auto list = std::make_shared<MeasuredList>(std::move(items));
  for (const Value& item : *list) {
    if (!item.is_list()) continue;
    const auto& inner = static_cast<const MeasuredList&>(*item.list_);
    list->depth = std::max(list->depth, inner.depth + 1);
    list->unfolded += inner.unfolded;
  }
  if (list->depth > kMaxListNesting) {
    throw Error(ErrorKind::limit,
                "lists nest at most " + std::to_string(kMaxListNesting) + " deep");
  }
  if (list->unfolded > kMaxUnfoldedItems) {
    throw Error(ErrorKind::limit, "a list may hold " + std::to_string(kMaxUnfoldedItems) +
                                      " items, counting those of the lists in it");
  }
  kind_ = Kind::list;
  new (&list_) decltype(list_)(std::move(list));
}

Value::Value(const Dims& items) : Value(boxed(items)) {}
Value::Value(const Ints& items) : Value(boxed(items)) {}
Value::Value(const Tensors& items) : Value(boxed(items)) {}

Value::Value(const Value& other) noexcept : kind_(other.kind_) {
  switch (kind_) {
    case Kind::tensor:
      new (&tensor_) Tensor(other.tensor_);
      break;
    case Kind::string:
      new (&string_) decltype(string_)(other.string_);
      break;
    case Kind::list:
      new (&list_) decltype(list_)(other.list_);
      break;
    default:
      std::memcpy(static_cast<void*>(&boolean_), &other.boolean_, kPlainSize);
  }
}

Value::Value(Value&& other) noexcept { adopt(std::move(other)); }

Value& Value::operator=(Value other) noexcept {
  this->~Value();
  return *new (this) Value(std::move(other));
}

Value::~Value() {
  if (kind_ == Kind::tensor) tensor_.~Tensor();
  if (kind_ == Kind::string) string_.~shared_ptr();
  if (kind_ == Kind::list) list_.~shared_ptr();
}

void Value::adopt(Value&& other) noexcept {
  kind_ = other.kind_;
  switch (kind_) {
    case Kind::tensor:
      new (&tensor_) Tensor(std::move(other.tensor_));
      break;
    case Kind::string:
      new (&string_) decltype(string_)(std::move(other.string_));
      break;
    case Kind::list:
      new (&list_) decltype(list_)(std::move(other.list_));
      break;
    default:
      std::memcpy(static_cast<void*>(&boolean_), &other.boolean_, kPlainSize);
      return;
  }
  // What is left is an empty handle, which needs no destructor.
  other.kind_ = Kind::none;
}

SymBool Value::as_bool() const {
  if (kind_ == Kind::integer) return integer_ != 0;
  if (kind_ != Kind::boolean) throw_kind("a boolean", *this);
  return boolean_;
}

SymInt Value::as_int() const {
  if (kind_ == Kind::integer) return integer_;
  if (kind_ != Kind::boolean) throw_kind("an integer", *this);
  return select(boolean_, SymInt(1), SymInt(0));
}

SymFloat Value::as_float() const {
  if (kind_ == Kind::floating) return floating_;
  if (kind_ != Kind::boolean && kind_ != Kind::integer) throw_kind("a real number", *this);
  return to_float(as_int());
}

Complex Value::as_complex() const {
  if (kind_ != Kind::complex) throw_kind("a complex number", *this);
  return complex_;
}

std::string_view Value::as_string() const {
  if (kind_ != Kind::string) throw_kind("a string", *this);
  return *string_;
}

const Tensor& Value::as_tensor() const& {
  if (kind_ == Kind::tensor) return tensor_;
  if (kind_ != Kind::none) throw_kind("a tensor", *this);
  static const Tensor kUndefined;
  return kUndefined;
}

DType Value::as_dtype() const {
  if (kind_ != Kind::dtype) throw_kind("a dtype", *this);
  return dtype_;
}

Device Value::as_device() const {
  if (kind_ != Kind::device) throw_kind("a device", *this);
  return device_;
}

MemoryFormat Value::as_memory_format() const {
  if (kind_ != Kind::memory_format) throw_kind("a memory format", *this);
  return memory_format_;
}

TensorKind Value::as_tensor_kind() const {
  if (kind_ != Kind::tensor_kind) throw_kind("a layout", *this);
  return tensor_kind_;
}

std::span<const Value> Value::as_list() const {
  if (kind_ != Kind::list) throw_kind("a list", *this);
  return *list_;
}

std::string Value::str() const {
  switch (kind_) {
    case Kind::none:
      return "None";
    case Kind::boolean:
      return boolean_.str();
    case Kind::integer:
      return integer_.str();
    case Kind::floating:
      return floating_.str();
    case Kind::complex:
      return "complex(" + SymFloat(complex_.real).str() + ", " + SymFloat(complex_.imag).str() +
             ')';
    case Kind::string:
      return detail::python_quoted(*string_);
    case Kind::tensor:
      return tensor_.str();
    case Kind::dtype:
      return std::string(name(dtype_));
    case Kind::device:
      return name(device_);
    case Kind::memory_format:
      return std::string(name(memory_format_));
    case Kind::tensor_kind:
      return std::string(name(tensor_kind_));
    case Kind::list:
      break;
  }
  std::string text = "[";
  for (const Value& item : *list_) {
    if (text.size() > 1) text += ", ";
    text += item.str();
  }
  return text + ']';
}

Value list(std::initializer_list<Value> items) { return Values(items); }

Values flatten(const Value& value) {
  Values flat;
  flatten_into(value, flat);
  return flat;
}

}  // namespace symshape

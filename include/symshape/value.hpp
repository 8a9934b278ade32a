#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/sym.hpp>
#include <symshape/tensor.hpp>
#include <vector>

namespace symshape {

struct Complex {
  double real = 0;
  double imag = 0;
};

/// An argument or a result of an operator. Copies are cheap. Reading it as another kind than it is
/// throws `invalid_argument`.
class SYMSHAPE_API Value {
 public:
  enum class Kind : std::uint8_t {
    none,
    boolean,
    integer,
    floating,
    complex,
    string,
    tensor,
    dtype,
    device,
    memory_format,
    tensor_kind,
    list,  ///< Also a tuple of results.
  };

  Value() noexcept : integer_() {}
  Value(SymBool value) : kind_(Kind::boolean), boolean_(value) {}
  Value(SymInt value) : kind_(Kind::integer), integer_(value) {}
  Value(SymFloat value) : kind_(Kind::floating), floating_(value) {}
  template <std::integral Int>
  Value(Int value) : Value(std::conditional_t<std::same_as<Int, bool>, SymBool, SymInt>(value)) {}
  Value(double value) : Value(SymFloat(value)) {}
  Value(Complex value) : kind_(Kind::complex), complex_(value) {}
  Value(DType value) : kind_(Kind::dtype), dtype_(value) {}
  Value(Device value) : kind_(Kind::device), device_(value) {}
  Value(MemoryFormat value) : kind_(Kind::memory_format), memory_format_(value) {}
  Value(TensorKind value) : kind_(Kind::tensor_kind), tensor_kind_(value) {}
  /// An undefined tensor gives none.
  Value(Tensor value);
  Value(std::string_view text);
  Value(const std::string& text);
  Value(const char* text);
  Value(std::nullptr_t) = delete;
  Value(std::vector<Value> items);
  Value(const Dims& items);
  Value(const Ints& items);
  Value(const Tensors& items);

  Value(const Value& other) noexcept;
  Value(Value&& other) noexcept;
  Value& operator=(Value other) noexcept;
  ~Value();

  Kind kind() const { return kind_; }
  bool is_none() const { return kind_ == Kind::none; }
  bool is_tensor() const { return kind_ == Kind::tensor; }
  bool is_list() const { return kind_ == Kind::list; }
  bool is_number() const { return kind_ >= Kind::boolean && kind_ <= Kind::complex; }

  SymBool as_bool() const;
  /// A boolean reads as 0 or 1.
  SymInt as_int() const;
  /// A boolean or an integer is converted.
  SymFloat as_float() const;
  Complex as_complex() const;
  std::string_view as_string() const SYMSHAPE_BORROWS;
  /// None reads as an undefined tensor.
  const Tensor& as_tensor() const&;
  Tensor as_tensor() const&& { return as_tensor(); }
  DType as_dtype() const;
  Device as_device() const;
  MemoryFormat as_memory_format() const;
  TensorKind as_tensor_kind() const;
  /// Valid while this value or a copy lives, so name the result of a call before looping over it.
  std::span<const Value> as_list() const SYMSHAPE_BORROWS;

  /// As Python would write it, with a tensor as `float32[n, 3]`.
  std::string str() const;

 private:
  void adopt(Value&& other) noexcept;

  Kind kind_ = Kind::none;
  union {
    SymBool boolean_;
    SymInt integer_;
    SymFloat floating_;
    Complex complex_;
    DType dtype_;
    Device device_;
    MemoryFormat memory_format_;
    TensorKind tensor_kind_;
    Tensor tensor_;
    std::shared_ptr<const std::string> string_;
    std::shared_ptr<const std::vector<Value>> list_;
  };
};

/// Compilers disagree on whether `Values{values}` is a copy; write `Values{Value(values)}` to nest.
using Values = std::vector<Value>;
/// One value for each parameter of an operator, in the schema's order.
using Arguments = std::span<const Value>;

struct NamedValue {
  std::string name;
  Value value;
};

/// `Value(Values{...})`, for a list written out in a call.
SYMSHAPE_API Value list(std::initializer_list<Value> items);
/// The items of `value` that are no lists, in order. It is its own single item if it is no list.
SYMSHAPE_API Values flatten(const Value& value);

/// Calls `visit` on each tensor in `value`, in order.
template <class Visit>
void for_each_tensor(const Value& value, Visit&& visit) {
  if (value.is_tensor()) {
    visit(value.as_tensor());
  } else if (value.is_list()) {
    for (const Value& item : value.as_list()) for_each_tensor(item, visit);
  }
}

/// `value` with each tensor replaced by what `change` makes of it, in order.
template <class Change>
Value map_tensors(const Value& value, Change&& change) {
  if (value.is_tensor()) return change(value.as_tensor());
  if (!value.is_list()) return value;
  Values items;
  items.reserve(value.as_list().size());
  for (const Value& item : value.as_list()) items.push_back(map_tensors(item, change));
  return items;
}

}  // namespace symshape

#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/value.hpp>

// The types of the parameters in aten.hpp. Each takes what its schema's type does, and a `Value`,
// whose kind is checked in the call. `{}` leaves an argument out: it is then the schema's default,
// or else none or an empty list.

namespace symshape::typed {

class Argument {
 public:
  /// Null if it is left out.
  const Value* given() const { return given_ ? &value_ : nullptr; }

 protected:
  Argument() = default;
  explicit Argument(Value value) : value_(std::move(value)), given_(true) {}

 private:
  Value value_;
  bool given_ = false;
};

/// An argument that converts to one of `Accepted`, or an optional one.
template <class... Accepted>
class OneOf : public Argument {
 public:
  OneOf() = default;
  template <class T>
    requires(std::same_as<T, Value> || ... || std::convertible_to<const T&, Accepted>)
  OneOf(const T& value) : Argument(Value(value)) {}
  template <class T>
    requires(std::convertible_to<const T&, Accepted> || ...)
  OneOf(const std::optional<T>& value) : Argument(value ? Value(*value) : Value()) {}
};

/// A list that may also be written in braces.
template <class Item, class... Accepted>
class ListOf : public OneOf<Values, Accepted...> {
 public:
  using OneOf<Values, Accepted...>::OneOf;
  ListOf() = default;
  ListOf(std::initializer_list<Item> items)
      : OneOf<Values, Accepted...>(Values(items.begin(), items.end())) {}
};

using Bool = OneOf<SymBool>;
using Int = OneOf<SymInt>;
using Float = OneOf<SymFloat, SymInt>;
using Scalar = OneOf<SymBool, SymInt, SymFloat, Complex>;
using String = OneOf<std::string_view>;
/// A number may stand for a tensor.
using Operand = OneOf<Tensor, SymBool, SymInt, SymFloat, Complex>;
using Type = OneOf<DType>;
using Place = OneOf<Device>;
using Kind = OneOf<TensorKind>;
using Format = OneOf<MemoryFormat>;
using Other = OneOf<>;
using BoolList = ListOf<SymBool>;
using IntList = ListOf<SymInt, Dims, Ints>;
using FloatList = ListOf<SymFloat>;
using ScalarList = ListOf<Value>;
using OperandList = ListOf<Tensor, Tensors>;

using Given = std::initializer_list<const Argument*>;
/// Calls the built-in overload `name`. `arguments` has an item for each of its parameters.
SYMSHAPE_API Value call(Context& context, const char* name, Given arguments);
SYMSHAPE_API Tensor call_for_tensor(Context& context, const char* name, Given arguments);
SYMSHAPE_API Tensors call_for_tensors(Context& context, const char* name, Given arguments);

}  // namespace symshape::typed

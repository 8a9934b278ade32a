#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/op_context.hpp>
#include <symshape/value.hpp>
#include <type_traits>
#include <utility>
#include <vector>

// Turns boxed arguments into the parameters of a typed rule. A rule may take, by value or by const
// reference:
//
//   Tensor                       none is undefined, and a number is a 0-d `wrapped_number`
//   Tensors                      `Tensor[]` and `Tensor?[]`
//   SymInt, SymFloat, SymBool, Dims
//   std::int64_t, double, bool, Ints, std::vector<double>      these guard a symbolic value
//   std::string_view, DType, Device, MemoryFormat, TensorKind
//   std::optional of any of those
//   Value                        anything, as it is: a `Scalar`, or a parameter that is not read
//
// It returns nothing, or anything that makes a `Value`: `Tensors` for a tuple or a list.

namespace symshape::detail {

template <class T>
struct As {};

SYMSHAPE_API Tensor unbox(OpContext& op, const Value& value, As<Tensor>);
SYMSHAPE_API Tensors unbox(OpContext& op, const Value& value, As<Tensors>);
SYMSHAPE_API SymInt unbox(OpContext& op, const Value& value, As<SymInt>);
SYMSHAPE_API SymFloat unbox(OpContext& op, const Value& value, As<SymFloat>);
SYMSHAPE_API SymBool unbox(OpContext& op, const Value& value, As<SymBool>);
SYMSHAPE_API Dims unbox(OpContext& op, const Value& value, As<Dims>);
SYMSHAPE_API std::int64_t unbox(OpContext& op, const Value& value, As<std::int64_t>);
SYMSHAPE_API double unbox(OpContext& op, const Value& value, As<double>);
SYMSHAPE_API bool unbox(OpContext& op, const Value& value, As<bool>);
SYMSHAPE_API Ints unbox(OpContext& op, const Value& value, As<Ints>);
SYMSHAPE_API std::vector<double> unbox(OpContext& op, const Value& value, As<std::vector<double>>);
SYMSHAPE_API std::string_view unbox(OpContext& op, const Value& value, As<std::string_view>);
SYMSHAPE_API DType unbox(OpContext& op, const Value& value, As<DType>);
SYMSHAPE_API Device unbox(OpContext& op, const Value& value, As<Device>);
SYMSHAPE_API MemoryFormat unbox(OpContext& op, const Value& value, As<MemoryFormat>);
SYMSHAPE_API TensorKind unbox(OpContext& op, const Value& value, As<TensorKind>);
inline const Value& unbox(OpContext&, const Value& value, As<Value>) { return value; }

template <class T, class Self>
std::optional<T> unbox(Self& op, const Value& value, As<std::optional<T>>) {
  if (value.is_none()) return std::nullopt;
  return unbox(op, value, As<T>{});
}

using ErasedFunction = void (*)();

struct TypedRule {
  Value (*call)(ErasedFunction rule, OpContext& op, const Value* arguments) = nullptr;
  ErasedFunction rule = nullptr;
  std::size_t arity = 0;
};

/// Its braces make the arguments unbox, and so guard, from left to right with every compiler.
template <class Result, class Self, class... Parameters>
struct OrderedCall {
  OrderedCall(ErasedFunction erased, Self& op,
              const std::remove_cvref_t<Parameters>&... parameters) {
    const auto rule = reinterpret_cast<Result (*)(Self&, Parameters...)>(erased);
    if constexpr (std::is_void_v<Result>) {
      rule(op, parameters...);
    } else {
      result = rule(op, parameters...);
    }
  }
  Value result;
};

template <class Result, class Self, class... Parameters>
Value call_unboxed(ErasedFunction rule, OpContext& op, [[maybe_unused]] const Value* arguments) {
  auto& self = static_cast<Self&>(op);
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return OrderedCall<Result, Self, Parameters...>{
        rule, self, unbox(self, arguments[kIndex], As<std::remove_cvref_t<Parameters>>{})...}
        .result;
  }(std::index_sequence_for<Parameters...>{});
}

/// A typed function whose first parameter is a `Self&`, which is or extends `OpContext`.
template <class Self>
struct TypedFunction : TypedRule {
  template <class Result, class... Parameters>
  TypedFunction(Result (*function)(Self&, Parameters...))
      : TypedRule{&call_unboxed<Result, Self, Parameters...>,
                  reinterpret_cast<ErasedFunction>(function), sizeof...(Parameters)} {}
};

}  // namespace symshape::detail

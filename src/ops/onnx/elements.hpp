#pragma once

#include <cstdint>
#include <symshape/op_context.hpp>

// ONNX's arithmetic on single elements. A result is none where it is unknown. The operands are not.

namespace symshape::onnx {

enum class Unary : std::uint8_t {
  abs,
  neg,
  sign,
  relu,
  floor,
  ceil,
  round,
  sqrt,
  reciprocal,
  logical_not,
};

/// From `equal` on they give booleans.
enum class Binary : std::uint8_t {
  add,
  sub,
  mul,
  div,
  mod,
  fmod,
  pow,
  min,
  max,
  equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  logical_and,
  logical_or,
  logical_xor,
};

/// `dtype` is that of the operands.
Value compute_element(OpContext& op, Unary operation, const Value& a, DType dtype);
Value compute_element(OpContext& op, Binary operation, const Value& a, const Value& b, DType dtype);
/// These also take none.
Value cast_element(OpContext& op, const Value& element, DType from, DType to);
Value select_element(SymBool condition, const Value& then, const Value& otherwise);

}  // namespace symshape::onnx

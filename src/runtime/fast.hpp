#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

#include "base/python_float.hpp"
#include "runtime/program.hpp"

// Runs code on 64-bit registers, and gives up wherever that might not be exact.

namespace symshape::runtime {

/// An operation other than a load or a logical one, on operands of 64 bits. Nothing if the result
/// needs more or does not exist. `execute` has the common ones inline.
std::optional<std::int64_t> rare_step(const Instruction& instruction, std::int64_t a,
                                      std::int64_t b);

/// `Op::real_op`, on the bits of doubles.
inline std::optional<std::int64_t> real_step(const Instruction& instruction, std::int64_t a,
                                             std::int64_t b) {
  const std::optional<double> result =
      apply_real(static_cast<detail::RealOp>(instruction.k), std::bit_cast<double>(a),
                 std::bit_cast<double>(b));
  return result ? std::optional(std::bit_cast<std::int64_t>(*result)) : std::nullopt;
}

/// The result of `Op::order`.
inline std::int64_t order_code(std::partial_ordering order) {
  if (order == std::partial_ordering::unordered) return 2;
  return order < 0 ? -1 : (order > 0 ? 1 : 0);
}

/// Runs `code` from instruction `first` on. `call` has the inputs that it reads, and `r` has a
/// place for each instruction.
[[gnu::always_inline]] inline Outcome execute(std::span<const Instruction> code, const Call& call,
                                              std::int64_t* r, std::size_t first = 0) {
  std::int64_t* next = r + first;
  for (const Instruction& i : code.subspan(first)) {
    std::int64_t value = 0;
    switch (i.op) {
      case Op::load_size:
        if (call.tensors[i.a].rank <= static_cast<std::int32_t>(i.b)) return Outcome::rejected;
        value = call.tensors[i.a].sizes[i.b];
        break;
      case Op::load_stride:
        if (call.tensors[i.a].rank <= static_cast<std::int32_t>(i.b)) return Outcome::rejected;
        value = call.tensors[i.a].strides[i.b];
        break;
      case Op::load_offset:
        value = call.tensors[i.a].storage_offset;
        break;
      case Op::load_header:
        value = static_cast<std::int64_t>(header_of(call.tensors[i.a].rank, call.tensors[i.a].tag));
        break;
      case Op::load_int:
        value = call.ints[i.a];
        break;
      case Op::load_float:
        __builtin_memcpy(&value, &call.floats[i.a], sizeof value);
        break;
      case Op::constant:
        value = i.k;
        break;
      case Op::big_constant:
        return Outcome::inexact;
      case Op::add_constant:
        if (__builtin_add_overflow(r[i.a], i.k, &value)) return Outcome::inexact;
        break;
      case Op::mul_constant:
        if (__builtin_mul_overflow(r[i.a], i.k, &value)) return Outcome::inexact;
        break;
      case Op::mul_add:
        if (__builtin_mul_overflow(r[i.b], i.k, &value) ||
            __builtin_add_overflow(r[i.a], value, &value)) {
          return Outcome::inexact;
        }
        break;
      case Op::mul:
        if (__builtin_mul_overflow(r[i.a], r[i.b], &value)) return Outcome::inexact;
        break;
      case Op::shift_right:
        value = r[i.a] >> i.k;
        break;
      case Op::mask:
        value = r[i.a] & i.k;
        break;
      case Op::div_constant:
        value = r[i.a] / i.k - (r[i.a] % i.k < 0 ? 1 : 0);
        break;
      case Op::mod_constant:
        value = r[i.a] % i.k;
        value += value < 0 ? i.k : 0;
        break;
      case Op::min:
        value = std::min(r[i.a], r[i.b]);
        break;
      case Op::max:
        value = std::max(r[i.a], r[i.b]);
        break;
      case Op::at_least:
        value = r[i.a] >= i.k;
        break;
      case Op::equals:
        value = r[i.a] == i.k;
        break;
      case Op::differs:
        value = r[i.a] != i.k;
        break;
      case Op::logical_and:
        value = r[i.a] & r[i.b];
        break;
      case Op::logical_or:
        value = r[i.a] | r[i.b];
        break;
      case Op::select:
        value = r[i.a] != 0 ? r[i.b] : r[i.k];
        break;
      default: {
        const std::optional<std::int64_t> result =
            i.op == Op::real_op ? real_step(i, r[i.a], r[i.b]) : rare_step(i, r[i.a], r[i.b]);
        if (!result) return Outcome::inexact;
        value = *result;
      }
    }
    if (!i.window.holds(value)) return Outcome::rejected;
    *next++ = value;
  }
  return Outcome::accepted;
}

/// Everything but the predicates. `function` is the program's machine code, or a copy of it.
bool accepts_numbers(const Program& program, MachineCode::Function function, const Call& call);

}  // namespace symshape::runtime

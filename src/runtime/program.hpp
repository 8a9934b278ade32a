#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/guard_program.hpp>
#include <symshape/source.hpp>
#include <vector>

#include "base/integer.hpp"

// The compiled form of guards. Instruction i writes register i, and reads only earlier ones.
// A register holds an integer, a boolean as 0 or 1, or the bits of a double.

namespace symshape::runtime {

using detail::Integer;

using Register = std::uint32_t;
inline constexpr Register kNoRegister = std::numeric_limits<Register>::max();

/// `a` and `b` are registers unless noted, and `k` is the instruction's constant.
enum class Op : std::uint8_t {
  // These read no register.
  load_size,    ///< Of tensor `a`, dimension `b`.
  load_stride,  ///< Likewise.
  load_offset,  ///< Of tensor `a`.
  load_header,  ///< The rank and tag of tensor `a`, as `header_of` packs them.
  load_int,     ///< Number `a`.
  load_float,   ///< Number `a`.
  constant,
  big_constant,  ///< `Program::big_constants[a]`.

  // These read `a`.
  add_constant,
  mul_constant,
  div_constant,  ///< `k` is positive, as in the next.
  mod_constant,
  shift_right,  ///< By `k`.
  mask,         ///< `a & k`.
  at_least,     ///< `a >= k`.
  equals,
  differs,
  to_whole,  ///< `k` is a `Rounding`.
  to_real,

  // These read `a` and `b`.
  mul_add,  ///< `a + k*b`.
  mul,
  floordiv,  ///< Up to `bit_xor` these are in the order of `IntOp`.
  mod,
  min,
  max,
  pow,
  shift_by,  ///< `a >> b`.
  bit_and,
  bit_or,
  bit_xor,
  truediv,
  order,    ///< Of the integer `a` against the real `b`: -1, 0 or 1, and 2 for a NaN.
  real_op,  ///< `k` is a `RealOp`. One of a single operand has it as both `a` and `b`.
  real_lt,
  real_le,
  real_eq,

  // In these, an operand that is not needed may lack a value.
  logical_and,
  logical_or,
  select,  ///< `b` if `a`, else register `k`.
};

constexpr bool reads_a(Op op) { return op >= Op::add_constant; }
constexpr bool reads_b(Op op) { return op >= Op::mul_add; }

/// A range of 64-bit numbers that is never empty, held so that one comparison tests it.
struct Window {
  std::int64_t min = std::numeric_limits<std::int64_t>::min();
  std::uint64_t width = std::numeric_limits<std::uint64_t>::max();

  bool holds(std::int64_t value) const {
    return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(min) <= width;
  }
  std::int64_t max() const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(min) + width);
  }
  bool operator==(const Window&) const = default;
};

struct Instruction {
  Op op = Op::constant;
  Register a = 0;
  Register b = 0;
  std::int64_t k = 0;
  /// What all the tests on this register allow, so that a test costs no instruction of its own.
  Window window;

  bool operator==(const Instruction&) const = default;
};

/// A guard, or a part of one: the register has a value within the bounds.
struct Test {
  Register value = 0;
  std::optional<Integer> min;
  std::optional<Integer> max;
  std::uint32_t note = 0;
};

/// The words for a failed test.
struct Note {
  std::string guard;
  std::string origin;
  std::vector<std::uint32_t> reads;  ///< Places in `Program::symbols`.
};

/// A symbol, or another scalar input.
struct NamedRegister {
  std::string name;
  Register value = 0;
  bool is_real = false;
};

inline std::uint64_t header_of(std::int32_t rank, std::uint32_t tag) {
  return static_cast<std::uint32_t>(rank) | static_cast<std::uint64_t>(tag) << 32;
}

/// What one tensor must look like. Most guards say that a size or stride equals something known,
/// and a loop over these is far quicker than an instruction for each.
struct Pattern {
  std::uint64_t header = 0;
  std::uint32_t tensor = 0;
  std::uint32_t rank = 0;
  /// Where the registers of its sizes, and of its strides, start in `Program::expected`.
  /// `kNoRegister` if none is checked, like `offset`.
  std::uint32_t sizes = kNoRegister;
  std::uint32_t strides = kNoRegister;
  Register offset = kNoRegister;
  /// How many patterns, from this one on, differ only in `tensor`. Models repeat a few layouts.
  std::uint32_t alike = 1;
};

/// How many inputs of each kind some code reads.
struct Arity {
  std::size_t tensors = 0;
  std::size_t ints = 0;
  std::size_t floats = 0;

  bool fits(const Call& call) const {
    return call.tensors.size() >= tensors && call.ints.size() >= ints &&
           call.floats.size() >= floats;
  }
  bool operator==(const Arity&) const = default;
};

enum class Outcome : std::uint8_t { rejected, accepted, inexact };

/// Does the work of a program's guard code and patterns, and fills the same registers. It may give
/// up on calls that the interpreter answers.
struct MachineCode {
  using Function = Outcome (*)(const Call*, std::int64_t* registers, const std::int64_t* constants);
  Function function = nullptr;
  /// Bounds and static sizes are data, so variants that differ only in those have the same `bytes`.
  std::vector<std::int64_t> constants;
  std::string_view bytes;
  /// Does all of `GuardProgram::accepts` for this program alone, which is quicker. It may be null.
  bool (*accepts)(const Call&, const Program&) = nullptr;
  std::shared_ptr<void> pages;
};

struct Program {
  Arity arity;
  MachineCode machine_code;
  /// The instructions from here on serve only the outputs.
  std::size_t guard_code_size = 0;
  std::vector<Instruction> code;
  std::vector<Pattern> patterns;
  std::vector<Register> expected;
  std::vector<std::shared_ptr<const Predicate>> predicates;

  std::vector<Test> tests;
  std::vector<Integer> big_constants;
  std::vector<Register> symbol_registers;
  std::vector<std::string> symbol_names;
  std::vector<Register> outputs;

  // Only to explain a failure.
  std::vector<Note> notes;
  std::vector<NamedRegister> symbols;
  std::vector<Source> tensor_sources;  ///< By place in the call.
  /// What a pattern's register stands for, unless it is a constant.
  std::vector<std::pair<Register, Note>> expected_notes;
};

/// `GuardProgram::accepts`, for any program and call.
bool accepts_in_general(const Call& call, const Program& program);

/// Calls `visit(load, dim, expected)` for each number that `pattern` compares.
template <class Visit>
void for_each_field(const Program& program, const Pattern& pattern, Visit visit) {
  for (std::uint32_t d = 0; pattern.sizes != kNoRegister && d < pattern.rank; ++d) {
    visit(Op::load_size, d, program.expected[pattern.sizes + d]);
  }
  for (std::uint32_t d = 0; pattern.strides != kNoRegister && d < pattern.rank; ++d) {
    visit(Op::load_stride, d, program.expected[pattern.strides + d]);
  }
  if (pattern.offset != kNoRegister) visit(Op::load_offset, 0, pattern.offset);
}

struct ProgramAccess {
  static const Program& program(const GuardProgram& program) { return *program.program_; }
  static GuardProgram make(Program program) {
    return GuardProgram(std::make_shared<const Program>(std::move(program)));
  }
};

}  // namespace symshape::runtime

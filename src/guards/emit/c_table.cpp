#include "guards/emit/c_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace symshape::detail {
namespace {

using runtime::Op;
using runtime::Register;

/// Enough for the integer part of any double.
constexpr std::size_t kRealBits = 1025;

/// The rows of `symshape_exact`, which has constants and tests as instructions of their own.
class Table {
 public:
  explicit Table(const runtime::Program& program) : program_(program) {
    for (const runtime::Instruction& instruction : program.code)
      rows_of_.push_back(translate(instruction));
    for (const runtime::Test& test : program.tests) {
      const Register value = rows_of_[test.value];
      if (test.min) require(Op::at_least, value, constant(*test.min));
      if (test.max) require(Op::at_least, constant(*test.max), value);
    }
    for (const runtime::Pattern& pattern : program.patterns) {
      for_each_field(program, pattern, [&](Op load, std::uint32_t dim, Register expected) {
        require(Op::equals, add(c_op_name(load), 64, pattern.tensor, dim), rows_of_[expected]);
      });
    }
  }

  std::string statements() const {
    static_assert(kMaxIntegerBits == 14000, "symshape_fits in c_support.cpp has the same limit");
    // A product is formed before its size is checked, and a ratio is scaled by up to 64 bits more.
    const std::size_t words = (2 * *std::max_element(bits_.begin(), bits_.end()) + 192) / 32;
    return fmt::format(
        "  static const symshape_instruction code[] = {{\n{}  }};\n"
        "  return symshape_exact(code, {}, {}, tensors, ints, floats);\n",
        rows_, bits_.size(), words);
  }

 private:
  /// `bits` bounds the length of the result.
  Register add(std::string_view op, std::size_t bits, Register a = 0, Register b = 0,
               Register c = 0, const std::string& digits = "0") {
    rows_ += fmt::format("    {{{}, {}, {}, {}, {}}},\n", op, a, b, c, digits);
    bits_.push_back(std::clamp<std::size_t>(bits, 64, kMaxIntegerBits));
    return static_cast<Register>(bits_.size() - 1);
  }

  Register constant(const Integer& value) {
    return add("SS_CONSTANT", value.bit_length(), 0, 0, 0, '"' + value.str() + '"');
  }

  Register operation(Op op, Register a, Register b, Register c = 0) {
    std::size_t bits = std::max(bits_[a], bits_[b]);
    if (op == Op::mul) bits = bits_[a] + bits_[b];
    if (op == Op::mul_add) bits = std::max(bits_[a], bits_[b] + bits_[c]);
    if (op == Op::select) bits = std::max(bits_[b], bits_[c]);
    if (op == Op::pow) bits = kMaxIntegerBits;
    if (op == Op::order || (op >= Op::floor && op <= Op::round)) bits = std::max(bits, kRealBits);
    return add(c_op_name(op), bits + 1, a, b, c);
  }

  void require(Op comparison, Register a, Register b) {
    add("SS_REQUIRE", 0, operation(comparison, a, b));
  }

  Register translate(const runtime::Instruction& i) {
    if (i.op == Op::constant) return constant(i.k);
    if (i.op == Op::big_constant) return constant(program_.big_constants[i.a]);
    if (!reads_a(i.op)) return add(c_op_name(i.op), 64, i.a, i.b);
    const Register a = rows_of_[i.a];
    const Register b = reads_b(i.op) ? rows_of_[i.b] : a;
    switch (i.op) {
      case Op::add_constant: {
        const Register addend = constant(i.k);
        return operation(Op::mul_add, a, addend, constant(1));
      }
      case Op::mul_constant:
        return operation(Op::mul, a, constant(i.k));
      case Op::div_constant:
        return operation(Op::floordiv, a, constant(i.k));
      case Op::shift_right:
        return operation(Op::floordiv, a, constant(std::int64_t{1} << i.k));
      case Op::mod_constant:
        return operation(Op::mod, a, constant(i.k));
      case Op::mask:
        return operation(Op::bit_and, a, constant(i.k));
      case Op::at_least:
      case Op::equals:
      case Op::differs:
        return operation(i.op, a, constant(i.k));
      case Op::mul_add:
        return operation(i.op, a, b, constant(i.k));
      case Op::select:
        return operation(i.op, a, b, rows_of_[i.k]);
      default:
        return operation(i.op, a, b);
    }
  }

  const runtime::Program& program_;
  std::string rows_;
  std::vector<std::size_t> bits_;  // By row.
  std::vector<Register> rows_of_;  // By the program's register.
};

}  // namespace

std::string_view c_op_name(Op op) {
  constexpr std::pair<Op, std::string_view> kNames[] = {
      {Op::load_size, "SS_LOAD_SIZE"},
      {Op::load_stride, "SS_LOAD_STRIDE"},
      {Op::load_offset, "SS_LOAD_OFFSET"},
      {Op::load_int, "SS_LOAD_INT"},
      {Op::load_float, "SS_LOAD_FLOAT"},
      {Op::mul_add, "SS_MUL_ADD"},
      {Op::mul, "SS_MUL"},
      {Op::floordiv, "SS_FLOORDIV"},
      {Op::mod, "SS_MOD"},
      {Op::min, "SS_MIN"},
      {Op::max, "SS_MAX"},
      {Op::pow, "SS_POW"},
      {Op::bit_and, "SS_BIT_AND"},
      {Op::bit_or, "SS_BIT_OR"},
      {Op::bit_xor, "SS_BIT_XOR"},
      {Op::at_least, "SS_AT_LEAST"},
      {Op::equals, "SS_EQUALS"},
      {Op::differs, "SS_DIFFERS"},
      {Op::to_real, "SS_TO_REAL"},
      {Op::truediv, "SS_TRUEDIV"},
      {Op::order, "SS_ORDER"},
      {Op::floor, "SS_FLOOR"},
      {Op::ceil, "SS_CEIL"},
      {Op::trunc, "SS_TRUNC"},
      {Op::round, "SS_ROUND"},
      {Op::real_neg, "SS_REAL_NEG"},
      {Op::real_abs, "SS_REAL_ABS"},
      {Op::real_sqrt, "SS_REAL_SQRT"},
      {Op::real_add, "SS_REAL_ADD"},
      {Op::real_sub, "SS_REAL_SUB"},
      {Op::real_mul, "SS_REAL_MUL"},
      {Op::real_div, "SS_REAL_DIV"},
      {Op::real_floordiv, "SS_REAL_FLOORDIV"},
      {Op::real_mod, "SS_REAL_MOD"},
      {Op::real_pow, "SS_REAL_POW"},
      {Op::real_min, "SS_REAL_MIN"},
      {Op::real_max, "SS_REAL_MAX"},
      {Op::real_lt, "SS_REAL_LT"},
      {Op::real_le, "SS_REAL_LE"},
      {Op::real_eq, "SS_REAL_EQ"},
      {Op::logical_and, "SS_AND"},
      {Op::logical_or, "SS_OR"},
      {Op::select, "SS_SELECT"},
  };
  return std::find_if(std::begin(kNames), std::end(kNames),
                      [&](const auto& entry) { return entry.first == op; })
      ->second;
}

std::string c_exact_path(const runtime::Program& program) { return Table(program).statements(); }

}  // namespace symshape::detail

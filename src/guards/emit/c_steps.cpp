#include "guards/emit/c_steps.hpp"

#include <fmt/core.h>

#include "base/python_float.hpp"

namespace symshape::detail {
namespace {

using runtime::Instruction;
using runtime::Op;

// In the forms below, `{a}` and `{b}` are the operands, `{x}` and `{y}` the same as doubles, `{k}`
// is the constant, and `{r}` the result.

CStep gives(std::string value) { return {.value = std::move(value)}; }
CStep gives_real(const std::string& value) { return gives("symshape_to_bits(" + value + ")"); }

CStep quotient_of_reals(const std::string& value) {
  return {.has_no_value = "{y} == 0", .value = gives_real(value).value};
}

CStep form_of_real_op(RealOp op) {
  switch (op) {
    case RealOp::add:
      return gives_real("{x} + {y}");
    case RealOp::sub:
      return gives_real("{x} - {y}");
    case RealOp::mul:
      return gives_real("{x} * {y}");
    case RealOp::div:
      return quotient_of_reals("{x} / {y}");
    case RealOp::floordiv:
      return quotient_of_reals("symshape_floored({x}, {y})");
    case RealOp::mod:
      return quotient_of_reals("symshape_rest({x}, {y})");
    case RealOp::pow:
      return {.has_no_value = "symshape_raises(pow({x}, {y}), {x}, {y}, &{r})"};
    case RealOp::min:
      return gives("{y} < {x} ? {b} : {a}");
    case RealOp::max:
      return gives("{y} > {x} ? {b} : {a}");
    case RealOp::copysign:
      return gives_real("copysign({x}, {y})");
    case RealOp::round_digits:
      return {.is_too_large = "{y} < 0", .value = gives_real("symshape_digits({x}, {y})").value};
    case RealOp::neg:
      return gives_real("-{x}");
    case RealOp::abs:
      return gives_real("fabs({x})");
    default:
      return {.has_no_value =
                  "symshape_raises(" + std::string(name_of(op)) + "({x}), {x}, {x}, &{r})"};
  }
}

CStep form_of_rounding(Rounding rounding) {
  constexpr const char* kWhole[] = {"floor({x})", "ceil({x})", "{x}", "{x} - remainder({x}, 1.0)"};
  return {"!isfinite({x})", "fabs({x}) >= 0x1p63",
          fmt::format("(int64_t)({})", kWhole[static_cast<std::size_t>(rounding)])};
}

CStep form_of_step(const Instruction& i) {
  switch (i.op) {
    case Op::load_int:
      return gives(fmt::format("ints[{}]", i.a));
    case Op::load_float:
      return gives_real(fmt::format("floats[{}]", i.a));
    case Op::constant:
      return gives("{k}");
    case Op::big_constant:
      return {.is_too_large = "1", .value = "0"};
    case Op::add_constant:
      return {.is_too_large = "__builtin_add_overflow({a}, {k}, &{r})"};
    case Op::mul_constant:
      return {.is_too_large = "__builtin_mul_overflow({a}, {k}, &{r})"};
    case Op::mul:
      return {.is_too_large = "__builtin_mul_overflow({a}, {b}, &{r})"};
    case Op::mul_add:
      return {
          .is_too_large =
              "__builtin_mul_overflow({b}, {k}, &{r}) || __builtin_add_overflow({a}, {r}, &{r})"};
    case Op::div_constant:
      return gives("{a} / {k} - ({a} % {k} < 0)");
    case Op::mod_constant:
      return gives("{a} % {k} + ({a} % {k} < 0 ? {k} : 0)");
    case Op::floordiv:
      return {"{b} == 0", "{a} == INT64_MIN && {b} == -1",
              "{a} / {b} - ({a} % {b} != 0 && ({a} < 0) != ({b} < 0))"};
    case Op::mod:
      return {"{b} == 0", "",
              "{b} == -1 ? 0 : {a} % {b} + ({a} % {b} != 0 && ({a} < 0) != ({b} < 0) ? {b} : 0)"};
    case Op::pow:
      return {"{b} < 0", "symshape_pow_overflow({a}, {b}, &{r})", ""};
    case Op::shift_right:
      return gives("{a} >> {k}");
    case Op::shift_by:
      return {"{b} < 0", "", "{a} >> ({b} < 63 ? {b} : 63)"};
    case Op::mask:
      return gives("{a} & {k}");
    case Op::at_least:
      return gives("{a} >= {k}");
    case Op::equals:
      return gives("{a} == {k}");
    case Op::differs:
      return gives("{a} != {k}");
    case Op::min:
      return gives("{a} < {b} ? {a} : {b}");
    case Op::max:
      return gives("{a} > {b} ? {a} : {b}");
    case Op::bit_and:
    case Op::logical_and:
      return gives("{a} & {b}");
    case Op::bit_or:
    case Op::logical_or:
      return gives("{a} | {b}");
    case Op::bit_xor:
      return gives("{a} ^ {b}");
    case Op::select:
      return gives(fmt::format("{{a}} ? {{b}} : r[{}]", i.k));
    case Op::to_whole:
      return form_of_rounding(static_cast<Rounding>(i.k));
    case Op::to_real:
      return gives_real("(double){a}");
    case Op::truediv:
      return {"{b} == 0", "symshape_is_wide({a}) || symshape_is_wide({b})",
              gives_real("(double){a} / (double){b}").value};
    case Op::order:
      return gives("symshape_order({a}, {y})");
    case Op::real_op:
      return form_of_real_op(static_cast<RealOp>(i.k));
    case Op::real_lt:
      return gives("{x} < {y}");
    case Op::real_le:
      return gives("{x} <= {y}");
    case Op::real_eq:
      return gives("{x} == {y}");
    default:
      return gives(c_field(i.op, i.a, i.b));
  }
}

}  // namespace

std::string c_literal(std::int64_t value) {
  return value == runtime::Window().min ? "INT64_MIN" : fmt::format("INT64_C({})", value);
}

std::string c_field(Op load, std::uint32_t tensor, std::uint32_t dim) {
  if (load == Op::load_offset) return fmt::format("tensors[{}].storage_offset", tensor);
  return fmt::format("tensors[{}].{}[{}]", tensor, load == Op::load_size ? "sizes" : "strides",
                     dim);
}

CStep c_step(const Instruction& instruction, runtime::Register index) {
  const std::string a = fmt::format("r[{}]", instruction.a);
  const std::string b = fmt::format("r[{}]", instruction.b);
  const std::string x = "symshape_to_real(" + a + ")";
  const std::string y = "symshape_to_real(" + b + ")";
  const std::string k = c_literal(instruction.k);
  const std::string r = fmt::format("r[{}]", index);
  CStep step = form_of_step(instruction);
  for (std::string* const part : {&step.has_no_value, &step.is_too_large, &step.value}) {
    *part = fmt::format(fmt::runtime(*part), fmt::arg("a", a), fmt::arg("b", b), fmt::arg("x", x),
                        fmt::arg("y", y), fmt::arg("k", k), fmt::arg("r", r));
  }
  return step;
}

std::string_view c_step_support() {
  return R"(
#ifndef SYMSHAPE_STEPS
#define SYMSHAPE_STEPS
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline int symshape_pow_overflow(int64_t base, int64_t exponent, int64_t* result) {
  for (*result = 1; exponent > 0; exponent >>= 1) {
    if ((exponent & 1) && __builtin_mul_overflow(*result, base, result)) return 1;
    if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return 1;
  }
  return 0;
}

static inline double symshape_to_real(int64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// The volatile keeps a compiler from fusing two operations, which would round once for twice.
static inline int64_t symshape_to_bits(double value) {
  volatile double rounded = value;
  int64_t bits;
  value = rounded;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

// Whether a double may not hold it exactly.
static inline int symshape_is_wide(int64_t a) {
  return a < -(INT64_C(1) << 53) || a > INT64_C(1) << 53;
}

// -1, 0 or 1 as a is below, at or above y, and 2 for a NaN.
static inline int symshape_order(int64_t a, double y) {
  if ((double)a != y) return (double)a < y ? -1 : (double)a > y ? 1 : 2;
  return y >= 0x1p63 ? -1 : (a > (int64_t)y) - (a < (int64_t)y);
}

// Stores z, which a function gave for x and y, and says whether Python raises an error instead.
static inline int symshape_raises(double z, double x, double y, int64_t* result) {
  *result = symshape_to_bits(z);
  return isnan(z) ? !isnan(x) && !isnan(y) : isinf(z) && isfinite(x) && isfinite(y);
}

// Python's x % y, x // y and round(x, digits).
static inline double symshape_rest(double x, double y) {
  const double rest = fmod(x, y);
  return rest == 0 ? copysign(0.0, y) : (rest < 0) != (y < 0) ? rest + y : rest;
}

static inline double symshape_floored(double x, double y) {
  const double rest = fmod(x, y);
  const double z = (x - rest) / y - (rest != 0 && (rest < 0) != (y < 0));
  return z == 0 ? copysign(0.0, x / y) : floor(z) + (z - floor(z) > 0.5);
}

static inline double symshape_digits(double x, double digits) {
  char text[640];
  if (!isfinite(x) || digits > 323) return x;
  return snprintf(text, sizeof text, "%.*f", (int)digits, x) > 0 ? strtod(text, NULL) : x;
}
#endif
)";
}

}  // namespace symshape::detail

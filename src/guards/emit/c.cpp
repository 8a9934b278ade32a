#include <fmt/core.h>

#include <symshape/compile.hpp>

#include "env/access.hpp"
#include "guards/emit/c_support.hpp"
#include "guards/emit/c_table.hpp"
#include "guards/emit/text.hpp"
#include "guards/lower.hpp"

namespace symshape {
namespace {

using runtime::Instruction;
using runtime::Op;
using runtime::Register;

std::string literal(std::int64_t value) {
  return value == runtime::Window().min ? "INT64_MIN" : fmt::format("INT64_C({})", value);
}

std::string field(Op load, std::uint32_t tensor, std::uint32_t dim) {
  if (load == Op::load_offset) return fmt::format("tensors[{}].storage_offset", tensor);
  return fmt::format("tensors[{}].{}[{}]", tensor, load == Op::load_size ? "sizes" : "strides",
                     dim);
}

/// Straight-line code on 64 bits, which jumps to `exact` wherever they may not do.
class FastPath {
 public:
  explicit FastPath(const runtime::Program& program) {
    for (const runtime::Pattern& pattern : program.patterns) {
      reject_if(fmt::format("tensors[{0}].rank != {1} || tensors[{0}].tag != {2}u", pattern.tensor,
                            pattern.rank, pattern.header >> 32));
    }
    if (!program.code.empty())
      text_ += fmt::format("  int64_t r[{}];\n  (void)r;\n", program.code.size());
    for (Register index = 0; index < program.code.size(); ++index) add(program.code[index], index);
    for (const runtime::Pattern& pattern : program.patterns) {
      for_each_field(program, pattern, [&](Op load, std::uint32_t dim, Register expected) {
        reject_if(fmt::format("{} != r[{}]", field(load, pattern.tensor, dim), expected));
      });
    }
    text_ += "  return 1;\n";
  }

  const std::string& text() const { return text_; }
  bool jumps() const { return jumps_; }
  bool needs_support() const { return jumps_ || has_floats_; }

 private:
  void reject_if(const std::string& condition) { text_ += "  if (" + condition + ") return 0;\n"; }

  /// The value of an operation that cannot fail, or else nothing.
  static std::string total(const Instruction& i) {
    const auto with = [&](std::string_view form) {
      return fmt::format(fmt::runtime(form), fmt::format("r[{}]", i.a), fmt::format("r[{}]", i.b),
                         literal(i.k));
    };
    switch (i.op) {
      case Op::load_size:
      case Op::load_stride:
      case Op::load_offset:
        return field(i.op, i.a, i.b);
      case Op::load_int:
        return fmt::format("ints[{}]", i.a);
      case Op::load_float:
        return fmt::format("symshape_bits(floats[{}])", i.a);
      case Op::constant:
        return literal(i.k);
      case Op::div_constant:
        return with("{0} / {2} - ({0} % {2} < 0)");
      case Op::mod_constant:
        return with("{0} % {2} + ({0} % {2} < 0 ? {2} : 0)");
      case Op::shift_right:
        return with("{0} >> {2}");
      case Op::mask:
        return with("{0} & {2}");
      case Op::at_least:
        return with("{0} >= {2}");
      case Op::equals:
        return with("{0} == {2}");
      case Op::differs:
        return with("{0} != {2}");
      case Op::min:
        return with("{0} < {1} ? {0} : {1}");
      case Op::max:
        return with("{0} > {1} ? {0} : {1}");
      case Op::bit_and:
      case Op::logical_and:
        return with("{0} & {1}");
      case Op::bit_or:
      case Op::logical_or:
        return with("{0} | {1}");
      case Op::bit_xor:
        return with("{0} ^ {1}");
      case Op::select:
        return fmt::format("r[{}] ? r[{}] : r[{}]", i.a, i.b, i.k);
      default:
        return "";
    }
  }

  /// A condition that stores the result, and is true if that is not exact.
  static std::string attempt(const Instruction& i, Register index) {
    switch (i.op) {
      case Op::big_constant:
        return fmt::format("(r[{}] = 1) != 0", index);
      case Op::add_constant:
        return fmt::format("__builtin_add_overflow(r[{}], {}, &r[{}])", i.a, literal(i.k), index);
      case Op::mul_constant:
        return fmt::format("__builtin_mul_overflow(r[{}], {}, &r[{}])", i.a, literal(i.k), index);
      case Op::mul:
        return fmt::format("__builtin_mul_overflow(r[{}], r[{}], &r[{}])", i.a, i.b, index);
      case Op::mul_add:
        return fmt::format(
            "__builtin_mul_overflow(r[{1}], {2}, &r[{3}]) || __builtin_add_overflow(r[{0}], "
            "r[{3}], &r[{3}])",
            i.a, i.b, literal(i.k), index);
      default:
        return fmt::format("!symshape_step({}, r[{}], r[{}], &r[{}])", detail::c_op_name(i.op), i.a,
                           reads_b(i.op) ? i.b : i.a, index);
    }
  }

  void add(const Instruction& instruction, Register index) {
    has_floats_ = has_floats_ || instruction.op == Op::load_float;
    if (const std::string value = total(instruction); !value.empty()) {
      text_ += fmt::format("  r[{}] = {};\n", index, value);
    } else {
      text_ += "  if (" + attempt(instruction, index) + ") goto exact;\n";
      jumps_ = true;
    }
    const runtime::Window& window = instruction.window;
    if (window.width == 0) return reject_if(fmt::format("r[{}] != {}", index, literal(window.min)));
    if (window.min != runtime::Window().min)
      reject_if(fmt::format("r[{}] < {}", index, literal(window.min)));
    if (window.max() != runtime::Window().max())
      reject_if(fmt::format("r[{}] > {}", index, literal(window.max())));
  }

  std::string text_;
  bool jumps_ = false;
  bool has_floats_ = false;
};

}  // namespace

std::string emit_c(ShapeEnv& shape_env, const Signature& signature, std::string_view function) {
  detail::require_function_name(function);
  detail::Env& env = detail::SymAccess::env(shape_env);
  const detail::CheckPlan plan = plan_guards(env, signature);
  const runtime::Program program = lower(env, signature, plan);
  const FastPath fast(program);
  return fmt::format(
      "{}{}{}\nint {}(const symshape_tensor* tensors, const int64_t* ints, const double* floats) "
      "{{\n"
      "  (void)tensors, (void)ints, (void)floats;\n{}{}}}\n",
      describe(env, signature, plan, "//"), detail::c_preamble(),
      fast.needs_support() ? detail::c_exact_support() : "", function, fast.text(),
      fast.jumps() ? "exact:;\n" + detail::c_exact_path(program) : "");
}

}  // namespace symshape

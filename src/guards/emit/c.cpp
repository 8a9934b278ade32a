#include <fmt/core.h>

#include <symshape/compile.hpp>
#include <vector>

#include "env/access.hpp"
#include "guards/emit/c_steps.hpp"
#include "guards/emit/text.hpp"
#include "guards/lower.hpp"

namespace symshape {
namespace {

using detail::c_literal;
using runtime::Instruction;
using runtime::Op;
using runtime::Register;

/// Straight-line code that returns 1, 0, or -1 where 64 bits are not enough. A register without a
/// value is 0 and has its flag in `none` set, since an `or` may not need it.
class CBody {
 public:
  explicit CBody(const runtime::Program& program)
      : may_lack_(program.code.size()), is_tested_(program.code.size()) {
    for (const runtime::Test& test : program.tests) is_tested_[test.value] = true;
    for (const runtime::Pattern& pattern : program.patterns) {
      reject_if(fmt::format("tensors[{0}].rank != {1} || tensors[{0}].tag != {2}u", pattern.tensor,
                            pattern.rank, pattern.header >> 32));
      for_each_field(program, pattern,
                     [&](Op, std::uint32_t, Register expected) { is_tested_[expected] = true; });
    }
    for (Register index = 0; index < program.code.size(); ++index) {
      compute(program.code[index], index);
      test(program.code[index].window, index);
    }
    for (const runtime::Pattern& pattern : program.patterns) {
      for_each_field(program, pattern, [&](Op load, std::uint32_t dim, Register expected) {
        reject_if(fmt::format("{} != r[{}]", detail::c_field(load, pattern.tensor, dim), expected));
      });
    }
  }

  std::string text() const {
    const std::size_t size = may_lack_.size();
    std::string declarations = "  (void)tensors, (void)ints, (void)floats;\n";
    if (size > 0) declarations += fmt::format("  int64_t r[{}];\n  (void)r;\n", size);
    if (has_flags_) declarations += fmt::format("  char none[{}];\n  (void)none;\n", size);
    return declarations + text_ + "  return 1;\n";
  }
  bool calls_support() const { return text_.find("symshape_") != std::string::npos; }

 private:
  void reject_if(const std::string& condition) { text_ += "  if (" + condition + ") return 0;\n"; }

  std::string flag(Register index) const {
    return may_lack_[index] ? fmt::format("none[{}]", index) : "0";
  }

  /// True where an operand that is needed has no value. Empty if they all have one.
  std::string lacks_operand(const Instruction& i) const {
    if (!reads_a(i.op)) return "";
    const Register b = reads_b(i.op) ? i.b : i.a;
    const Register third = i.op == Op::select ? static_cast<Register>(i.k) : b;
    if (!may_lack_[i.a] && !may_lack_[b] && !may_lack_[third]) return "";
    if (i.op < Op::logical_and) return b == i.a ? flag(b) : flag(i.a) + " || " + flag(b);
    return fmt::format("{} || (r[{}] ? {} : {})", flag(i.a), i.a,
                       i.op == Op::logical_or ? "0" : flag(b),
                       i.op == Op::logical_and ? "0" : flag(third));
  }

  void compute(const Instruction& instruction, Register index) {
    const detail::CStep step = detail::c_step(instruction, index);
    std::string work;
    if (!step.is_too_large.empty()) work = " if (" + step.is_too_large + ") { return -1; }";
    if (!step.value.empty()) work += fmt::format(" r[{}] = {};", index, step.value);
    std::string lacks = lacks_operand(instruction);
    if (!step.has_no_value.empty()) lacks += (lacks.empty() ? "" : " || ") + step.has_no_value;
    if (lacks.empty()) {
      text_ += " " + work + "\n";
      return;
    }
    may_lack_[index] = has_flags_ = true;
    text_ += fmt::format("  none[{0}] = {1};\n  if (none[{0}]) {{ r[{0}] = 0; }} else {{{2} }}\n",
                         index, lacks, work);
  }

  void test(const runtime::Window& window, Register index) {
    const auto reject = [&](const char* relation, std::int64_t bound) {
      reject_if(fmt::format("r[{}] {} {}", index, relation, c_literal(bound)));
    };
    if (may_lack_[index] && is_tested_[index]) reject_if(flag(index));
    if (window.width == 0) return reject("!=", window.min);
    if (window.min != runtime::Window().min) reject("<", window.min);
    if (window.max() != runtime::Window().max()) reject(">", window.max());
  }

  std::string text_;
  std::vector<bool> may_lack_;  // By register, like the next.
  std::vector<bool> is_tested_;
  bool has_flags_ = false;
};

constexpr const char* kCFile = R"({comment}
#ifndef SYMSHAPE_TENSOR
#define SYMSHAPE_TENSOR
#include <stdint.h>

typedef struct {{
  const int64_t* sizes;
  const int64_t* strides;
  int64_t storage_offset;
  int32_t rank;
  uint32_t tag;
}} symshape_tensor;
#endif
{support}
static inline int symshape_guards_of_{name}({parameters}) {{
{body}}}

// 1 if the guards accept, 0 if they reject, and -1 if the numbers are too large to tell here.
int {name}_verdict({parameters}) {{
  return symshape_guards_of_{name}(tensors, ints, floats);
}}

// Whether the guards are known to accept.
int {name}({parameters}) {{
  return symshape_guards_of_{name}(tensors, ints, floats) > 0;
}}
)";

}  // namespace

std::string emit_c(ShapeEnv& shape_env, const Signature& signature, std::string_view function) {
  detail::require_function_name(function);
  detail::Env& env = detail::SymAccess::env(shape_env);
  const detail::CheckPlan plan = plan_guards(env, signature);
  const CBody body(lower(env, signature, plan));
  return fmt::format(
      fmt::runtime(kCFile), fmt::arg("comment", describe(env, signature, plan, "//")),
      fmt::arg("support", body.calls_support() ? detail::c_step_support() : ""),
      fmt::arg("name", function), fmt::arg("body", body.text()),
      fmt::arg("parameters",
               "const symshape_tensor* tensors, const int64_t* ints, const double* floats"));
}

}  // namespace symshape

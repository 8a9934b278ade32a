#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "expr/arena.hpp"
#include "runtime/program.hpp"

namespace symshape::detail {

/// Appends the code of expressions to a program. Nothing is computed twice.
class CodeBuilder {
 public:
  using Op = runtime::Op;
  using Register = runtime::Register;

  CodeBuilder(Arena& arena, runtime::Program& program) : arena_(arena), program_(program) {}

  Register emit(Op op, Register a = 0, Register b = 0, std::int64_t k = 0);
  /// Each symbol gets its register before an expression uses it.
  void define(Expr symbol, Register value) { registers_[symbol] = value; }
  Register value_of(Expr expr);

  /// Makes the program reject a call at which `condition` fails, with `notes[note]` as the reason.
  void require(Expr condition, std::uint32_t note);
  void require(runtime::Test test);

 private:
  /// `coefficient * expr`, or `coefficient * (expr % modulus)`.
  struct Part {
    Integer coefficient;
    Expr expr;
    std::int64_t modulus = 0;
  };
  struct Linear {
    std::vector<Part> parts;
    Integer constant;
  };
  struct InstructionHash {
    std::size_t operator()(const runtime::Instruction& instruction) const;
  };

  Linear linear_form(Expr integer);
  Register constant(const Integer& value);
  Register sum_of(std::vector<Part> parts);
  Register remainder(Register value, std::int64_t modulus);
  Register compute(Expr expr);
  Register sum(Expr expr);
  Register quotient(Expr expr);
  Register integer_comparison(Expr expr);
  Register real_comparison(Expr expr);
  Register fold(Op op, std::span<const Expr> operands);

  Arena& arena_;
  runtime::Program& program_;
  std::unordered_map<Expr, Register> registers_;
  std::unordered_map<runtime::Instruction, Register, InstructionHash> emitted_;
};

}  // namespace symshape::detail

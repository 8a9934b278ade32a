#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "expr/arena.hpp"
#include "expr/lexer.hpp"

namespace symshape::detail {

/// Python's operators on operands of any type: it converts them as Python does, and gathers the
/// conditions under which no error is raised. A wrong type is an error of kind `syntax`.
class PythonOps {
 public:
  explicit PythonOps(Arena& arena) : arena_(arena) {}
  Arena& arena() { return arena_; }

  Expr as_type(Expr value, Type type);
  /// An integer or a real as it is, and a boolean as 0 or 1.
  Expr as_number(Expr value);

  Expr unary(Token op, Expr a);
  /// An arithmetic, bitwise or comparison operator.
  Expr binary(Token op, Expr a, Expr b);
  /// `kind` is `min` or `max`.
  Expr extremum(Kind kind, std::span<const Expr> operands);
  Expr absolute(Expr a);
  /// `kind` is `floor`, `ceil`, `trunc` or `round`.
  Expr rounded(Kind kind, Expr a);
  /// `round(a, digits)`.
  Expr rounded_to_digits(Expr a, Expr digits);
  /// A function of `math` that takes one float, or two.
  Expr math_function(Kind kind, Expr a);
  Expr on_reals(Kind kind, Expr a, Expr b);
  Expr select(Expr condition, Expr then, Expr otherwise);

  /// The number of conditions so far.
  std::size_t mark() const { return conditions_.size(); }
  /// Removes the conditions since `mark`, and gives their conjunction.
  Expr take_conditions(std::size_t mark);
  void require(Expr condition);

 private:
  template <class Build>
  Expr checked(Kind kind, Expr a, Expr b, Type type, Build build);
  Expr on_integers(Token op, Expr a, Expr b);
  Expr compare(Token op, Expr a, Expr b);

  Arena& arena_;
  std::vector<Expr> conditions_;
};

/// A function of Python, PyTorch or SymPy.
struct Function {
  std::string_view name;
  std::size_t min_arguments;
  std::size_t max_arguments;
  Expr (*call)(PythonOps& ops, std::span<const Expr> arguments);
};

const Function* find_function(std::string_view name);

}  // namespace symshape::detail

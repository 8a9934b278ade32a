#include <fmt/core.h>

#include <symshape/compile.hpp>

#include "env/access.hpp"
#include "expr/print.hpp"
#include "expr/substitute.hpp"
#include "guards/emit/text.hpp"

namespace symshape {
namespace {

using detail::Expr;
using runtime::Op;

std::string fetch(const detail::Place& place) {
  if (place.load == Op::load_int) return fmt::format("ints[{}]", place.input);
  if (place.load == Op::load_float) return fmt::format("floats[{}]", place.input);
  if (place.load == Op::load_offset) return fmt::format("offset{}", place.input);
  return fmt::format("{}{}[{}]", place.load == Op::load_size ? "sizes" : "strides", place.input,
                     place.dim);
}

std::string variable(Expr symbol) { return fmt::format("v{}", symbol->index); }

class Body {
 public:
  explicit Body(detail::Arena& arena) : arena_(arena) {}
  const std::string& text() const { return text_; }

  void add(std::string_view line) { text_ += fmt::format("        {}\n", line); }
  void reject_if(std::string_view condition) {
    add(fmt::format("if {}:\n            return False", condition));
  }

  /// Python goes on where the expression syntax has no value, as with `2 ** -1`.
  std::string defined_text(Expr expr) {
    const Expr defined = definedness(arena_, expr);
    if (!defined->is_true()) reject_if("not (" + print(defined, variable) + ")");
    return "(" + print(expr, variable) + ")";
  }

 private:
  detail::Arena& arena_;
  std::string text_;
};

}  // namespace

std::string emit_python(ShapeEnv& shape_env, const Signature& signature,
                        std::string_view function) {
  detail::require_function_name(function);
  detail::Env& env = detail::SymAccess::env(shape_env);
  const detail::CheckPlan plan = plan_guards(env, signature);

  Body body(env.arena());
  for (std::size_t i = 0; i < signature.tensors.size(); ++i) {
    const auto& [source, rank, tag] = signature.tensors[i];
    if (!source) continue;
    body.add(fmt::format("sizes{0}, strides{0}, offset{0}, tag = tensors[{0}]", i));
    body.reject_if(fmt::format("len(sizes{}) != {} or tag != {}", i, rank, tag));
  }
  for (std::size_t i = 0; i < signature.ints.size(); ++i) {
    const auto& [source, equals] = signature.ints[i];
    if (source && equals) body.reject_if(fmt::format("ints[{}] != {}", i, *equals));
  }
  for (const auto& [symbol, place] : plan.reads) body.add(variable(symbol) + " = " + fetch(place));
  for (const auto& condition : plan.conditions)
    body.reject_if("not " + body.defined_text(condition.expr));
  for (const auto& equality : plan.equalities) {
    body.reject_if(fetch(equality.place) + " != " + body.defined_text(equality.value));
  }
  return fmt::format(R"({}
import math


def {}(tensors=(), ints=(), floats=()):
    """A tensor is (sizes, strides, storage_offset, tag)."""
    try:
{}        return True
    except (ArithmeticError, IndexError, TypeError, ValueError):
        return False
)",
                     describe(env, signature, plan, "#"), function, body.text());
}

}  // namespace symshape

#include "expr/print.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "expr/literal.hpp"
#include "expr/operations.hpp"
#include "expr/polynomial_writer.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

// All the texts of the parts of one expression together.
constexpr std::size_t kMaxPartsLength = 32 * kMaxPrintedLength;

struct Spelling {
  Kind kind;
  std::string_view text;
  Binding binding;  // `atom` for a function.
};

constexpr Spelling kSpellings[] = {
    {Kind::floordiv, "//", Binding::division},
    {Kind::mod, "%", Binding::division},
    {Kind::min, "min", Binding::atom},
    {Kind::max, "max", Binding::atom},
    {Kind::pow, "**", Binding::power},
    {Kind::bit_and, "&", Binding::bit_and},
    {Kind::bit_or, "|", Binding::bit_or},
    {Kind::bit_xor, "^", Binding::bit_xor},
    {Kind::floor, "math.floor", Binding::atom},
    {Kind::ceil, "math.ceil", Binding::atom},
    {Kind::trunc, "math.trunc", Binding::atom},
    {Kind::round, "round", Binding::atom},
    {Kind::to_real, "float", Binding::atom},
    {Kind::truediv, "/", Binding::division},
    {Kind::real_add, "+", Binding::sum},
    {Kind::real_sub, "-", Binding::sum},
    {Kind::real_mul, "*", Binding::product},
    {Kind::real_div, "/", Binding::division},
    {Kind::real_floordiv, "//", Binding::division},
    {Kind::real_mod, "%", Binding::division},
    {Kind::real_pow, "**", Binding::power},
    {Kind::real_min, "min", Binding::atom},
    {Kind::real_max, "max", Binding::atom},
    {Kind::real_copysign, "math.copysign", Binding::atom},
    {Kind::real_neg, "-", Binding::unary},
    {Kind::real_abs, "abs", Binding::atom},
    {Kind::real_lt, "<", Binding::comparison},
    {Kind::real_le, "<=", Binding::comparison},
    {Kind::real_eq, "==", Binding::comparison},
    {Kind::logical_not, "not ", Binding::logical_not},
    {Kind::logical_and, "and", Binding::logical_and},
    {Kind::logical_or, "or", Binding::logical_or},
};

bool are_opposite(Expr a, Expr b) {
  const Terms x(a);
  const Terms y(b);
  if (x.size() != y.size() || x.constant() != -y.constant()) return false;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (x.monomial(i) != y.monomial(i) || x.coefficient(i) != -y.coefficient(i)) return false;
  }
  return true;
}

void gather(Expr expr, std::unordered_set<Expr>& seen, std::vector<Expr>& parts) {
  if (expr->is_constant() || !seen.insert(expr).second) return;
  if (expr->kind != Kind::sum && expr->kind != Kind::product) parts.push_back(expr);
  for (const Expr operand : expr->operands()) {
    // A sum that stands as a factor is written once, like an atom.
    const bool is_factor = expr->kind == Kind::product && operand->kind == Kind::sum;
    if (is_factor) parts.push_back(operand);
    gather(operand, seen, parts);
  }
}

// Writes the parts of an expression from the oldest to the newest, so each finds its operands done.
class Printer {
 public:
  explicit Printer(const SymbolNamer& namer) : namer_(namer) {}

  Phrase run(Expr root) {
    std::unordered_set<Expr> seen;
    std::vector<Expr> parts;
    gather(root, seen, parts);
    // Symbols come first in a product, in the order of their declaration.
    std::sort(parts.begin(), parts.end(), [](Expr a, Expr b) {
      return std::pair(a->kind != Kind::symbol, a->id) < std::pair(b->kind != Kind::symbol, b->id);
    });
    parts.erase(std::unique(parts.begin(), parts.end()), parts.end());
    std::size_t length = 0;
    for (const Expr part : parts) {
      const std::uint32_t number = add_part(part);
      numbers_.emplace(part, number);
      length += writer_.phrase(number).text.size();
      check_count(length, kMaxPartsLength, "the text of an expression's parts", "characters");
    }
    return phrase(root);
  }

 private:
  std::uint32_t add_part(Expr part) {
    if (part->is_constant_division()) {
      return writer_.add_division(draft(part->operand(0)), part->operand(1)->value);
    }
    if (part->kind == Kind::pow && part->operand(0)->is(2)) {
      return writer_.add_shift(phrase(part->operand(1)));
    }
    return writer_.add_factor(part->kind == Kind::sum ? phrase(part) : compose(part));
  }

  Draft draft(Expr integer) const {
    const Terms terms(integer);
    Draft sum;
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const Expr monomial = terms.monomial(i);
      DraftTerm& term = sum.emplace_back(DraftTerm{terms.coefficient(i), {}});
      for (const Expr factor : factors(monomial)) term.factors.push_back(numbers_.at(factor));
      std::sort(term.factors.begin(), term.factors.end());
    }
    add_constant(sum, terms.constant());
    return sum;
  }

  Phrase phrase(Expr expr) {
    if (expr->kind == Kind::sum || expr->kind == Kind::product) return writer_.write(draft(expr));
    if (!expr->is_constant()) return writer_.phrase(numbers_.at(expr));
    if (expr->type == Type::boolean) return {expr->is_true() ? "True" : "False"};
    return Phrase::number(expr->type == Type::real ? write_real(expr->real) : expr->value.str());
  }

  Phrase compose(Expr expr) {
    switch (expr->kind) {
      case Kind::symbol:
        return {namer_ ? namer_(expr) : std::string(expr->name())};
      case Kind::ge:
        return writer_.write_inequality(draft(expr->operand(0)));
      case Kind::eq:
      case Kind::ne:
        return writer_.write_equation(draft(expr->operand(0)),
                                      expr->kind == Kind::eq ? "==" : "!=");
      case Kind::select: {
        Phrase result =
            phrase(expr->operand(1)).infix("if", Binding::conditional, phrase(expr->operand(0)));
        result.binding = Binding::atom;
        --result.operators;
        return std::move(result).infix("else", Binding::conditional, phrase(expr->operand(2)));
      }
      case Kind::shift_right:
        return phrase(expr->operand(0)).shifted(">>", phrase(expr->operand(1)));
      case Kind::real_round: {
        const Phrase arguments[] = {phrase(expr->operand(0)),
                                    Phrase::number(Integer::from_double(expr->operand(1)->real))};
        return Phrase::call("round", arguments);
      }
      default:
        if (is_math_function(expr->kind)) {
          return Phrase::call("math." + std::string(name_of(real_op_of(expr->kind))),
                              operand_phrases(expr));
        }
        if (std::optional<Phrase> idiom = as_idiom(expr)) return *std::move(idiom);
        return as_spelled(expr);
    }
  }

  std::optional<Phrase> as_idiom(Expr expr) {
    const Expr a = expr->operand(0);
    if (expr->kind == Kind::logical_not && a->kind == Kind::real_eq) {
      return phrase(a->operand(0)).infix("!=", Binding::comparison, phrase(a->operand(1)));
    }
    if (expr->size != 2) return std::nullopt;
    const Expr b = expr->operand(1);
    if (expr->kind == Kind::max && are_opposite(a, b)) {
      const Phrase argument[] = {phrase(Terms(a).coefficient(0).sign() > 0 ? a : b)};
      return Phrase::call("abs", argument);
    }
    if ((expr->kind == Kind::real_lt || expr->kind == Kind::real_le) && a->is_constant()) {
      return phrase(b).infix(expr->kind == Kind::real_lt ? ">" : ">=", Binding::comparison,
                             phrase(a));
    }
    return std::nullopt;
  }

  std::vector<Phrase> operand_phrases(Expr expr) {
    std::vector<Expr> operands(expr->operands().begin(), expr->operands().end());
    if ((expr->kind >= Kind::real_add && expr->kind <= Kind::real_pow) ||
        is_math_function(expr->kind)) {
      // Beside a float, and in a function of `math`, Python converts an integer by itself.
      Expr& converted = operands.back()->kind == Kind::to_real ? operands.back() : operands.front();
      if (converted->kind == Kind::to_real) converted = converted->operand(0);
    }
    if (expr->kind == Kind::min || expr->kind == Kind::max ||
        (expr->kind >= Kind::bit_and && expr->kind <= Kind::bit_xor)) {
      std::stable_partition(operands.begin(), operands.end(),
                            [](Expr operand) { return !operand->is_constant(); });
    }
    std::vector<Phrase> phrases;
    std::size_t length = 0;
    for (const Expr operand : operands) {
      length += phrases.emplace_back(phrase(operand)).text.size();
      check_count(length, kMaxPrintedLength, "the text of an expression", "characters");
    }
    return phrases;
  }

  Phrase as_spelled(Expr expr) {
    const Spelling& spelling =
        *std::find_if(std::begin(kSpellings), std::end(kSpellings),
                      [&](const Spelling& s) { return s.kind == expr->kind; });
    std::vector<Phrase> operands = operand_phrases(expr);
    if (spelling.binding == Binding::atom) return Phrase::call(spelling.text, operands);
    Phrase result = std::move(operands[0]);
    if (operands.size() == 1) return std::move(result).prefixed(spelling.text, spelling.binding);
    for (std::size_t i = 1; i < operands.size(); ++i) {
      result = std::move(result).infix(spelling.text, spelling.binding, operands[i]);
    }
    return result;
  }

  const SymbolNamer& namer_;
  PolynomialWriter writer_;
  std::unordered_map<Expr, std::uint32_t> numbers_;
};

}  // namespace

std::string print(Expr expr, const SymbolNamer& namer) {
  if (expr->kind == Kind::symbol) return namer ? namer(expr) : std::string(expr->name());
  return Printer(namer).run(expr).text;
}

std::size_t operator_count(Expr expr, std::size_t division_weight) {
  const SymbolNamer by_name;
  const Phrase text = Printer(by_name).run(expr);
  return text.operators + (division_weight - 1) * text.divisions;
}

}  // namespace symshape::detail

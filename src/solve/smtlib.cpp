#include "solve/smtlib.hpp"

namespace symshape::detail {
namespace {

/// A longer term gets a name, so that shared nodes are written once.
constexpr std::size_t kMaxInlineLength = 60;
/// Z3 unfolds definitions without counting the steps, so a deeper term is tied to a constant.
constexpr unsigned kMaxDefinedDepth = 24;

std::string numeral(const Integer& value) {
  return value.sign() < 0 ? "(- " + (-value).str() + ")" : value.str();
}

std::string call(const char* function, std::initializer_list<std::string_view> arguments) {
  std::string text = std::string("(") + function;
  for (const std::string_view argument : arguments) (text += ' ') += argument;
  return text + ')';
}

const char* sort(Expr node) { return node->type == Type::boolean ? "Bool" : "Int"; }

}  // namespace

std::string SmtScript::name(Expr symbol) {
  std::string text;
  for (const char c : symbol->name()) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    text += is_letter || (c >= '0' && c <= '9' && !text.empty()) ? c : '_';
  }
  return text + '!' + std::to_string(symbol->index);
}

void SmtScript::require(Expr condition) {
  if (condition->is_true()) return;
  const std::string& body = term(condition);
  text_ += call("assert", {body}) + '\n';
}

const std::string& SmtScript::term(Expr node) {
  const auto known = terms_.find(node);
  if (known != terms_.end()) return known->second;
  std::string body = operation(node);
  if (body.size() > kMaxInlineLength && body[0] == '(') {
    body = defined("t$" + std::to_string(node->id), node, body);
  }
  return terms_.emplace(node, std::move(body)).first->second;
}

std::string SmtScript::defined(const std::string& name, Expr like, const std::string& body) {
  if (like->depth > kMaxDefinedDepth) {
    declared(name, like);
    text_ += call("assert", {call("=", {name, body})}) + '\n';
    return name;
  }
  text_ += call("define-fun", {name, "()", sort(like), body}) + '\n';
  return name;
}

std::string SmtScript::declared(const std::string& name, Expr node) {
  text_ += call("declare-const", {name, sort(node)}) + '\n';
  return name;
}

std::string SmtScript::applied(const char* function, Expr node) {
  std::string text = std::string("(") + function;
  for (const Expr operand : node->operands()) (text += ' ') += term(operand);
  return text + ')';
}

std::string SmtScript::extremum(Expr node) {
  const char* const beats = node->kind == Kind::min ? "<=" : ">=";
  if (node->size == 2) {
    const std::string& a = term(node->operand(0));
    const std::string& b = term(node->operand(1));
    return call("ite", {call(beats, {a, b}), a, b});
  }
  // Z3 unfolds a long chain of `ite` without counting the steps.
  std::string name = declared("t$" + std::to_string(node->id), node);
  std::string options;
  for (const Expr operand : node->operands()) {
    const std::string& value = term(operand);
    text_ += call("assert", {call(beats, {name, value})}) + '\n';
    (options += options.empty() ? "" : " ") += call("=", {name, value});
  }
  text_ += call("assert", {call("or", {options})}) + '\n';
  return name;
}

std::string SmtScript::operation(Expr node) {
  switch (node->kind) {
    case Kind::constant:
      if (node->type == Type::integer) return numeral(node->value);
      return node->is_true() ? "true" : "false";
    case Kind::symbol:
      symbols_.push_back(node);
      return declared(name(node), node);
    case Kind::select:
      return applied("ite", node);
    case Kind::sum: {
      std::string text;
      for (std::size_t i = 0; i < node->size; ++i) {
        const std::string& monomial = term(node->operand(i));
        const Integer& times = node->coefficient(i);
        (text += i == 0 ? "" : " ") +=
            times == 1 ? monomial : call("*", {numeral(times), monomial});
      }
      if (!node->value.is_zero()) return call("+", {text, numeral(node->value)});
      return node->size == 1 ? text : call("+", {text});
    }
    case Kind::product:
      for (const Expr factor : node->operands()) has_factored_product_ |= factor->kind == Kind::sum;
      return applied("*", node);
    case Kind::floordiv:
    case Kind::mod: {
      // SMT-LIB's remainder is never negative, and Python's has the sign of the divisor.
      const char* const function = node->kind == Kind::mod ? "mod" : "div";
      std::string plain = applied(function, node);
      if (node->is_constant_division()) return plain;
      const std::string& x = term(node->operand(0));
      const std::string& d = term(node->operand(1));
      const std::string flipped = call(function, {call("-", {x}), call("-", {d})});
      return call("ite", {call(">=", {d, "0"}), plain,
                          node->kind == Kind::mod ? call("-", {flipped}) : flipped});
    }
    case Kind::min:
    case Kind::max:
      return extremum(node);
    case Kind::ge:
      return call(">=", {term(node->operand(0)), "0"});
    case Kind::eq:
      return call("=", {term(node->operand(0)), "0"});
    case Kind::ne:
      return call("distinct", {term(node->operand(0)), "0"});
    case Kind::logical_not:
      return applied("not", node);
    case Kind::logical_and:
      return applied("and", node);
    case Kind::logical_or:
      return applied("or", node);
    default:
      if (node->type == Type::integer) opaque_.push_back(node);
      return declared("opaque$" + std::to_string(node->id), node);
  }
}

}  // namespace symshape::detail

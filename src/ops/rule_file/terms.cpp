#include "ops/rule_file/terms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <symshape/registry.hpp>
#include <utility>

#include "ops/rule_file/functions.hpp"

namespace symshape::rule_file {
namespace {

constexpr int kDeepestTerm = 64;

enum Precedence : std::uint8_t { kIf, kOr, kAnd, kNot, kComparison, kSum, kProduct, kSign, kPower };

struct Infix {
  std::string_view spelling;
  Precedence precedence;
  Arithmetic operation;
};

constexpr auto kInfixes = std::to_array<Infix>({
    {"or", kOr, Arithmetic::logical_or},
    {"and", kAnd, Arithmetic::logical_and},
    {"+", kSum, Arithmetic::add},
    {"-", kSum, Arithmetic::sub},
    {"*", kProduct, Arithmetic::mul},
    {"/", kProduct, Arithmetic::truediv},
    {"//", kProduct, Arithmetic::floordiv},
    {"%", kProduct, Arithmetic::mod},
    {"**", kPower, Arithmetic::pow},
});

constexpr auto kRelations =
    std::to_array<std::string_view>({"==", "!=", "<", "<=", ">", ">=", "in", "is"});

template <class... Terms>
std::vector<Term> together(Terms... terms) {
  std::vector<Term> all;
  (all.push_back(std::move(terms)), ...);
  return all;
}

template <class Number>
bool is_all_of(std::string_view text, Number& number) {
  const auto read = std::from_chars(text.data(), text.data() + text.size(), number);
  return read.ec == std::errc() && read.ptr == text.data() + text.size();
}

[[noreturn]] void refuse_depth(const File& file, std::size_t offset) {
  file.fail(offset, fmt::format("an expression nests at most {} deep", kDeepestTerm),
            ErrorKind::limit);
}

}  // namespace

const Token& TermReader::peek(std::size_t ahead) const {
  return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
}

const Token& TermReader::next() {
  const Token& token = peek();
  ++at_;
  return token;
}

bool TermReader::sees(std::string_view text, std::size_t ahead) const {
  return peek(ahead).kind != Token::Kind::string && peek(ahead).text == text;
}

bool TermReader::take(std::string_view text) {
  const bool found = sees(text);
  if (found) ++at_;
  return found;
}

void TermReader::expect(std::string_view text) {
  if (!take(text)) expected(fmt::format("`{}`", text));
}

const Token& TermReader::expect(Token::Kind kind, std::string_view what) {
  if (peek().kind != kind) expected(what);
  return next();
}

void TermReader::expected(std::string_view what) const {
  file_.fail(peek().offset, sees("=") ? "write `==` for `=`" : fmt::format("expected {}", what));
}

Term TermReader::made(Term::Kind kind, std::size_t offset, std::vector<Term> operands) const {
  Term term{.kind = kind, .offset = offset, .operands = std::move(operands)};
  for (const Term& operand : term.operands) term.depth = std::max(term.depth, operand.depth + 1);
  if (term.depth > kDeepestTerm) refuse_depth(file_, offset);
  return term;
}

Term TermReader::term() { return binary(kIf); }

Term TermReader::terms() {
  Term first = term();
  if (!sees(",")) return first;
  const std::size_t offset = first.offset;
  std::vector<Term> items = together(std::move(first));
  while (take(",") && peek().kind != Token::Kind::line_end) items.push_back(term());
  return made(Term::Kind::list, offset, std::move(items));
}

Term TermReader::binary(int least_precedence) {
  if (++nesting_ > kDeepestTerm) refuse_depth(file_, peek().offset);
  Term left = prefixed(least_precedence);
  for (;;) {
    const std::size_t offset = peek().offset;
    const auto* infix =
        std::ranges::find_if(kInfixes, [&](const Infix& each) { return sees(each.spelling); });
    if (infix != kInfixes.end() && infix->precedence >= least_precedence) {
      next();
      Term right = binary(infix->precedence == kPower ? kSign : infix->precedence + 1);
      left = made(Term::Kind::arithmetic, offset, together(std::move(left), std::move(right)));
      left.operation = infix->operation;
    } else if (least_precedence <= kComparison && !relation().empty()) {
      left = compared(std::move(left));
    } else if (least_precedence == kIf && take("if")) {
      Term condition = binary(kOr);
      expect("else");
      left = made(Term::Kind::conditional, offset,
                  together(std::move(condition), std::move(left), term()));
    } else {
      --nesting_;
      return left;
    }
  }
}

Term TermReader::prefixed(int least_precedence) {
  const std::size_t offset = peek().offset;
  const bool negates = least_precedence <= kNot && take("not");
  if (!negates && !take("-")) return postfixed();
  Term term = made(Term::Kind::arithmetic, offset, together(binary(negates ? kNot : kSign)));
  term.operation = negates ? Arithmetic::logical_not : Arithmetic::neg;
  return term;
}

/// The one that comes next, if one does.
std::string TermReader::relation() {
  if (sees("not") && sees("in", 1)) return "not in";
  if (sees("is") && sees("not", 1)) return "is not";
  const auto is_next = [&](std::string_view spelling) { return sees(spelling); };
  return std::ranges::any_of(kRelations, is_next) ? peek().text : "";
}

Term TermReader::compared(Term first) {
  const std::size_t offset = peek().offset;
  std::vector<Term> sides = together(std::move(first));
  std::vector<std::string> relations;
  while (!relation().empty()) {
    const std::string& spelling = relations.emplace_back(relation());
    at_ += spelling.find(' ') != std::string::npos ? 2 : 1;
    if (spelling.starts_with("is") && !sees("None")) expected("`None`");
    sides.push_back(binary(kSum));
  }
  Term chain = made(Term::Kind::comparison, offset, std::move(sides));
  chain.words = std::move(relations);
  return chain;
}

Term TermReader::postfixed() {
  Term term = primary();
  while (sees("[") || sees(".")) {
    term = sees("[") ? subscript(std::move(term)) : member(std::move(term));
  }
  return term;
}

Term TermReader::subscript(Term list) {
  const std::size_t offset = next().offset;
  std::vector<Term> operands = together(std::move(list), sees(":") ? Term() : term());
  const bool is_slice = take(":");
  if (is_slice) operands.push_back(sees("]") ? Term() : term());
  expect("]");
  return made(is_slice ? Term::Kind::slice : Term::Kind::index, offset, std::move(operands));
}

Term TermReader::member(Term tensor) {
  using enum RuleFunction::Written;
  next();
  const Token& name = expect(Token::Kind::name, "a name");
  const RuleFunction* function = find_function(name.text, sees("(") ? as_method : as_attribute);
  if (function == nullptr) {
    file_.fail(name.offset, fmt::format("a tensor has only the attributes {} and the methods {}",
                                        function_names(as_attribute), function_names(as_method)));
  }
  std::vector<Term> self = together(std::move(tensor));
  return applied(*function, sees("(")
                                ? with_arguments(Term::Kind::function, name.offset, std::move(self))
                                : made(Term::Kind::function, name.offset, std::move(self)));
}

Term TermReader::primary() {
  const std::size_t offset = peek().offset;
  if (peek().kind == Token::Kind::number) return number();
  if (peek().kind == Token::Kind::string) return {.offset = offset, .constant = next().text};
  if (take("None")) return {.offset = offset};
  if (sees("True") || sees("False")) return {.offset = offset, .constant = next().text == "True"};
  if (peek().kind == Token::Kind::name) return named();
  if (take("[")) return bracketed(offset, "]");
  if (take("(")) return bracketed(offset, ")");
  expected("an expression");
}

Term TermReader::number() {
  const Token& token = next();
  if (std::int64_t integer = 0; is_all_of(token.text, integer)) {
    return {.offset = token.offset, .constant = integer};
  }
  double real = 0;
  if (token.text.find_first_of(".eE") == std::string::npos || !is_all_of(token.text, real)) {
    file_.fail(token.offset, "this is neither a float nor an integer of 64 bits");
  }
  return {.offset = token.offset, .constant = real};
}

Term TermReader::named() {
  const std::size_t offset = peek().offset;
  for (const std::string_view module : {"torch", "ops", "math"}) {
    if (sees(module) && sees(".", 1)) at_ += 2;
  }
  std::string name = expect(Token::Kind::name, "a name").text;
  if (name == "aten" && sees(".")) {
    while (take(".")) name += "." + expect(Token::Kind::name, "a name").text;
    Term call = with_arguments(Term::Kind::call, offset, {});
    call.op = Registry::aten().find(name);
    if (call.op == nullptr) {
      file_.fail(offset, "there is no rule for " + name + "; `symshape ops` lists the overloads");
    }
    if (call.op->mutates()) file_.fail(offset, "a rule cannot call an operator that writes");
    return call;
  }
  if (!sees("(")) return {.kind = Term::Kind::variable, .offset = offset, .words = {name}};
  const RuleFunction* function = find_function(name, RuleFunction::Written::as_function);
  if (function == nullptr) {
    file_.fail(offset, fmt::format("there is no function `{}`, only {} and `aten.*`", name,
                                   function_names(RuleFunction::Written::as_function)));
  }
  return applied(*function, with_arguments(Term::Kind::function, offset, {}));
}

Term TermReader::item() {
  const std::size_t offset = peek().offset;
  return take("*") ? made(Term::Kind::starred, offset, together(term())) : term();
}

/// A list, a tuple, a comprehension, or an expression in brackets.
Term TermReader::bracketed(std::size_t offset, std::string_view closer) {
  std::vector<Term> items;
  while (!take(closer)) {
    items.push_back(item());
    const bool is_alone = items.size() == 1 && items[0].kind != Term::Kind::starred;
    if (is_alone && closer == ")" && take(")")) return std::move(items[0]);
    if (is_alone && take("for")) {
      const std::string& variable = expect(Token::Kind::name, "a name").text;
      expect("in");
      Term loop =
          made(Term::Kind::comprehension, offset, together(binary(kOr), std::move(items[0])));
      loop.words = {variable};
      expect(closer);
      return loop;
    }
    if (!sees(closer) && !take(",")) expected(fmt::format("`,` or `{}`", closer));
  }
  return made(Term::Kind::list, offset, std::move(items));
}

Term TermReader::with_arguments(Term::Kind kind, std::size_t offset, std::vector<Term> operands) {
  std::vector<std::string> keywords;
  expect("(");
  while (!take(")")) {
    if (peek().kind == Token::Kind::name && sees("=", 1)) {
      keywords.push_back(next().text);
      next();
    } else if (!keywords.empty()) {
      expected("an argument with a name");
    }
    operands.push_back(term());
    if (!sees(")") && !take(",")) expected("`,` or `)`");
  }
  Term call = made(kind, offset, std::move(operands));
  call.words = std::move(keywords);
  return call;
}

/// Puts the arguments in the order of the function's parameters.
Term TermReader::applied(const RuleFunction& function, Term call) const {
  const std::vector<std::string_view> parameters = function.parameters.listed();
  const auto refuse = [&] {
    const std::size_t hidden = function.written == RuleFunction::Written::as_function ? 0 : 1;
    const std::string taken =
        function.parameters.is_all()
            ? "a, b, ..."
            : fmt::format("{}", fmt::join(std::span(parameters).subspan(hidden), ", "));
    file_.fail(call.offset, fmt::format("the arguments do not fit {}({})", function.name, taken));
  };
  const std::size_t positional = call.operands.size() - call.words.size();
  const std::size_t count = function.parameters.is_all() ? positional : parameters.size();
  std::vector<std::optional<Term>> ordered(std::max(count, function.required));
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    std::size_t place = i;
    if (i >= positional) {
      place = std::ranges::find(parameters, call.words[i - positional]) - parameters.begin();
    }
    if (place >= count || ordered[place]) refuse();
    ordered[place] = std::move(call.operands[i]);
  }
  call.operands.clear();
  for (std::optional<Term>& argument : ordered) {
    if (!argument && call.operands.size() < function.required) refuse();
    call.operands.push_back(std::move(argument).value_or(Term()));
  }
  call.words.clear();
  call.function = &function;
  return call;
}

}  // namespace symshape::rule_file

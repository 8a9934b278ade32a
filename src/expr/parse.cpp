// A precedence-climbing parser that builds canonical nodes as it reads.
#include "expr/parse.hpp"

#include <array>
#include <limits>
#include <memory>
#include <unordered_map>

#include "expr/group_memo.hpp"
#include "expr/lexer.hpp"
#include "expr/literal.hpp"
#include "expr/python_ops.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

// Each bracket can hold one at each level of binding, and each takes frames of the stack.
constexpr unsigned kMaxWaitingOperators = 2 * kMaxNesting + 1;

// How tightly an operator binds.
enum Level : std::uint8_t {
  kNone,
  kConditional,
  kOr,
  kAnd,
  kNot,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kUnary,
  kPower,
};

constexpr Level find_level(Token token) {
  switch (token) {
    case Token::word_if:
      return kConditional;
    case Token::word_or:
      return kOr;
    case Token::word_and:
      return kAnd;
    case Token::bar:
      return kBitOr;
    case Token::caret:
      return kBitXor;
    case Token::ampersand:
      return kBitAnd;
    case Token::shift_left:
    case Token::shift_right:
      return kShift;
    case Token::plus:
    case Token::minus:
      return kSum;
    case Token::star:
    case Token::slash:
    case Token::double_slash:
    case Token::percent:
      return kProduct;
    case Token::double_star:
      return kPower;
    default:
      return token >= Token::equal && token <= Token::greater_equal ? kComparison : kNone;
  }
}

constexpr auto kLevels = [] {
  std::array<Level, static_cast<std::size_t>(Token::word_else) + 1> levels{};
  for (std::size_t i = 0; i < levels.size(); ++i) levels[i] = find_level(static_cast<Token>(i));
  return levels;
}();

Level level_of(Token token) { return kLevels[static_cast<std::size_t>(token)]; }

Level above(Level level) { return static_cast<Level>(level + 1); }

std::string quoted(std::string_view name) {
  return name.size() > 200 ? "of this length" : "`" + std::string(name) + "`";
}

// The constants that PyTorch and SymPy print. A symbol of such a name hides one.
Expr constant_named(Arena& arena, std::string_view name) {
  if (name == "true" || name == "false") return arena.boolean(name == "true");
  if (name == "math.inf" || name == "inf" || name == "oo" || name == "int_oo") {
    return arena.real(std::numeric_limits<double>::infinity());
  }
  if (name != "math.nan" && name != "nan") return nullptr;
  return arena.real(std::numeric_limits<double>::quiet_NaN());
}

class Parser {
 public:
  Parser(Arena& arena, std::string_view text, const NameLookup& lookup, const NameLookup& fallback)
      : arena_(arena),
        lookup_(lookup),
        fallback_(fallback),
        lexer_(text),
        ops_(arena),
        allowance_(arena.allow(kMaxParsedBytes)) {}

  Parsed run(std::optional<Type> wanted) {
    if (lexer_.is_keyword_argument()) read_parts();
    Expr value = expression(kConditional);
    if (lexer_.token() != Token::end) lexer_.fail_expecting("an operator");
    if (wanted) value = at(0, [&] { return ops_.as_type(value, *wanted); });
    return {value, at(0, [&] { return ops_.take_conditions(0); })};
  }

  std::vector<Parsed> run_all() {
    read_parts();
    std::vector<Parsed> all{statement()};
    while (accept(Token::semicolon)) all.push_back(statement());
    if (lexer_.token() != Token::end) lexer_.fail_expecting("an operator");
    return all;
  }

 private:
  Parsed statement() {
    const std::size_t offset = lexer_.offset();
    const Expr value = expression(kConditional);
    return {value, at(offset, [&] { return ops_.take_conditions(0); })};
  }

  // Without a `;` to come, `n = 8` is a comparison written wrongly.
  [[gnu::noinline]] void read_parts() {
    while (lexer_.is_keyword_argument() &&
           lexer_.from(lexer_.offset()).find(';') != std::string_view::npos) {
      const std::string_view name = lexer_.spelling();
      if (lookup_(name) || parts_.contains(name)) {
        reject(lexer_.offset(), "a part cannot take the used name", name);
      }
      lexer_.advance();
      lexer_.advance();
      parts_.emplace(name, statement());
      expect(Token::semicolon, "`;`");
      std::construct_at(&groups_);  // The name may have meant something else, as `oo` does.
    }
  }

  // Runs a step of building, and gives its errors the column of `offset`.
  template <class Build>
  Expr at(std::size_t offset, Build build) {
    try {
      return build();
    } catch (const Error& error) {
      relocate(offset, error);
    }
  }

  // These keep the strings of a message off the frames of the recursion.
  [[noreturn, gnu::noinline]] void refuse(std::size_t offset, const char* problem) const {
    lexer_.fail(offset, problem, ErrorKind::limit);
  }
  [[noreturn, gnu::noinline]] void relocate(std::size_t offset, const Error& error) const {
    lexer_.fail(offset, error.what(), error.kind());
  }
  [[noreturn, gnu::noinline]] void refuse_nesting() const {
    lexer_.fail(lexer_.offset(), "the text nests deeper than " + std::to_string(kMaxNesting),
                ErrorKind::limit);
  }
  [[noreturn, gnu::noinline]] void reject(std::size_t offset, const char* problem,
                                          std::string_view word) const {
    lexer_.fail(offset, problem + (" " + quoted(word)));
  }

  bool accept(Token token) {
    if (lexer_.token() != token) return false;
    lexer_.advance();
    return true;
  }

  void expect(Token token, const char* spelling) {
    if (!accept(token)) lexer_.fail_expecting(spelling);
  }

  Expr nested(Level lowest) {
    if (++nesting_ > kMaxNesting) refuse_nesting();
    const Expr result = expression(lowest);
    --nesting_;
    return result;
  }

  // What this calls is kept out of line, or each level of nesting would hold all their frames.
  Expr expression(Level lowest) {
    const std::size_t mark = ops_.mark();
    Expr left = operand(lowest);
    for (Level level = level_of(lexer_.token()); level >= lowest;
         level = level_of(lexer_.token())) {
      if (level == kConditional) {
        left = conditional(left, mark);
      } else if (level == kOr || level == kAnd) {
        left = connective(left, level);
      } else if (level == kComparison) {
        left = comparisons(left);
      } else {
        left = arithmetic(left, level);
      }
    }
    return left;
  }

  Expr arithmetic(Expr left, Level level) {
    const Token op = lexer_.token();
    const std::size_t offset = lexer_.offset();
    lexer_.advance();
    if (++waiting_ > kMaxWaitingOperators) refuse_nesting();
    const Expr right = level == kPower ? nested(kUnary) : expression(above(level));
    --waiting_;
    const Expr result = at(offset, [&] { return ops_.binary(op, left, right); });
    const bool is_long = level == kSum && result->kind == Kind::sum && result->size >= 8;
    return is_long ? long_sum(result) : result;
  }

  // Making a node of each prefix of a long sum would take quadratic time and memory.
  [[gnu::noinline]] Expr long_sum(Expr prefix) {
    std::vector<Term> terms{{1, prefix}};
    std::size_t offset = lexer_.offset();
    const auto total = [&] { return at(offset, [&] { return arena_.sum(terms); }); };
    while (level_of(lexer_.token()) == kSum) {
      const Token op = lexer_.token();
      offset = lexer_.offset();
      lexer_.advance();
      const Expr right = expression(kProduct);
      if (right->type != Type::integer) {
        const Expr left = total();
        return at(offset, [&] { return ops_.binary(op, left, right); });
      }
      terms.push_back({op == Token::plus ? 1 : -1, right});
    }
    return total();
  }

  // What was read since `mark` runs only if all of `before` are true, or for `or` false.
  // They are joined into one, so that a long chain is not gone through again and again.
  void protect(std::size_t offset, std::size_t mark, Kind kind, std::vector<Expr>& before) {
    if (ops_.mark() == mark) return;
    ops_.require(at(offset, [&] {
      const Expr outcome = arena_.connective(kind, before);
      before.assign(1, outcome);
      const Expr skipped = kind == Kind::logical_or ? outcome : arena_.logical_not(outcome);
      return arena_.logical_or(skipped, ops_.take_conditions(mark));
    }));
  }

  [[gnu::noinline]] Expr comparisons(Expr left) {
    std::vector<Expr> earlier;
    for (;;) {
      const Token op = lexer_.token();
      const std::size_t offset = lexer_.offset();
      const std::size_t mark = ops_.mark();
      lexer_.advance();
      const Expr right = expression(kBitOr);
      const Expr link = at(offset, [&] { return ops_.binary(op, left, right); });
      const bool is_last = level_of(lexer_.token()) != kComparison;
      if (earlier.empty() && is_last) return link;
      if (!earlier.empty()) protect(offset, mark, Kind::logical_and, earlier);
      earlier.push_back(link);
      if (is_last) return at(offset, [&] { return arena_.connective(Kind::logical_and, earlier); });
      left = right;
    }
  }

  [[gnu::noinline]] Expr connective(Expr first, Level level) {
    const Kind kind = level == kOr ? Kind::logical_or : Kind::logical_and;
    std::vector<Expr> values{first};
    std::vector<Expr> truths;
    std::vector<Expr> before;
    bool all_boolean = first->type == Type::boolean;
    std::size_t offset = 0;
    while (level_of(lexer_.token()) == level) {
      offset = lexer_.offset();
      truths.push_back(at(offset, [&] { return ops_.as_type(values.back(), Type::boolean); }));
      before.push_back(truths.back());
      const std::size_t mark = ops_.mark();
      lexer_.advance();
      values.push_back(expression(above(level)));
      all_boolean &= values.back()->type == Type::boolean;
      protect(offset, mark, kind, before);
    }
    return at(offset, [&] {
      if (all_boolean) return arena_.connective(kind, values);
      // On numbers the result is the operand that decides.
      Expr result = values.back();
      for (std::size_t i = truths.size(); i-- > 0;) {
        result = level == kOr ? ops_.select(truths[i], values[i], result)
                              : ops_.select(truths[i], result, values[i]);
      }
      return result;
    });
  }

  [[gnu::noinline]] Expr conditional(Expr then, std::size_t mark) {
    const std::size_t offset = lexer_.offset();
    const Expr then_defined = at(offset, [&] { return ops_.take_conditions(mark); });
    lexer_.advance();
    const Expr test = expression(kOr);
    expect(Token::word_else, "`else`");
    const std::size_t after_test = ops_.mark();
    const Expr otherwise = nested(kConditional);
    return at(offset, [&] {
      const Expr condition = ops_.as_type(test, Type::boolean);
      ops_.require(arena_.select(condition, then_defined, ops_.take_conditions(after_test)));
      return ops_.select(condition, then, otherwise);
    });
  }

  Expr operand(Level lowest) {
    const Token token = lexer_.token();
    const std::size_t offset = lexer_.offset();
    const std::string_view word = lexer_.spelling();
    switch (token) {
      case Token::name:
        lexer_.advance();
        return lexer_.token() == Token::open ? group(word, offset) : named(word, offset);
      case Token::integer:
      case Token::real:
        lexer_.advance();
        return number(token, word, offset);
      case Token::open:
        return group({}, offset);
      case Token::word_not:
        if (lowest > kNot) break;
        [[fallthrough]];
      case Token::plus:
      case Token::minus:
      case Token::tilde: {
        lexer_.advance();
        const Expr inner = nested(token == Token::word_not ? kNot : kUnary);
        return at(offset, [&] { return ops_.unary(token, inner); });
      }
      default:
        break;
    }
    lexer_.fail_expecting("a value");
  }

  // A call of `function`, or without one a bracketed expression. The token is the bracket.
  [[gnu::noinline]] Expr group(std::string_view function, std::size_t offset) {
    const std::string_view rest = lexer_.from(offset);
    if (const GroupMemo::Group* const known = groups_.find(rest)) {
      lexer_.skip_to(offset + known->size);
      if (known->meaning.defined) ops_.require(known->meaning.defined);
      return known->meaning.value;
    }
    const Function* const called = function.empty() ? nullptr : find_function(function);
    if (!called && !function.empty() && function != "Symbol" && function != "Piecewise") {
      return source(function, offset);
    }
    const std::size_t mark = ops_.mark();
    lexer_.advance();
    const Expr value = function.empty() ? nested(kConditional) : call(function, called, offset);
    if (function.empty()) expect(Token::close, "`)`");
    if (const std::size_t size = lexer_.consumed() - offset; size >= GroupMemo::kShortest) {
      Expr defined = nullptr;
      if (ops_.mark() != mark) {
        defined = at(offset, [&] { return ops_.take_conditions(mark); });
        ops_.require(defined);
      }
      groups_.add(rest.substr(0, size), {value, defined});
    }
    return value;
  }

  [[gnu::noinline]] Expr number(Token token, std::string_view word, std::size_t offset) {
    const Expr result = at(offset, [&]() -> Expr {
      if (token == Token::real) {
        const std::optional<double> value = read_real(word);
        return value ? arena_.real(*value) : nullptr;
      }
      const std::optional<Integer> value = read_integer(word);
      return value ? arena_.integer(*value) : nullptr;
    });
    if (!result) reject(offset, "malformed number", word);
    return result;
  }

  [[gnu::noinline]] Expr named(std::string_view name, std::size_t offset) {
    if (const auto part = parts_.empty() ? parts_.end() : parts_.find(name); part != parts_.end()) {
      ops_.require(part->second.defined);
      return part->second.value;
    }
    if (name == "True" || name == "False") return arena_.boolean(name == "True");
    if (const Expr found = lookup_(name)) return found;
    if (const Expr constant = constant_named(arena_, name)) return constant;
    if (const Expr made = fallback_ ? fallback_(name) : nullptr) return made;
    reject(offset, "unknown symbol", name);
  }

  // What is no function may start a source, as in `x.size(0)`. The token is the bracket.
  [[gnu::noinline]] Expr source(std::string_view function, std::size_t offset) {
    const std::string_view path = lexer_.path_at(offset);
    Expr found = path == function ? nullptr : lookup_(path);
    if (!found && path != function && fallback_) found = fallback_(path);
    if (!found && (function.ends_with(".size") || function.ends_with(".stride") ||
                   function.ends_with(".storage_offset"))) {
      reject(offset, "unknown symbol", path);
    }
    if (!found) reject(offset, "unknown function", function);
    lexer_.skip_to(offset + path.size());
    return found;
  }

  // `Symbol('s0', ...)`, `Float('0.5', ...)` or `float('inf')`, after the bracket.
  [[gnu::noinline]] Expr call_on_string(std::string_view name) {
    const std::size_t offset = lexer_.offset();
    const std::string_view content = lexer_.spelling().substr(1, lexer_.spelling().size() - 2);
    if (name != "Symbol" && name != "Float" && name != "float") lexer_.fail_expecting("a value");
    lexer_.advance();
    while (accept(Token::comma) && lexer_.is_keyword_argument()) {
      lexer_.advance();
      lexer_.advance();
      if (!accept(Token::name)) expect(Token::integer, "a value");
    }
    expect(Token::close, "`)`");
    if (name != "Symbol") return number(Token::real, content, offset);
    Expr symbol = lookup_(content);
    if (!symbol && fallback_) symbol = fallback_(content);
    if (!symbol) reject(offset, "unknown symbol", content);
    return symbol;
  }

  // `Piecewise(ExprCondPair(value, condition), ...)`, after the bracket. It has no value where no
  // condition holds.
  [[gnu::noinline]] Expr piecewise(std::size_t offset) {
    if (++nesting_ > kMaxNesting) refuse_nesting();
    if (lexer_.spelling() == "ExprCondPair") lexer_.advance();
    expect(Token::open, "`(`");
    const std::size_t mark = ops_.mark();
    const Expr value = nested(kConditional);
    const Expr defined = at(offset, [&] { return ops_.take_conditions(mark); });
    expect(Token::comma, "`,`");
    const Expr test = nested(kConditional);
    expect(Token::close, "`)`");
    const std::size_t after_test = ops_.mark();
    Expr otherwise = value;
    if (accept(Token::comma)) {
      otherwise = piecewise(offset);
    } else {
      expect(Token::close, "`)`");
      ops_.require(arena_.boolean(false));
    }
    --nesting_;
    return at(offset, [&] {
      const Expr condition = ops_.as_type(test, Type::boolean);
      ops_.require(arena_.select(condition, defined, ops_.take_conditions(after_test)));
      return ops_.select(condition, value, otherwise);
    });
  }

  [[gnu::noinline]] Expr call(std::string_view name, const Function* function, std::size_t offset) {
    if (lexer_.token() == Token::string) return call_on_string(name);
    if (name == "Piecewise") return piecewise(offset);
    if (!function) lexer_.fail_expecting("a name in quotes");
    ExprList arguments;
    while (lexer_.token() != Token::close) {
      arguments.push_back(nested(kConditional));
      if (!accept(Token::comma)) break;
    }
    expect(Token::close, "`)`");
    if (arguments.size() > kMaxOperands) refuse(offset, "the call has too many arguments");
    if (arguments.size() < function->min_arguments) reject(offset, "too few arguments for", name);
    if (arguments.size() > function->max_arguments) reject(offset, "too many arguments for", name);
    return at(offset, [&] { return function->call(ops_, as_span(arguments)); });
  }

  Arena& arena_;
  const NameLookup& lookup_;
  const NameLookup& fallback_;
  Lexer lexer_;
  PythonOps ops_;
  GroupMemo groups_;
  std::unordered_map<std::string_view, Parsed> parts_;
  NodeStore::Allowance allowance_;
  unsigned nesting_ = 0;
  unsigned waiting_ = 0;  // Operators whose right operand is being read.
};

}  // namespace

Parsed parse(Arena& arena, std::string_view text, const NameLookup& lookup,
             std::optional<Type> wanted, const NameLookup& fallback) {
  return Parser(arena, text, lookup, fallback).run(wanted);
}

std::vector<Parsed> parse_all(Arena& arena, std::string_view text, const NameLookup& lookup) {
  const NameLookup no_fallback;
  return Parser(arena, text, lookup, no_fallback).run_all();
}

}  // namespace symshape::detail

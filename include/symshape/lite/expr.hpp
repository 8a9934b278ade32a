#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <symshape/lite/result.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace symshape::lite {

/// An integer, a float or a condition, which keeps its environment alive; or an error. Whatever is
/// built from an error is that error, so a formula needs one test, at its end. Copies are cheap.
class Expr {
 public:
  /// No expression: an error of kind `SYMSHAPE_MISUSE`.
  Expr() = default;
  /// Takes over `value`, a handle that was made with `env`.
  Expr(symshape_env* env, symshape_value* value) : env_(env), value_(value, symshape_value_free) {}
  explicit Expr(Status failure) : failure_(std::move(failure)) {}

  bool ok() const { return value_ != nullptr; }
  Status status() const {
    if (ok() || !failure_.ok()) return failure_;
    return symshape_fail(SYMSHAPE_MISUSE, "the expression is empty");
  }
  Error error() const { return status().error(); }
  symshape_value* get() const { return value_.get(); }
  symshape_env* env() const { return env_; }

  /// Of a constant integer that fits 64 bits, or a constant condition as 0 or 1.
  std::optional<std::int64_t> as_int() const { return constant<std::int64_t>(symshape_value_int); }
  std::optional<double> as_float() const { return constant<double>(symshape_value_float); }
  /// Whether the two are the same expression. It consults no facts.
  bool identical(const Expr& other) const {
    bool same = false;
    return symshape_values_identical(get(), other.get(), &same) == SYMSHAPE_OK && same;
  }
  std::size_t hash() const {
    std::size_t hash = 0;
    return symshape_value_hash(get(), &hash) == SYMSHAPE_OK ? hash : 0;
  }
  /// Python's text for it, or the message of an error in angle brackets.
  std::string str() const {
    const Result<std::string> text =
        detail::attempt_text(status(), [&](char** out) { return symshape_value_text(get(), out); });
    return text.ok() ? text.value() : "<" + text.error().message + ">";
  }

  Result<symshape_op> op() const {
    return detail::attempt<symshape_op>(status(),
                                        [&](auto* out) { return symshape_value_op(get(), out); });
  }
  Result<std::vector<Expr>> operands() const { return items(symshape_value_operands); }
  /// In order of creation.
  Result<std::vector<Expr>> symbols() const { return items(symshape_value_symbols); }
  /// With each replacement put in for its symbol, all at once.
  Expr substitute(const std::vector<std::pair<Expr, Expr>>& symbols_and_replacements) const;

 private:
  template <class Number, class Read>
  std::optional<Number> constant(Read read) const {
    bool is_constant = false;
    Number content = 0;
    if (!ok() || read(get(), &is_constant, &content) != SYMSHAPE_OK || !is_constant) return {};
    return content;
  }
  Result<std::vector<Expr>> items(symshape_status (*list)(const symshape_value*,
                                                          symshape_value**)) const;

  symshape_env* env_ = nullptr;
  std::shared_ptr<symshape_value> value_;
  Status failure_;
};

/// For unordered containers of expressions, whose `==` builds a condition.
struct Hash {
  std::size_t operator()(const Expr& expr) const { return expr.hash(); }
};
struct Identical {
  bool operator()(const Expr& a, const Expr& b) const { return a.identical(b); }
};

namespace detail {

template <class Call>
Expr attempt_expr(symshape_env* env, Status before, Call call) {
  symshape_value* value = nullptr;
  if (before.ok()) before = call(&value);
  return before.ok() ? Expr(env, value) : Expr(std::move(before));
}

/// Expressions as an argument of the C API, and the first error among them.
struct Handles {
  Handles() = default;
  explicit Handles(const std::vector<Expr>& all) {
    for (const Expr& expr : all) add(expr);
  }
  void add(const Expr& expr) {
    if (status.ok()) status = expr.status();
    raw.push_back(expr.get());
  }

  Status status;
  std::vector<symshape_value*> raw;
};

inline Result<std::vector<Expr>> items_of(const Expr& list) {
  std::size_t count = 0;
  Status status = list.ok() ? Status(symshape_list_size(list.get(), &count)) : list.status();
  std::vector<Expr> items;
  for (std::size_t i = 0; i < count && status.ok(); ++i) {
    const auto item = [&](auto* out) { return symshape_list_item(list.get(), i, out); };
    status = items.emplace_back(attempt_expr(list.env(), {}, item)).status();
  }
  return {std::move(status), std::move(items)};
}

}  // namespace detail

inline Result<std::vector<Expr>> Expr::items(symshape_status (*list)(const symshape_value*,
                                                                     symshape_value**)) const {
  return detail::items_of(
      detail::attempt_expr(env_, status(), [&](auto* out) { return list(get(), out); }));
}

inline Expr Expr::substitute(
    const std::vector<std::pair<Expr, Expr>>& symbols_and_replacements) const {
  detail::Handles from;
  detail::Handles to;
  from.status = status();
  for (const auto& pair : symbols_and_replacements) {
    from.add(pair.first);
    to.add(pair.second);
  }
  return detail::attempt_expr(env_, from.status.ok() ? to.status : from.status, [&](auto* out) {
    return symshape_substitute(get(), from.raw.data(), to.raw.data(), to.raw.size(), out);
  });
}

/// A parameter that takes an expression or a plain number, as in `2 * n + 1`. It only borrows.
class Operand {
 public:
  Operand(const Expr& expr) : expr_(&expr) {}
  Operand(bool value) : type_(Type::boolean), bits_(value ? 1 : 0) {}
  Operand(double value) : type_(Type::real), real_(value) {}
  template <class Int, std::enable_if_t<std::is_integral_v<Int> && sizeof(Int) <= 8, int> = 0>
  Operand(Int value)
      : type_(std::is_signed_v<Int> ? Type::integer : Type::natural),
        bits_(static_cast<std::uint64_t>(value)) {}
  /// A pointer would count as a condition.
  Operand(const void*) = delete;

  /// Null for a plain number.
  const Expr* expr() const { return expr_; }
  Expr in(symshape_env* env) const {
    if (expr_ != nullptr) return *expr_;
    return detail::attempt_expr(env, {}, [&](symshape_value** out) {
      const auto number = static_cast<std::int64_t>(bits_);
      if (type_ == Type::boolean) return symshape_bool(env, number != 0, out);
      if (type_ == Type::real) return symshape_float(env, real_, out);
      if (type_ == Type::integer || number >= 0) return symshape_int(env, number, out);
      return symshape_parse(env, std::to_string(bits_).c_str(), out);
    });
  }

 private:
  enum class Type : std::uint8_t { boolean, integer, natural, real };
  const Expr* expr_ = nullptr;
  Type type_ = Type::integer;
  std::uint64_t bits_ = 0;
  double real_ = 0;
};

/// Builds an operation, in the environment of its operands. Like all that follow, it consults no
/// facts and records nothing, so a division is right only where its divisor is not 0.
inline Expr build(symshape_op op, const std::vector<Expr>& operands) {
  const detail::Handles given(operands);
  symshape_env* const env = operands.empty() ? nullptr : operands[0].env();
  return detail::attempt_expr(env, given.status, [&](auto* out) {
    return symshape_build(env, op, given.raw.data(), given.raw.size(), out);
  });
}

/// At least one operand must be an expression.
inline Expr build(symshape_op op, std::initializer_list<Operand> operands) {
  symshape_env* env = nullptr;
  for (const Operand& operand : operands) {
    if (operand.expr() == nullptr) continue;
    if (!operand.expr()->ok()) return *operand.expr();
    env = operand.expr()->env();
  }
  std::vector<Expr> given;
  given.reserve(operands.size());
  for (const Operand& operand : operands) given.push_back(operand.in(env));
  return build(op, given);
}

// There is no `/` or `%`, since C and Python round them differently: `floordiv` and `mod` are
// Python's, and `truncdiv` and `truncmod` are C's.
inline Expr operator+(Operand a, Operand b) { return build(SYMSHAPE_OP_ADD, {a, b}); }
inline Expr operator-(Operand a, Operand b) { return build(SYMSHAPE_OP_SUB, {a, b}); }
inline Expr operator*(Operand a, Operand b) { return build(SYMSHAPE_OP_MUL, {a, b}); }
inline Expr floordiv(Operand a, Operand b) { return build(SYMSHAPE_OP_FLOORDIV, {a, b}); }
inline Expr ceildiv(Operand a, Operand b) { return build(SYMSHAPE_OP_CEILDIV, {a, b}); }
inline Expr mod(Operand a, Operand b) { return build(SYMSHAPE_OP_MOD, {a, b}); }
inline Expr truncdiv(Operand a, Operand b) { return build(SYMSHAPE_OP_TRUNCDIV, {a, b}); }
inline Expr truncmod(Operand a, Operand b) { return build(SYMSHAPE_OP_TRUNCMOD, {a, b}); }
inline Expr pow(Operand a, Operand b) { return build(SYMSHAPE_OP_POW, {a, b}); }
inline Expr min(Operand a, Operand b) { return build(SYMSHAPE_OP_MIN, {a, b}); }
inline Expr max(Operand a, Operand b) { return build(SYMSHAPE_OP_MAX, {a, b}); }
inline Expr operator<<(Operand a, Operand b) { return build(SYMSHAPE_OP_SHIFT_LEFT, {a, b}); }
inline Expr operator>>(Operand a, Operand b) { return build(SYMSHAPE_OP_SHIFT_RIGHT, {a, b}); }
inline Expr operator&(Operand a, Operand b) { return build(SYMSHAPE_OP_BIT_AND, {a, b}); }
inline Expr operator|(Operand a, Operand b) { return build(SYMSHAPE_OP_BIT_OR, {a, b}); }
inline Expr operator^(Operand a, Operand b) { return build(SYMSHAPE_OP_BIT_XOR, {a, b}); }
inline Expr operator==(Operand a, Operand b) { return build(SYMSHAPE_OP_EQ, {a, b}); }
inline Expr operator!=(Operand a, Operand b) { return build(SYMSHAPE_OP_NE, {a, b}); }
inline Expr operator<(Operand a, Operand b) { return build(SYMSHAPE_OP_LT, {a, b}); }
inline Expr operator<=(Operand a, Operand b) { return build(SYMSHAPE_OP_LE, {a, b}); }
inline Expr operator>(Operand a, Operand b) { return build(SYMSHAPE_OP_GT, {a, b}); }
inline Expr operator>=(Operand a, Operand b) { return build(SYMSHAPE_OP_GE, {a, b}); }
inline Expr operator&&(Operand a, Operand b) { return build(SYMSHAPE_OP_LOGICAL_AND, {a, b}); }
inline Expr operator||(Operand a, Operand b) { return build(SYMSHAPE_OP_LOGICAL_OR, {a, b}); }
inline Expr operator-(const Expr& a) { return build(SYMSHAPE_OP_NEG, {a}); }
inline Expr operator!(const Expr& a) { return build(SYMSHAPE_OP_LOGICAL_NOT, {a}); }
inline Expr abs(const Expr& a) { return build(SYMSHAPE_OP_ABS, {a}); }
inline Expr select(const Expr& condition, Operand then, Operand otherwise) {
  return build(SYMSHAPE_OP_SELECT, {condition, then, otherwise});
}
// Without these, `using std::min` would win on two expressions.
inline Expr min(const Expr& a, const Expr& b) { return build(SYMSHAPE_OP_MIN, {a, b}); }
inline Expr max(const Expr& a, const Expr& b) { return build(SYMSHAPE_OP_MAX, {a, b}); }

}  // namespace symshape::lite

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/lite/expr.hpp>
#include <utility>
#include <vector>

namespace symshape::lite {

/// Inclusive. An end that is infinite, or past 64 bits, is missing.
struct Bounds {
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;
};

struct Guard {
  Expr condition;
  std::string text;
  std::string origin;
};

/// Ends with its lifetime, and takes the scopes inside it along. One that failed to begin has no
/// effect.
class [[nodiscard]] Scope : public Status {
 public:
  Scope() = default;
  Scope(Status status, symshape_scope* scope) : Status(std::move(status)), scope_(scope) {}

  /// Whether the facts rule the assumption out. False does not show that it can hold.
  bool is_dead() const {
    bool dead = false;
    return scope_ && symshape_scope_is_dead(scope_.get(), &dead) == SYMSHAPE_OK && dead;
  }
  /// Keeps what a trial has added.
  Status commit() { return symshape_scope_commit(scope_.get()); }
  void end() { scope_.reset(); }

 private:
  struct Ending {
    void operator()(symshape_scope* scope) const { symshape_scope_end(scope); }
  };
  std::unique_ptr<symshape_scope, Ending> scope_;
};

class Proof : public Status {
 public:
  Proof(Status status, symshape_env* env, symshape_proof* proof)
      : Status(std::move(status)), env_(env), proof_(proof) {}

  /// `SYMSHAPE_UNDECIDED` after an error.
  symshape_verdict verdict() const {
    symshape_verdict verdict = SYMSHAPE_UNDECIDED;
    if (ok()) symshape_proof_verdict(proof_.get(), &verdict);
    return verdict;
  }
  /// The value of `symbol` in a case where a contingent query is `outcome`.
  Expr witness(bool outcome, const Expr& symbol) const {
    return detail::attempt_expr(env_, ok() ? symbol.status() : Status(*this), [&](auto* out) {
      return symshape_proof_witness(proof_.get(), outcome, symbol.str().c_str(), out);
    });
  }

 private:
  symshape_env* env_;
  detail::Owned<symshape_proof, symshape_proof_free> proof_;
};

/// A `ShapeEnv`. Each function has the meaning of its namesake there.
class Env {
 public:
  using Number = std::optional<std::int64_t>;

  /// `flags` are those of `symshape_env_new`. If that fails, so does every call.
  explicit Env(unsigned flags = 0) {
    symshape_env* made = nullptr;
    status_ = symshape_env_new(flags, &made);
    env_.reset(made);
  }

  symshape_env* get() const { return env_.get(); }
  const Status& status() const { return status_; }
  /// For a search, or another thread. It may be an error, as `status` tells.
  Env copy() const {
    symshape_env* made = nullptr;
    Status status = status_.ok() ? Status(symshape_env_copy(get(), &made)) : status_;
    return Env(std::move(status), made);
  }
  /// An expression of another environment, such as the one that this is a copy of.
  Expr carry(const Expr& foreign) {
    return make(foreign.status(),
                [&](auto* out) { return symshape_carry(get(), foreign.get(), out); });
  }

  /// A number that the inputs supply. An empty name is picked.
  Expr input(const std::string& name, Number min = {}, Number max = {}, Number hint = {}) {
    return make({}, [&](auto* out) {
      return symshape_input(get(), name.c_str(), at(min), at(max), at(hint), nullptr, out);
    });
  }
  /// A number that depends on data.
  Expr unbacked(const std::string& name, Number min = {}, Number max = {}) {
    return make({}, [&](auto* out) {
      return symshape_symbol(get(), name.c_str(), at(min), at(max), nullptr, nullptr, out);
    });
  }
  Expr constant(Operand number) { return status_.ok() ? number.in(get()) : Expr(status_); }
  /// A number is checked to have a value, as by `ShapeEnv::parse_int`.
  Expr parse(const std::string& text) {
    return make({}, [&](auto* out) { return symshape_parse(get(), text.c_str(), out); });
  }
  /// As in `t0 = n - n // 2; t0 - t0 // 2`.
  Result<std::string> str_with_parts(const std::vector<Expr>& values, std::size_t longest = 120) {
    const detail::Handles given(values);
    return detail::attempt_text(given.status, [&](char** out) {
      return symshape_text_with_parts(get(), given.raw.data(), values.size(), longest, out);
    });
  }

  Result<symshape_truth> known(const Expr& condition,
                               symshape_effort effort = SYMSHAPE_EFFORT_FULL) {
    return detail::attempt<symshape_truth>(condition.status(), [&](auto* out) {
      return symshape_known_with(get(), condition.get(), effort, out);
    });
  }
  /// Whether the facts show that `condition` holds. An error shows nothing.
  bool proves(const Expr& condition, symshape_effort effort = SYMSHAPE_EFFORT_FULL) {
    return known(condition, effort).value_or(SYMSHAPE_NOT_KNOWN) == SYMSHAPE_YES;
  }
  /// Slower than `known`, but gives a case for each side of a condition that takes both.
  Proof prove(const Expr& query) {
    symshape_proof* proof = nullptr;
    Status status = query.status();
    if (status.ok()) status = symshape_prove(get(), query.get(), nullptr, 0, &proof);
    return {std::move(status), get(), proof};
  }
  Result<Bounds> bounds(const Expr& integer) {
    return detail::attempt<Bounds>(integer.status(), [&](Bounds* out) {
      symshape_interval found{};
      const symshape_status status = symshape_bounds(get(), integer.get(), &found);
      if (found.has_min) out->min = found.min;
      if (found.has_max) out->max = found.max;
      return status;
    });
  }
  Expr simplify(const Expr& value) {
    return make(value.status(),
                [&](auto* out) { return symshape_simplify(get(), value.get(), out); });
  }

  Result<bool> guard(const Expr& condition) {
    return detail::attempt<bool>(
        condition.status(), [&](bool* out) { return symshape_guard(get(), condition.get(), out); });
  }
  Result<bool> guard_or(const Expr& condition, bool fallback) {
    return detail::attempt<bool>(condition.status(), [&](bool* out) {
      return symshape_guard_or(get(), condition.get(), fallback, out);
    });
  }
  Status check(const Expr& condition) {
    return condition.ok() ? Status(symshape_check(get(), condition.get())) : condition.status();
  }
  Result<std::vector<Guard>> guards() {
    return list({}, [&](auto* out) { return symshape_env_guards(get(), out); });
  }
  Result<std::vector<Guard>> asserts() {
    return list({}, [&](auto* out) { return symshape_env_asserts(get(), out); });
  }
  /// A short list that accepts what `conditions` do, within the declared bounds. Records nothing.
  Result<std::vector<Guard>> minimize(const std::vector<Expr>& conditions) {
    const detail::Handles given(conditions);
    return list(given.status, [&](auto* out) {
      return symshape_minimize(get(), given.raw.data(), conditions.size(), out);
    });
  }

  /// `condition` is a fact in the scope. One that the facts rule out gives a dead scope.
  Scope assume(const Expr& condition) {
    symshape_scope* scope = nullptr;
    Status status = condition.status();
    if (status.ok()) status = symshape_assume(get(), condition.get(), &scope);
    return {std::move(status), scope};
  }
  /// Its end undoes the symbols, facts and guards that were added in it, and frees their memory.
  Scope trial() {
    symshape_scope* scope = nullptr;
    Status status = symshape_trial(get(), &scope);
    return {std::move(status), scope};
  }

 private:
  Env(Status status, symshape_env* env) : env_(env), status_(std::move(status)) {}

  static const std::int64_t* at(const Number& number) { return number ? &*number : nullptr; }

  template <class Call>
  Expr make(const Status& before, Call call) {
    return detail::attempt_expr(get(), status_.ok() ? before : status_, call);
  }

  template <class Call>
  Result<std::vector<Guard>> list(Status status, Call call) {
    symshape_guards* raw = nullptr;
    if (status.ok()) status = call(&raw);
    const detail::Owned<symshape_guards, symshape_guards_free> owned(raw);
    std::size_t count = 0;
    if (status.ok()) status = symshape_guards_size(raw, &count);
    std::vector<Guard> all;
    for (std::size_t i = 0; i < count && status.ok(); ++i) {
      const char* text = "";
      const char* origin = "";
      const Expr condition = make(symshape_guards_item(raw, i, &text, &origin), [&](auto* out) {
        return symshape_guards_condition(raw, i, out);
      });
      status = condition.status();
      all.push_back({condition, text, origin});
    }
    return {std::move(status), std::move(all)};
  }

  detail::Owned<symshape_env, symshape_env_free> env_;
  Status status_;
};

}  // namespace symshape::lite

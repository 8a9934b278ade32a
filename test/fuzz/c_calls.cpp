// Calls of the C API in any order, with null, foreign and ill-typed handles. Each value is also
// computed at a few points, and what is said of it must hold at those that the open scopes allow.

#include <symshape/symshape.h>

#include <array>
#include <bitset>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/choices.hpp"
#include "fuzz/target.hpp"

namespace symshape::fuzz {
namespace {

constexpr std::size_t kCases = 8;
constexpr std::array<const char*, 3> kInputNames = {"a", "b", "c"};
using Cases = std::bitset<kCases>;
using ValueHandle = std::shared_ptr<symshape_value>;

class CCalls {
 public:
  explicit CCalls(std::string_view input) : choices_(input) {
    symshape_env_new(SYMSHAPE_ENV_NO_SMT, &env_);
    symshape_env_new(SYMSHAPE_ENV_NO_SMT, &other_env_);
    foreign_ = make([&](auto* out) { return symshape_int(other_env_, 1, out); });
    for (std::size_t i = 0; i < kInputNames.size(); ++i) {
      const std::int64_t least = choices_.pick({0, 1, -4});
      for (auto& point : points_) point[i] = least + static_cast<std::int64_t>(choices_.below(9));
      values_.push_back(make([&](auto* out) {
        return symshape_input(env_, kInputNames[i], &least, nullptr, nullptr, nullptr, out);
      }));
    }
  }
  CCalls(const CCalls&) = delete;
  CCalls& operator=(const CCalls&) = delete;
  // The environment goes first, and the scopes from the outermost.
  ~CCalls() {
    symshape_env_free(env_);
    symshape_env_free(other_env_);
    for (const OpenScope& scope : scopes_) symshape_scope_end(scope.handle);
  }

  void run() {
    while (!choices_.empty()) {
      const std::size_t choice = choices_.below(24);
      if (choice < 12) {
        keep(choice < 3 ? constant() : (choice < 11 ? built() : substituted()));
      } else if (choice < 17) {
        choice < 15 ? begin_scope() : end_scope();
      } else if (choice < 21) {
        ask(any_value());
      } else {
        choice == 21 ? rebuild(any_value()) : (choice == 22 ? print(any_value()) : ask_a_nest());
      }
    }
  }

 private:
  struct OpenScope {
    symshape_scope* handle;
    Cases allowed_before;
  };

  static bool ok(symshape_status status) {
    require(status != SYMSHAPE_INTERNAL, "no error is internal", symshape_last_error());
    return status == SYMSHAPE_OK;
  }

  template <class Call>
  static ValueHandle make(Call call) {
    symshape_value* value = nullptr;
    const bool made = ok(call(&value));
    require(made || value == nullptr, "a call that fails writes nothing");
    return {value, symshape_value_free};
  }

  static std::string text(const symshape_value* value) {
    char* raw = nullptr;
    std::string copy = ok(symshape_value_text(value, &raw)) ? raw : "?";
    symshape_text_free(raw);
    return copy;
  }

  void keep(ValueHandle value) {
    if (value) values_.push_back(std::move(value));
  }

  symshape_value* any_value() {
    const std::size_t choice = choices_.below(64);
    if (choice >= 62) return choice == 62 ? nullptr : foreign_.get();
    return choice < 24 ? values_.back().get() : choices_.among(values_).get();
  }

  // Nothing where it has no value, which `symshape_evaluate` does not say of a condition.
  std::optional<std::int64_t> at(symshape_value* value, std::size_t point) {
    symshape_kind kind = SYMSHAPE_NONE;
    if (!ok(symshape_value_kind(value, &kind))) return std::nullopt;
    ValueHandle number;
    if (kind == SYMSHAPE_BOOL) {
      const ValueHandle one = make([&](auto* out) { return symshape_int(env_, 1, out); });
      const ValueHandle zero = make([&](auto* out) { return symshape_int(env_, 0, out); });
      number = build(SYMSHAPE_OP_SELECT, {value, one.get(), zero.get()});
      value = number.get();
    }
    std::int64_t result = 0;
    const bool has_value = ok(symshape_evaluate(value, kInputNames.data(), points_[point].data(),
                                                kInputNames.size(), &result));
    return has_value ? std::optional(result) : std::nullopt;
  }

  ValueHandle build(symshape_op op, const std::vector<symshape_value*>& operands) {
    return make(
        [&](auto* out) { return symshape_build(env_, op, operands.data(), operands.size(), out); });
  }

  ValueHandle constant() {
    return make([&](auto* out) {
      return choices_.one_in(8) ? symshape_float(env_, choices_.real(), out)
                                : symshape_int(env_, choices_.integer(), out);
    });
  }

  ValueHandle built() {
    const auto op =
        choices_.one_in(4)
            ? static_cast<symshape_op>(choices_.below(SYMSHAPE_OP_SHIFT_LEFT + 2))
            : choices_.pick({SYMSHAPE_OP_ADD, SYMSHAPE_OP_SUB, SYMSHAPE_OP_MUL,
                             SYMSHAPE_OP_FLOORDIV, SYMSHAPE_OP_MOD, SYMSHAPE_OP_TRUNCDIV,
                             SYMSHAPE_OP_TRUNCMOD, SYMSHAPE_OP_MIN, SYMSHAPE_OP_SELECT,
                             SYMSHAPE_OP_EQ, SYMSHAPE_OP_LT, SYMSHAPE_OP_GE,
                             SYMSHAPE_OP_LOGICAL_AND, SYMSHAPE_OP_LOGICAL_OR});
    std::vector<symshape_value*> operands(
        op == SYMSHAPE_OP_SELECT ? 3 : (choices_.one_in(6) ? choices_.below(4) : 2));
    for (symshape_value*& operand : operands) operand = any_value();
    return build(op, operands);
  }

  ValueHandle substituted() {
    symshape_value* const value = any_value();
    symshape_value* const symbol = choices_.one_in(8) ? any_value() : values_[0].get();
    symshape_value* const replacement = any_value();
    return make(
        [&](auto* out) { return symshape_substitute(value, &symbol, &replacement, 1, out); });
  }

  void begin_scope() {
    symshape_scope* scope = nullptr;
    symshape_value* const condition = choices_.one_in(4) ? values_[0].get() : any_value();
    const bool is_trial = condition == values_[0].get();
    if (!ok(is_trial ? symshape_trial(env_, &scope) : symshape_assume(env_, condition, &scope))) {
      return;
    }
    scopes_.push_back({scope, allowed_});
    if (is_trial) return;
    for (std::size_t point = 0; point < kCases; ++point) {
      if (at(condition, point).value_or(0) == 0) allowed_.reset(point);
    }
    bool is_dead = false;
    ok(symshape_scope_is_dead(scope, &is_dead));
    require(!is_dead || allowed_.none(), "nothing reaches a dead scope", text(condition));
  }

  void end_scope() {
    if (scopes_.empty()) return;
    const std::size_t first = choices_.below(scopes_.size());
    allowed_ = scopes_[first].allowed_before;
    for (std::size_t i = first; i < scopes_.size(); ++i) {
      require(ok(symshape_scope_end(scopes_[i].handle)), "a scope ends");
    }
    scopes_.resize(first);
  }

  void ask(symshape_value* value) {
    symshape_truth truth = SYMSHAPE_NOT_KNOWN;
    symshape_interval bounds{INT64_MIN, INT64_MAX, false, false};
    ok(symshape_known_with(env_, value, static_cast<symshape_effort>(choices_.below(4)), &truth));
    ok(symshape_bounds(env_, value, &bounds));
    const ValueHandle simple = make([&](auto* out) { return symshape_simplify(env_, value, out); });
    for (std::size_t point = 0; point < kCases; ++point) {
      const std::optional<std::int64_t> real = allowed_[point] ? at(value, point) : std::nullopt;
      if (!real) continue;
      require(truth == SYMSHAPE_NOT_KNOWN || (*real != 0) == (truth == SYMSHAPE_YES),
              "what is known holds", text(value));
      require(bounds.min <= *real && *real <= bounds.max, "bounds hold", text(value));
      require(!simple || at(simple.get(), point) == real, "simplifying keeps a value", text(value));
    }
    symshape_guards* guards = nullptr;
    std::size_t count = 0;
    if (ok(symshape_env_guards(env_, &guards))) ok(symshape_guards_size(guards, &count));
    symshape_guards_free(guards);
    require(count == 0, "an analysis records nothing", text(value));
  }

  void require_alike(symshape_value* a, symshape_value* b, const char* promise) {
    for (std::size_t point = 0; point < kCases; ++point) {
      const std::optional<std::int64_t> real = at(a, point);
      require(!real || at(b, point) == real, promise, text(a));
    }
  }

  void rebuild(symshape_value* value) {
    symshape_walk* raw = nullptr;
    if (!ok(symshape_walk_new(env_, &value, 1, &raw))) return;
    const std::shared_ptr<symshape_walk> walk(raw, symshape_walk_free);
    std::vector<ValueHandle> parts;
    symshape_op op = SYMSHAPE_OP_CONSTANT;
    const std::size_t* places = nullptr;
    std::size_t count = 0;
    while (ok(symshape_walk_part(raw, parts.size(), &op, &places, &count))) {
      const ValueHandle part =
          make([&](auto* out) { return symshape_walk_value(raw, parts.size(), out); });
      std::vector<symshape_value*> operands;
      for (std::size_t i = 0; i < count; ++i) operands.push_back(parts.at(places[i]).get());
      const ValueHandle again = count == 0 ? part : build(op, operands);
      bool same = !again;
      ok(symshape_values_identical(part.get(), again.get(), &same));
      require(same, "a part is built again from its operands", text(part.get()));
      parts.push_back(part);
    }
  }

  void print(symshape_value* value) {
    char* raw = nullptr;
    if (!ok(symshape_text_with_parts(env_, &value, 1, choices_.below(64), &raw))) return;
    const std::shared_ptr<char> written(raw, symshape_text_free);
    symshape_scope* trial = nullptr;  // Parsing checks divisions.
    if (!ok(symshape_trial(env_, &trial))) return;
    symshape_value* read = nullptr;
    const symshape_status status = symshape_parse(env_, raw, &read);
    const ValueHandle again(read, symshape_value_free);
    symshape_scope_end(trial);
    require(status != SYMSHAPE_SYNTAX, "printed text parses", raw);
    if (ok(status)) require_alike(value, read, "printed text keeps its value");
  }

  void ask_a_nest() {
    symshape_nest* raw = nullptr;
    if (!ok(symshape_nest_new(env_, &raw))) return;
    const std::shared_ptr<symshape_nest> nest(raw, symshape_nest_free);
    symshape_value* const begin = any_value();
    symshape_value* const end = any_value();
    const ValueHandle i =
        make([&](auto* out) { return symshape_nest_loop(raw, "i", begin, end, out); });
    const ValueHandle index =
        build(choices_.pick({SYMSHAPE_OP_MUL, SYMSHAPE_OP_FLOORDIV, SYMSHAPE_OP_MOD}),
              {i.get(), any_value()});
    make([&](auto* out) { return symshape_nest_stride(raw, index.get(), i.get(), out); });
    make([&](auto* out) {
      return symshape_nest_fits(raw, index.get(), choices_.pick({32, 0, 200}), out);
    });
    symshape_value* upper = nullptr;
    make(
        [&](auto* out) { return symshape_nest_bounds(raw, index.get(), nullptr, 0, out, &upper); });
    symshape_value_free(upper);
    make([&](auto* out) { return symshape_nest_simplify(raw, index.get(), out); });
  }

  Choices choices_;
  symshape_env* env_ = nullptr;
  symshape_env* other_env_ = nullptr;
  ValueHandle foreign_;
  std::vector<ValueHandle> values_;
  std::vector<OpenScope> scopes_;
  std::array<std::array<std::int64_t, kInputNames.size()>, kCases> points_{};
  Cases allowed_ = Cases().set();
};

}  // namespace

void fuzz_c_calls(std::string_view input) { CCalls(input).run(); }

}  // namespace symshape::fuzz

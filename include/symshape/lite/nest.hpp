#pragma once

#include <optional>
#include <string>
#include <symshape/lite/env.hpp>
#include <symshape/lite/expr.hpp>
#include <utility>
#include <vector>

namespace symshape::lite {

/// Inclusive. An end is missing where none was found.
struct IndexBounds {
  std::optional<Expr> min;
  std::optional<Expr> max;
};

/// A `LoopNest`. Each function has the meaning of its namesake in loops.hpp.
class Nest {
 public:
  explicit Nest(const Env& env) : env_(env.get()) {
    symshape_nest* made = nullptr;
    status_ = symshape_nest_new(env_, &made);
    nest_.reset(made);
  }
  /// A copy can take inner loops of its own.
  Nest(const Nest& other) : env_(other.env_) {
    symshape_nest* made = nullptr;
    status_ = symshape_nest_copy(other.get(), &made);
    nest_.reset(made);
  }
  Nest(Nest&&) = default;
  Nest& operator=(const Nest& other) { return *this = Nest(other); }
  Nest& operator=(Nest&&) = default;

  symshape_nest* get() const { return nest_.get(); }

  /// Adds an innermost loop, `begin <= variable < end`, and returns its variable.
  Expr loop(const std::string& name, Operand begin, Operand end) {
    const Expr first = begin.in(env_);
    const Expr past = end.in(env_);
    return make(first.ok() ? past : first, [&](auto* out) {
      return symshape_nest_loop(get(), name.c_str(), first.get(), past.get(), out);
    });
  }
  Expr loop(const std::string& name, Operand end) { return loop(name, 0, end); }
  /// The body runs only where `condition` holds.
  Status assume(const Expr& condition) {
    const Status before = status_of(condition);
    return before.ok() ? Status(symshape_nest_assume(get(), condition.get())) : before;
  }

  Result<symshape_truth> known(const Expr& condition) const {
    return detail::attempt<symshape_truth>(status_of(condition), [&](auto* out) {
      return symshape_nest_known(get(), condition.get(), out);
    });
  }
  /// Whether `condition` is shown to hold in every step. An error shows nothing.
  bool proves(const Expr& condition) const {
    return known(condition).value_or(SYMSHAPE_NOT_KNOWN) == SYMSHAPE_YES;
  }
  Expr simplify(const Expr& index) const {
    return make(index, [&](auto* out) { return symshape_nest_simplify(get(), index.get(), out); });
  }
  Result<IndexBounds> bounds(const Expr& index) const {
    return bounds(status_of(index), index, nullptr, 0);
  }
  /// As the variables `over` run and the others stay.
  Result<IndexBounds> bounds(const Expr& index, const std::vector<Expr>& over) const {
    detail::Handles given(over);
    given.add(index);  // So that even an empty list is not null.
    return bounds(given.status, index, given.raw.data(), over.size());
  }
  /// What each step of `variable` adds to `index`, if that is found to be the same for all steps.
  Result<std::optional<Expr>> stride(const Expr& index, const Expr& variable) const {
    symshape_value* step = nullptr;
    Status status = status_of(index.ok() ? variable : index);
    if (status.ok()) status = symshape_nest_stride(get(), index.get(), variable.get(), &step);
    return {std::move(status), adopt(step)};
  }
  /// A condition on the sizes under which `index` fits a signed integer of `bits` bits.
  Expr fits(const Expr& index, int bits = 32) const {
    return make(index,
                [&](auto* out) { return symshape_nest_fits(get(), index.get(), bits, out); });
  }

 private:
  Status status_of(const Expr& argument) const {
    return status_.ok() ? argument.status() : status_;
  }

  template <class Call>
  Expr make(const Expr& argument, Call call) const {
    return detail::attempt_expr(env_, status_of(argument), call);
  }

  std::optional<Expr> adopt(symshape_value* value) const {
    if (value == nullptr) return std::nullopt;
    return Expr(env_, value);
  }

  Result<IndexBounds> bounds(Status status, const Expr& index, symshape_value* const* over,
                             std::size_t count) const {
    symshape_value* min = nullptr;
    symshape_value* max = nullptr;
    if (status.ok()) status = symshape_nest_bounds(get(), index.get(), over, count, &min, &max);
    return {std::move(status), {adopt(min), adopt(max)}};
  }

  symshape_env* env_;
  detail::Owned<symshape_nest, symshape_nest_free> nest_;
  Status status_;
};

}  // namespace symshape::lite

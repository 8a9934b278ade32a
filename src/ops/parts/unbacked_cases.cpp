#include "ops/parts/unbacked_cases.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <symshape/walk.hpp>
#include <vector>

#include "ops/parts/facts.hpp"

namespace symshape::detail {
namespace {

/// The number of cases is exponential in this.
constexpr std::size_t kMostSplitSizes = 4;

class Cases {
 public:
  Cases(OpContext& op, const Dims& sizes, const Dims& watched,
        const std::function<Layout()>& compute)
      : op_(op), sizes_(sizes), compute_(compute) {
    for (const SymInt size : watched) {
      if (!hint_of(op, size) && !evident(op, size >= 2) && !holds(open_, size))
        open_.push_back(size);
    }
  }

  /// The layout under the current facts, which settle the open sizes before `next`.
  Layout layout(std::size_t next = 0) {
    try {
      ShapeEnv::Transaction attempt(op_.env());
      Layout result = compute_();
      attempt.commit();
      result.sizes = sizes_;
      return result;
    } catch (const Error& error) {
      const bool undecided =
          error.kind() == ErrorKind::data_dependent || error.kind() == ErrorKind::unsupported;
      if (!undecided || next == open_.size() || open_.size() > kMostSplitSizes) throw;
    }
    const SymInt size = open_[next];
    std::optional<Layout> merged;
    for (const SymBool& condition : {size >= 2, size == 1, size == 0}) {
      // An empty result has no layout to get right.
      if (op_.env().known(!condition || is_empty(sizes_)) == Truth::yes) continue;
      const Layout own = layout_where(condition, next + 1);
      merged = merged ? merge(condition, own, *std::move(merged)) : own;
    }
    return merged ? *std::move(merged) : dense_layout(sizes_);
  }

  Layout either_way(SymBool condition) {
    const auto where = [&](SymBool side) -> std::optional<Layout> {
      if (op_.env().known(!side || is_empty(sizes_)) == Truth::yes) return std::nullopt;
      return layout_where(side, 0);
    };
    const std::optional<Layout> special = where(condition);
    const std::optional<Layout> usual = where(!condition);
    if (special && usual) return merge(condition, *special, *usual);
    return special ? *special : usual.value_or(dense_layout(sizes_));
  }

 private:
  static bool holds(const Dims& sizes, SymInt size) {
    return std::any_of(sizes.begin(), sizes.end(), [&](SymInt own) { return own.identical(size); });
  }

  Layout layout_where(SymBool condition, std::size_t next) {
    const ShapeEnv::Assume scope(op_.env(), condition);
    return layout(next);
  }

  /// Whether `a` and `b` put every element in the same place where `condition` holds.
  bool agree(SymBool condition, const Layout& a, const Layout& b) {
    const ShapeEnv::Assume scope(op_.env(), condition && !is_empty(sizes_));
    for (std::size_t d = 0; d < sizes_.size(); ++d) {
      if (!op_.proves(sizes_[d] == 1 || a.strides[d] == b.strides[d])) return false;
    }
    return true;
  }

  /// The usual strides are kept wherever they serve, since later rules read an order off their
  /// form.
  Layout merge(SymBool condition, const Layout& special, Layout usual) {
    if (agree(condition, special, usual)) {
      usual.exact = usual.exact && !condition;
      return usual;
    }
    for (std::size_t d = 0; d < sizes_.size(); ++d) {
      usual.strides[d] = select(condition, special.strides[d], usual.strides[d]);
    }
    usual.exact = (condition && special.exact) || (!condition && usual.exact);
    return usual;
  }

  OpContext& op_;
  const Dims& sizes_;
  const std::function<Layout()>& compute_;
  Dims open_;
};

std::vector<SymBool> choices_in(const Dims& values) {
  std::vector<SymBool> choices;
  for (const SymInt value : values) {
    if (value.is_concrete()) continue;
    const Walk parts = walk(value);
    for (const auto& part : parts.parts) {
      if (part.kind != SymKind::select) continue;
      choices.push_back(std::get<SymBool>(parts.parts[part.operands[0]].value));
    }
  }
  return choices;
}

}  // namespace

bool has_unbacked(const OpContext& op, const Dims& sizes) {
  return std::any_of(sizes.begin(), sizes.end(), [&](SymInt size) { return !hint_of(op, size); });
}

Layout layout_by_cases(OpContext& op, const Dims& sizes, const Dims& watched,
                       const std::function<Layout()>& compute) {
  return Cases(op, sizes, watched, compute).layout();
}

Layout layout_either_way(OpContext& op, const Dims& sizes, SymBool condition,
                         const std::function<Layout()>& compute) {
  return Cases(op, sizes, {}, compute).either_way(condition);
}

std::optional<SymBool> open_choice(OpContext& op, const Layout& layout) {
  if (!has_unbacked(op, layout.strides)) return std::nullopt;
  const std::vector<SymBool> of_sizes = choices_in(layout.sizes);
  for (const SymBool& choice : choices_in(layout.strides)) {
    const auto is_it = [&](const SymBool& other) { return other.identical(choice); };
    if (std::none_of(of_sizes.begin(), of_sizes.end(), is_it) && !op.env().hint(choice) &&
        op.env().known(choice, Effort::built_in) == Truth::unknown) {
      return choice;
    }
  }
  return std::nullopt;
}

}  // namespace symshape::detail

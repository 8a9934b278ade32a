#include "ops/parts/unbacked_cases.hpp"

#include <algorithm>
#include <symshape/error.hpp>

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

}  // namespace

bool has_unbacked(const OpContext& op, const Dims& sizes) {
  return std::any_of(sizes.begin(), sizes.end(), [&](SymInt size) { return !hint_of(op, size); });
}

Layout layout_by_cases(OpContext& op, const Dims& sizes, const Dims& watched,
                       const std::function<Layout()>& compute) {
  return Cases(op, sizes, watched, compute).layout();
}

}  // namespace symshape::detail

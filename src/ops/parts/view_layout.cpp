#include <algorithm>
#include <symshape/rule_parts.hpp>
#include <utility>

#include "ops/parts/facts.hpp"
#include "ops/parts/open_views.hpp"
#include "ops/parts/stride_order.hpp"

namespace symshape {
namespace {

using detail::holds_now;

/// A view exists if each run of old dimensions without a gap is covered by whole new dimensions.
/// Splitting a run that has no gap after all changes no stride, so only a merge needs a guard.
class ViewFinder {
 public:
  ViewFinder(OpContext& op, const Layout& layout, const Dims& old_sizes, const Dims& new_sizes)
      : op_(op),
        old_sizes_(old_sizes),
        old_strides_(layout.strides),
        result_{new_sizes, Dims(new_sizes.size(), 1), layout.offset},
        next_(new_sizes.ssize() - 1) {}

  /// Whether `find` gave none only because sizes without hints left that open.
  bool is_open() const { return is_open_; }

  std::optional<Layout> find() {
    if (old_sizes_.back().is(1)) place(next_, old_strides_.back());
    SymInt run = 1;
    SymInt stride = old_strides_.back();
    bool run_is_open = false;
    for (std::int64_t d = old_sizes_.ssize() - 1; d >= 0; --d) {
      if (old_sizes_[d].is(1)) continue;
      if (run_is_open && !detail::same(op_, old_strides_[d], run * stride)) {
        if (const auto end = end_of_cover(run)) {
          place(*end, stride);
          run_is_open = false;
        } else if (!guard_merge(d, run, stride)) {
          return std::nullopt;
        }
      }
      if (!run_is_open) stride = old_strides_[d];
      run = run_is_open ? run * old_sizes_[d] : old_sizes_[d];
      run_is_open = true;
    }
    place(-1, stride);
    return std::move(result_);
  }

 private:
  SymBool empty() const { return detail::may_be_empty(op_, old_sizes_); }

  /// The new dimension just outside those that hold `run` elements.
  std::optional<std::int64_t> end_of_cover(SymInt run) {
    SymInt covered = 1;
    for (std::int64_t d = next_; d >= 0; --d) {
      covered *= result_.sizes[d];
      if (covered.identical(run)) return d - 1;
      if (holds_now(op_, covered == run) && op_.guard(covered == run || empty())) return d - 1;
    }
    return std::nullopt;
  }

  /// Whether old dimension `d` continues the run. If not, guards that no view exists.
  bool guard_merge(std::int64_t d, SymInt run, SymInt stride) {
    const SymBool continues = old_strides_[d] == run * stride;
    if (holds_now(op_, continues)) return op_.guard(continues || empty());
    SymBool possible = continues || old_sizes_[d] == 1 || run == 1 || empty();
    SymInt covered = 1;
    for (std::int64_t k = next_; k >= 0; --k) {
      covered *= result_.sizes[k];
      possible = possible || detail::folded(op_, covered == run);
    }
    is_open_ = op_.env().guard_or(possible, true);
    return false;
  }

  /// Lays out the new dimensions inside `end`, and those of size 1 that follow them.
  void place(std::int64_t end, SymInt stride) {
    for (; next_ >= 0 && (next_ > end || result_.sizes[next_].is(1)); --next_) {
      result_.strides[next_] = stride;
      if (next_ > 0) stride *= result_.sizes[next_];
    }
  }

  OpContext& op_;
  const Dims& old_sizes_;
  const Dims& old_strides_;
  Layout result_;
  std::int64_t next_;
  bool is_open_ = false;
};

Layout contiguous_at(const Dims& sizes, SymInt offset, SymBool exact) {
  Layout layout = dense_layout(sizes);
  layout.offset = offset;
  layout.exact = exact;
  return layout;
}

}  // namespace

Dims resolve_sizes(OpContext& op, const Dims& sizes, const Dims& from) {
  constexpr std::string_view kMismatch = "sizes {} do not hold the elements of sizes {}";
  Dims resolved = sizes;
  SymInt* free = nullptr;
  for (SymInt& size : resolved) {
    if (detail::evident(op, size >= 0)) continue;
    if (holds_now(op, size == -1) && op.guard(size == -1)) {
      op.require(free == nullptr, "only one of the sizes {} can be -1", sizes);
      free = &size;
      size = 1;
    } else {
      op.require(size >= 0, "size {} is negative", size);
    }
  }
  const SymInt given = product(resolved);
  const SymInt total = product(from);
  if (free == nullptr) {
    if (!given.identical(total)) op.require(given == total, kMismatch, sizes, from);
    return resolved;
  }
  op.require(given != 0, "the -1 in sizes {} could be any size", sizes);
  *free = floordiv(total, given);
  if (!(*free * given).identical(total)) op.require(total % given == 0, kMismatch, sizes, from);
  return resolved;
}

detail::PossibleView detail::possible_view(OpContext& op, const Layout& layout, const Dims& sizes) {
  if (has_standard_strides(op, layout, MemoryFormat::contiguous)) {
    // Of the old strides, eager reads only the last where its size is 1.
    const bool exact = layout.exact.is(true) || layout.rank() == 0;
    return {contiguous_at(sizes, layout.offset,
                          exact ? true : layout.exact || folded(op, layout.sizes.back() != 1)),
            true};
  }
  const ShapeEnv::LayoutOnly scope(op.env());
  const Dims old_sizes = settled(op, layout.sizes);
  const Dims new_sizes = settled(op, sizes);
  if (is_empty(old_sizes).is(true) || is_empty(new_sizes).is(true)) {
    return {identical(layout.sizes, sizes) ? layout : contiguous_at(sizes, layout.offset, true),
            true};
  }
  ViewFinder finder(op, layout, old_sizes, new_sizes);
  std::optional<Layout> result = finder.find();
  if (!result) return finder.is_open() ? open_view(op, layout, sizes) : PossibleView{{}, false};
  result->sizes = sizes;
  result->exact = is_generic(op, new_sizes);
  if (std::any_of(new_sizes.begin(), new_sizes.end(), [](SymInt size) { return size.is(1); })) {
    result->exact = result->exact && is_generic(op, old_sizes) &&
                    (old_sizes.back().is(1) ? layout.exact : true);
  }
  return {*std::move(result), true};
}

std::optional<Layout> view_layout(OpContext& op, const Layout& layout, const Dims& sizes) {
  detail::PossibleView view = detail::possible_view(op, layout, sizes);
  return view.exists.is(true) ? std::optional(std::move(view.layout)) : std::nullopt;
}

}  // namespace symshape

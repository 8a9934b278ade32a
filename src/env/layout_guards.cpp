// A layout guard is never a fact, so no size and no requirement can come to lean on it.
#include "env/env.hpp"

namespace symshape::detail {
namespace {

/// Guards share 62 bits, so that `require` may take more than it must, but never less. Tensors keep
/// the other two for what is not promised.
LayoutGuards bit_of(std::size_t place) { return LayoutGuards{std::uint64_t{1} << (place % 62)}; }

}  // namespace

void Env::record_layout(Expr condition) {
  const Expr lasting = outside_assumptions(condition, Reason::branch);
  auto found = layout_places_.find(lasting);
  if (found == layout_places_.end()) {
    refuse_if_frozen(condition);
    layout_records_.push_back(records_.size());
    append({lasting, Reason::layout, origin(), node()});
    found = layout_places_.emplace(lasting, layout_records_.size() - 1).first;
  }
  asked_layouts_ = asked_layouts_ | bit_of(found->second);
}

void Env::require(LayoutGuards guards) {
  if (suppressions_ > 0) return;
  atomically([&] {
    for (std::size_t place = 0; place < layout_records_.size(); ++place) {
      if ((guards | bit_of(place)) != guards) continue;
      const Expr condition = records_[layout_records_[place]].condition;
      if (solver_.implies(condition, Effort::built_in)) continue;
      if (!record(condition, Reason::branch)) {
        append({outside_assumptions(condition, Reason::branch), Reason::branch, origin(), node()});
      }
    }
  });
}

void Env::forget_layouts_from(std::size_t record) noexcept {
  for (; !layout_records_.empty() && layout_records_.back() >= record; layout_records_.pop_back()) {
    if (layout_records_.back() < records_.size()) {
      layout_places_.erase(records_[layout_records_.back()].condition);
    }
  }
}

}  // namespace symshape::detail

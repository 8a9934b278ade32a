#include "ops/mask_counts.hpp"

#include <optional>
#include <utility>

namespace symshape::detail {

/// The call that this thread is making through some `MaskCounts`.
struct MaskCounts::Running {
  Running(const MaskCounts& counts, const Operator& op)
      : counts(counts), op(op), outer(std::exchange(running(), this)) {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() { running() = outer; }

  const MaskCounts& counts;
  const Operator& op;
  Running* outer;
  std::optional<Counted> made;
};

MaskCounts::Running*& MaskCounts::running() {
  thread_local Running* innermost = nullptr;
  return innermost;
}

Value MaskCounts::call(Context& context, const Operator& op, Arguments arguments) {
  Running now(*this, op);
  Value result = context.call(op, arguments);
  if (now.made) known_.insert_or_assign(now.made->mask.identity(), *now.made);
  return result;
}

SymInt MaskCounts::count_of(OpContext& op, const Tensor& mask) {
  Running* now = running();
  if (now != nullptr) {
    const auto found = now->counts.known_.find(mask.identity());
    if (found != now->counts.known_.end() && found->second.storage == mask.storage() &&
        found->second.version == mask.version()) {
      return found->second.count;
    }
  }
  const SymInt count = op.unbacked_size(0, mask.numel());
  // A call that another rule makes may be undone, and its symbol with it.
  if (now != nullptr && &now->op == &op.called()) {
    now->made = {mask, mask.storage(), mask.version(), count};
  }
  return count;
}

}  // namespace symshape::detail

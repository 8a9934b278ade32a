#include "transform/grad/tape.hpp"

#include <algorithm>
#include <utility>

#include "ops/derivatives.hpp"

namespace symshape::transform {

Slot Tape::add_slots(std::size_t count) {
  return std::exchange(slot_count_, slot_count_ + static_cast<Slot>(count));
}

Slot Tape::add(std::unique_ptr<const Step> step, Slots inputs, std::size_t outputs) {
  const Slot first = add_slots(outputs);
  entries_.push_back({std::move(step), std::move(inputs), first, slot_count_});
  return first;
}

Tensors Tape::backward(Context& context, const std::vector<Seed>& seeds,
                       const std::vector<Slot>& wanted) const {
  std::vector<bool> needed(slot_count_);
  for (const Slot slot : wanted) {
    if (slot != kNoSlot) needed[slot] = true;
  }
  const auto is_needed = [&](Slot slot) { return slot != kNoSlot && needed[slot]; };
  std::vector<const Entry*> between;
  for (const Entry& entry : entries_) {
    if (std::none_of(entry.inputs.begin(), entry.inputs.end(), is_needed)) continue;
    std::fill(needed.begin() + entry.first_output, needed.begin() + entry.outputs_end, true);
    between.push_back(&entry);
  }

  Tensors gradients(slot_count_);
  const auto add_to = [&](Slot slot, const Tensor& gradient) {
    if (is_needed(slot)) gradients[slot] = ops::plus(context, gradients[slot], gradient);
  };
  for (const Seed& seed : seeds) add_to(seed.slot, seed.cotangent);
  Tensors cotangents;
  for (auto next = between.rbegin(); next != between.rend(); ++next) {
    const Entry& entry = **next;
    cotangents.assign(gradients.begin() + entry.first_output,
                      gradients.begin() + entry.outputs_end);
    if (std::ranges::none_of(cotangents, &Tensor::defined)) continue;
    const Tensors found = entry.step->pull(context, cotangents);
    for (std::size_t n = 0; n < found.size(); ++n) add_to(entry.inputs[n], found[n]);
  }

  Tensors found;
  found.reserve(wanted.size());
  for (const Slot slot : wanted) found.push_back(slot != kNoSlot ? gradients[slot] : Tensor());
  return found;
}

}  // namespace symshape::transform

#include "transform/grad/tape.hpp"

#include "transform/custom_steps.hpp"
#include "transform/opaque.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {

void require_unwritten(std::string_view name, const VersionCounter& counter, std::int64_t version) {
  if (*counter == version) return;
  refuse(
      "a tensor that the gradient of {} needs has been modified by an in-place operation: it "
      "is at version {}, and was saved at version {}",
      {name, *counter, version});
}

std::size_t Tape::dependencies_begin(std::size_t entry) const {
  return entry == 0 ? 0 : entries_[entry - 1].dependencies_end;
}

std::size_t Tape::saved_begin(std::size_t entry) const {
  return entry == 0 ? 0 : entries_[entry - 1].saved_end;
}

void Tape::depend_on(History history) {
  if (history != kNoHistory) dependencies_.push_back(history);
}

void Tape::save(VersionCounter counter) {
  const std::int64_t version = *counter;
  saved_.push_back({std::move(counter), version});
}

History Tape::append(std::string_view name) {
  entries_.push_back({dependencies_.size(), saved_.size(), name, nullptr});
  return static_cast<History>(entries_.size() - 1);
}

History Tape::finish(std::string_view name) {
  const std::size_t dependencies = dependencies_.size() - dependencies_begin(entries_.size());
  if (dependencies > 1 || saved_.size() > saved_begin(entries_.size())) return append(name);
  // The entry would add nothing to the history that it depends on.
  if (dependencies == 0) return kNoHistory;
  const History only = dependencies_.back();
  dependencies_.pop_back();
  return only;
}

const CustomCall& Tape::finish(CustomCall call, const std::vector<bool>& differentiable) {
  const History whole = append(call.function->name);
  for (const bool has_gradient : differentiable) {
    if (has_gradient) depend_on(whole);
    call.histories.push_back(has_gradient ? append({}) : kNoHistory);
  }
  entries_[whole].custom = std::make_unique<CustomCall>(std::move(call));
  return *entries_[whole].custom;
}

std::vector<bool> Tape::reached_from(const std::vector<Seed>& seeds) const {
  std::vector<bool> reached(entries_.size());
  for (const Seed& seed : seeds) {
    if (seed.history != kNoHistory) reached[seed.history] = true;
  }
  for (std::size_t entry = entries_.size(); entry-- > 0;) {
    if (!reached[entry]) continue;
    for (std::size_t n = dependencies_begin(entry); n < entries_[entry].dependencies_end; ++n) {
      reached[dependencies_[n]] = true;
    }
    for (std::size_t n = saved_begin(entry); n < entries_[entry].saved_end; ++n) {
      require_unwritten(entries_[entry].name, saved_[n].counter, saved_[n].version);
    }
  }
  return reached;
}

Tensors Tape::backward(Context& context, const std::vector<Seed>& seeds,
                       const Tensors& inputs) const {
  const std::vector<bool> reached = reached_from(seeds);
  const auto is_reached = [&](History history) { return history >= 0 && reached[history]; };
  Tensors outputs;
  Tensors cotangents;
  for (const Seed& seed : seeds) {
    outputs.push_back(seed.output);
    cotangents.push_back(seed.cotangent);
  }

  // Custom functions split the pass. From the last to the first, each gets its outputs' gradients
  // from an opaque call, and its inputs then seed the calls that follow.
  Tensors cuts;
  for (std::size_t entry = reached.size(); entry-- > 0;) {
    const CustomCall* call = entries_[entry].custom.get();
    if (call == nullptr || !reached[entry]) continue;
    Tensors used;
    for (std::size_t n = 0; n < call->outputs.size(); ++n) {
      if (is_reached(call->histories[n])) used.push_back(call->outputs[n].as_tensor());
    }
    const Tensors found = call_backward(context, outputs, cotangents, used, cuts);
    cuts.insert(cuts.end(), used.begin(), used.end());

    Values incoming;
    auto next = found.begin();
    for (const History history : call->histories) {
      incoming.push_back(is_reached(history) ? *next++ : Tensor());
    }
    const Values gradients = run_backward(context, *call->function, call->saved, call->inputs,
                                          call->outputs, std::move(incoming));
    for (std::size_t n = 0; n < gradients.size(); ++n) {
      if (gradients[n].is_none()) continue;
      outputs.push_back(call->inputs[n].as_tensor());
      cotangents.push_back(gradients[n].as_tensor());
    }
  }
  return call_backward(context, outputs, cotangents, inputs, cuts);
}

}  // namespace symshape::transform

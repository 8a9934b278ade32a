#include "graph/infer/open_levels.hpp"

#include <string>
#include <symshape/error.hpp>
#include <utility>

#include "tensor/promises.hpp"

namespace symshape::graph {

void OpenLevels::begin(std::shared_ptr<VmapScope> level) {
  batching_ += level ? 1 : 0;
  levels_.push_back(std::move(level));
}

void OpenLevels::pop() {
  batching_ -= levels_.back() ? 1 : 0;
  levels_.pop_back();
}

void OpenLevels::end(bool is_vmap) {
  if (levels_.size() == floor_ || (levels_.back() != nullptr) != is_vmap) {
    throw Error(ErrorKind::invalid_argument, "it ends a transform that has not begun");
  }
  pop();
}

const VmapScope& OpenLevels::vmap_at(std::int64_t number) const {
  if (levels_.empty() || number != std::ssize(levels_) || !levels_.back()) {
    throw Error(ErrorKind::unsupported,
                "level " + std::to_string(number) + " is not the innermost vmap of this graph");
  }
  return *levels_.back();
}

OpenLevels::InRegion::InRegion(OpenLevels& levels)
    : levels_(levels), outer_floor_(std::exchange(levels.floor_, levels.levels_.size())) {}

OpenLevels::InRegion::~InRegion() {
  while (levels_.levels_.size() > levels_.floor_) levels_.pop();
  levels_.floor_ = outer_floor_;
}

void OpenLevels::InRegion::require_ended() const {
  if (levels_.levels_.size() == levels_.floor_) return;
  throw Error(ErrorKind::invalid_argument, "a node begins a transform that no later one ends");
}

void doubt_batched_strides(const Operator& op, const Value& result) {
  if (op.traits().batching == Batching::pointwise || op.returns_view() || op.mutates()) return;
  doubt_batched_strides(result);
}

void doubt_batched_strides(const Value& result) {
  for_each_tensor(result, [](const Tensor& example) {
    const Tensor* whole = &example;
    while (const Wrapper* wrapper = whole->wrapper()) whole = &wrapper->inner;
    if (whole == &example || whole->rank() <= 1) return;
    for (const Tensor* each = &example; each != whole; each = &each->wrapper()->inner) {
      detail::withdraw_promise(*each);
    }
    detail::withdraw_promise(*whole);
  });
}

}  // namespace symshape::graph

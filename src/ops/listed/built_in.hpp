#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <symshape/registry.hpp>
#include <vector>

#include "ops/listed/list.hpp"

namespace symshape::detail {

/// The operators of `Registry::aten()`. A process calls few of them, so they are defined a group at
/// a time until the one that is asked for is there, and a form is derived when it is asked for.
/// Finding is safe on any thread.
class BuiltInOperators {
 public:
  explicit BuiltInOperators(Registry& registry) : registry_(registry), ready_(Listed::count()) {}

  const Operator* find(std::string_view name);
  std::vector<const Operator*> all();
  /// For the group that is being defined. Others see the operator when the group is complete.
  OperatorImpl& add(Listed listed);

 private:
  const Operator* ready(Listed listed) const;
  const Operator* define(Listed listed);
  void define_next_group();
  OperatorImpl& make(Listed listed);

  Registry& registry_;
  std::vector<std::atomic<const Operator*>> ready_;
  /// A group may look up the operators of those before it.
  std::recursive_mutex defining_;
  std::size_t next_group_ = 0;
  std::deque<Operator> operators_;
  std::vector<const Operator*> unfinished_;
};

}  // namespace symshape::detail

#pragma once

#include <atomic>
#include <deque>
#include <memory>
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
  explicit BuiltInOperators(Registry& registry);
  ~BuiltInOperators();

  const Operator* find(std::string_view name);
  std::vector<const Operator*> all();
  /// For the group that is being defined.
  OperatorImpl& add(Listed listed);

 private:
  const Operator* ready(Listed listed) const;
  bool is_defined(Listed listed) const;
  const Operator* finish(Listed listed);
  OperatorImpl& make(Listed listed);

  Registry& registry_;
  std::vector<std::atomic<const Operator*>> ready_;
  /// Finishing a form finishes its origin.
  std::recursive_mutex defining_;
  std::size_t next_group_ = 0;
  /// What groups have defined, and nobody has asked for yet.
  std::vector<std::unique_ptr<OperatorImpl>> waiting_;
  std::vector<std::uint8_t> group_of_;
  std::deque<Operator> operators_;
};

}  // namespace symshape::detail

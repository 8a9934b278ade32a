#include "ops/listed/built_in.hpp"

#include <array>
#include <symshape/error.hpp>
#include <utility>

#include "ops/families.hpp"
#include "ops/operator_impl.hpp"

namespace symshape::detail {
namespace {

/// Those that most programs need come first.
constexpr std::array kGroups = {
    ops::register_view_rules,
    ops::register_elementwise_rules,
    ops::register_factory_rules,
    ops::register_reduction_rules,
    ops::register_copy_rules,
    ops::register_indexing_rules,
    ops::register_nn_rules,
    ops::register_product_rules,
    // Seldom used: pointwise operators, reductions, factories, losses and optimisers.
    ops::register_seldom_factory_rules,
    ops::register_special_function_rules,
    ops::register_foreach_rules,

    // Seldom used: views, copies, indexing and images.

    // Seldom used: linear algebra, recurrent layers, quantisation and collectives.
    ops::register_linalg_rules,

    // Seldom used: the kernels of one back end.
    ops::register_layer_kernel_rules,
};

}  // namespace

const Operator* BuiltInOperators::ready(Listed listed) const {
  return ready_[listed.number()].load(std::memory_order_acquire);
}

const Operator* BuiltInOperators::find(std::string_view name) {
  const std::optional<Listed> listed = Listed::find(name);
  if (!listed) return nullptr;
  const Operator* known = ready(*listed);
  return known != nullptr ? known : define(*listed);
}

std::vector<const Operator*> BuiltInOperators::all() {
  std::vector<const Operator*> found;
  for (std::size_t number = 0; number < Listed::count(); ++number) {
    if (const Operator* op = define(Listed(number))) found.push_back(op);
  }
  return found;
}

const Operator* BuiltInOperators::define(Listed listed) {
  const std::scoped_lock lock(defining_);
  const auto is_there = [&] {
    // The origin of `view_copy.out` is itself a form, which is there once `view` is.
    return ready(listed) != nullptr || ready(listed.origin()) != nullptr ||
           ready(listed.origin().origin()) != nullptr;
  };
  while (!is_there() && next_group_ < kGroups.size()) define_next_group();
  if (ready(listed) != nullptr || !is_there()) return ready(listed);

  const OperatorImpl& origin = OperatorImpl::of(*define(listed.origin()));
  make(listed).derive_from(origin, listed.form());
  ready_[listed.number()].store(&operators_.back(), std::memory_order_release);
  return ready(listed);
}

void BuiltInOperators::define_next_group() {
  std::vector<const Operator*> outer = std::exchange(unfinished_, {});
  kGroups.at(next_group_++)(registry_);
  for (const Operator* op : std::exchange(unfinished_, std::move(outer))) {
    if (ready_[OperatorImpl::of(*op).listed->number()].exchange(op) != nullptr) {
      throw Error(ErrorKind::misuse, op->name() + " is defined twice");
    }
  }
}

OperatorImpl& BuiltInOperators::add(Listed listed) {
  if (listed.form() != Form::plain && ready(listed.origin()) != nullptr) {
    throw Error(ErrorKind::misuse, listed.name() + " must be defined in the group of " +
                                       listed.origin().name() + ", or it may be derived first");
  }
  OperatorImpl& added = make(listed);
  unfinished_.push_back(&operators_.back());
  return added;
}

OperatorImpl& BuiltInOperators::make(Listed listed) {
  auto impl = std::make_unique<OperatorImpl>();
  OperatorImpl& made = *impl;
  made.name = listed.name();
  made.listed = listed;
  made.registry = &registry_;
  operators_.emplace_back(std::move(impl));
  return made;
}

}  // namespace symshape::detail

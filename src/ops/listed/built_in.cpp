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
    ops::register_seldom_loss_rules,
    ops::register_seldom_reduction_rules,
    ops::register_foreach_rules,
    ops::register_optimizer_rules,
    ops::register_prims_rules,

    // Seldom used: views, copies, indexing and images.
    ops::register_seldom_view_rules,
    ops::register_seldom_copy_rules,
    ops::register_seldom_indexing_rules,
    ops::register_seldom_image_rules,
    ops::register_vision_rules,

    // Seldom used: linear algebra, recurrent layers, quantisation and collectives.
    ops::register_linalg_rules,
    ops::register_recurrent_rules,
    ops::register_quantisation_rules,
    ops::register_collective_rules,

    // Seldom used: the kernels of one back end.
    ops::register_layer_kernel_rules,
};

}  // namespace

BuiltInOperators::BuiltInOperators(Registry& registry)
    : registry_(registry),
      ready_(Listed::count()),
      waiting_(Listed::count()),
      group_of_(Listed::count()) {}

BuiltInOperators::~BuiltInOperators() = default;

const Operator* BuiltInOperators::ready(Listed listed) const {
  return ready_[listed.number()].load(std::memory_order_acquire);
}

bool BuiltInOperators::is_defined(Listed listed) const {
  return waiting_[listed.number()] || ready(listed) != nullptr;
}

const Operator* BuiltInOperators::find(std::string_view name) {
  const std::optional<Listed> listed = Listed::find(name);
  if (!listed) return nullptr;
  const Operator* known = ready(*listed);
  return known != nullptr ? known : finish(*listed);
}

std::vector<const Operator*> BuiltInOperators::all() {
  std::vector<const Operator*> found;
  for (std::size_t number = 0; number < Listed::count(); ++number) {
    if (const Operator* op = finish(Listed(number))) found.push_back(op);
  }
  return found;
}

const Operator* BuiltInOperators::finish(Listed listed) {
  const std::scoped_lock lock(defining_);
  // The origin of `view_copy.out` is itself a form.
  while (!is_defined(listed) && !is_defined(listed.origin()) &&
         !is_defined(listed.origin().origin())) {
    if (next_group_ == kGroups.size()) return nullptr;
    kGroups[next_group_++](registry_);
  }
  if (const Operator* known = ready(listed)) return known;

  std::unique_ptr<OperatorImpl>& impl = waiting_[listed.number()];
  if (!impl) {
    const OperatorImpl& origin = OperatorImpl::of(*finish(listed.origin()));
    make(listed).derive_from(origin, listed.form());
  } else if (impl->origin != nullptr) {
    finish(impl->origin->listed.value());
  }
  impl->name = listed.name();
  const Operator* finished = &operators_.emplace_back(std::move(impl));
  ready_[listed.number()].store(finished, std::memory_order_release);
  return finished;
}

OperatorImpl& BuiltInOperators::add(Listed listed) {
  if (is_defined(listed)) throw Error(ErrorKind::misuse, listed.name() + " is defined twice");
  if (is_defined(listed.origin()) && group_of_[listed.origin().number()] != next_group_) {
    throw Error(ErrorKind::misuse, listed.name() + " must be defined in the group of " +
                                       listed.origin().name() + ", or it may be derived first");
  }
  group_of_[listed.number()] = static_cast<std::uint8_t>(next_group_);
  return make(listed);
}

OperatorImpl& BuiltInOperators::make(Listed listed) {
  OperatorImpl& made = *(waiting_[listed.number()] = std::make_unique<OperatorImpl>());
  made.listed = listed;
  made.registry = &registry_;
  return made;
}

}  // namespace symshape::detail

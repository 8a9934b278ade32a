#include "tensor/possible_aliases.hpp"

#include <string>
#include <symshape/error.hpp>
#include <utility>

#include "env/access.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

std::size_t depth_of(const StorageImpl* storage) {
  std::size_t depth = 0;
  for (; storage->may_be; ++depth) storage = &impl(storage->may_be->storage);
  return depth;
}

/// Two storages are one where each step from either to their common ancestor is a view.
SymBool all_steps_alias(const StorageImpl* a, const StorageImpl* b) {
  SymBool all = true;
  std::size_t depth_a = depth_of(a);
  std::size_t depth_b = depth_of(b);
  while (a != b) {
    if (depth_a < depth_b) {
      std::swap(a, b);
      std::swap(depth_a, depth_b);
    }
    if (depth_a == 0) return false;
    all = all && a->may_be->condition;
    a = &impl(a->may_be->storage);
    --depth_a;
  }
  return all;
}

}  // namespace

// A long chain would overflow the stack if each link freed the next.
PossibleAlias::~PossibleAlias() {
  while (storage && TensorAccess::is_last_handle(storage) &&
         impl(storage).may_be.use_count() == 1) {
    const std::shared_ptr<PossibleAlias> next = std::move(impl(storage).may_be);
    storage = std::exchange(next->storage, {});
  }
}

void note_possible_alias(const Storage& copy, const Tensor& source, SymBool condition) {
  const auto link = std::make_shared<PossibleAlias>();
  link->storage = source.storage();
  link->condition = condition;
  link->of_inference_tensor = source.has(TensorFlag::inference);
  impl(copy).may_be = link;
  auto& later = impl(source.storage()).possible_aliases;
  if (later.size() == later.capacity()) {
    std::erase_if(later, [](const auto& earlier) { return earlier.expired(); });
  }
  later.push_back(link);
}

void note_possibly_same(const Tensor& a, const Tensor& b, SymBool condition) {
  impl(a).extend().possible_selves.push_back({WeakTensor(b), condition});
  impl(b).extend().possible_selves.push_back({WeakTensor(a), condition});
}

SymBool may_be_same(const Storage& a, const Storage& b) {
  if (!a || !b) return false;
  if (a == b) return true;
  return impl(a).may_be || impl(b).may_be ? all_steps_alias(&impl(a), &impl(b)) : false;
}

bool is_ruled_out(SymBool condition) {
  if (condition.is_concrete()) return condition.is(false);
  Env& env = *SymAccess::env_of(condition);
  return env.known(SymAccess::holds(env, condition), Effort::full) == Truth::no;
}

void rule_out_alias(SymBool condition, std::string_view what) {
  if (is_ruled_out(condition)) return;
  Env* env = SymAccess::env_of(condition);
  if (env == nullptr || env->dependence(SymAccess::holds(*env, condition)) == Dependence::hinted) {
    throw Error(ErrorKind::unsupported,
                std::string(what) + " depends on whether an earlier `reshape` or `contiguous` " +
                    "copied a tensor whose strides are not promised; `clone` instead, or on the " +
                    "CPU name the back end");
  }
  throw Error(ErrorKind::data_dependent,
              std::string(what) + " depends on whether an earlier `reshape` or `contiguous` " +
                  "copied, which it may not have where `" + condition.str() +
                  "`; check that this cannot happen, or `clone` instead");
}

void require_own_storage(const Storage& storage, std::string_view what) {
  if (storage && impl(storage).may_be) rule_out_alias(impl(storage).may_be->condition, what);
}

void require_known_aliases(const Storage& storage, std::string_view what) {
  if (!storage) return;
  require_own_storage(storage, what);
  for (const auto& later : impl(storage).possible_aliases) {
    if (const auto link = later.lock()) rule_out_alias(link->condition, what);
  }
}

void require_own_identity(const Tensor& tensor, std::string_view what) {
  const TensorExtras* extras = impl(tensor).extras.get();
  if (extras == nullptr) return;
  for (const PossibleSelf& other : extras->possible_selves) {
    if (other.tensor.lock().defined()) rule_out_alias(other.condition, what);
  }
}

}  // namespace symshape::detail

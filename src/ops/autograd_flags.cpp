#include "ops/autograd_flags.hpp"

#include "ops/layout_reliance.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

template <class Visit>
void for_each_written(const OpContext& op, Visit visit) {
  const auto& parameters = op.called().parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].written) continue;
    for_each_tensor(op.arguments()[i], [&](const Tensor& tensor) { visit(tensor, i); });
  }
}

bool is_leaf_with_grad(const Tensor& tensor) {
  return tensor.defined() && tensor.requires_grad() && tensor.has(TensorFlag::leaf);
}

void give_history(const Tensor& tensor) {
  if (!tensor.defined() || !is_inexact(tensor.dtype())) return;
  tensor.set(TensorFlag::requires_grad);
  tensor.set(TensorFlag::leaf, false);
}

struct Kinship {
  bool is_argument = false;
  bool views_argument = false;
};

Kinship kinship(const Tensor& result, Arguments arguments) {
  Kinship found;
  for (const Value& argument : arguments) {
    for_each_tensor(argument, [&](const Tensor& tensor) {
      found.is_argument |= tensor == result;
      found.views_argument |= tensor.storage() && tensor.storage() == result.storage();
    });
  }
  return found;
}

ViewCreation creation_of_view(const Modes& modes, bool one_of_many, ViewCreation inherited) {
  if (modes.inference) return ViewCreation::inference_mode;
  if (!modes.grad) return ViewCreation::no_grad_mode;
  return one_of_many ? ViewCreation::multi_output : inherited;
}

}  // namespace

void check_writes(const OpContext& op, const Modes& modes, bool tracked) {
  rely_on_aliasing(op);
  op.require(!tracked || op.called().form() != Form::out,
             "`out` cannot be differentiated, but an argument requires grad");
  for_each_written(op, [&](const Tensor& tensor, std::size_t index) {
    op.require(modes.inference || !tensor.has(TensorFlag::inference),
               "an inference tensor cannot be written outside inference mode");
    const PossibleAlias* link = tensor.storage() ? impl(tensor.storage()).may_be.get() : nullptr;
    if (link != nullptr && link->of_inference_tensor && !modes.inference) {
      rule_out_alias(link->condition, "a write outside inference mode");
    }
    if (!tracked || index > 0 || !is_inexact(tensor.dtype())) return;
    require_own_storage(tensor.storage(), "a write that autograd follows");
    op.require(!tensor.base().defined() || tensor.view_creation() == ViewCreation::normal,
               "this view was made in a way that autograd cannot follow through a write");
    op.require(!is_leaf_with_grad(tensor) && !is_leaf_with_grad(tensor.base()),
               "a leaf that requires grad, or a view of one, cannot be written in place");
  });
}

void count_writes(const OpContext& op, bool tracked) {
  for_each_written(op, [&](const Tensor& tensor, std::size_t index) {
    if (tensor.storage()) {
      StorageImpl& storage = origin_of(tensor.storage());
      ++storage.version;
      if (storage.contents && !op.called().mutates_layout()) storage.contents.reset();
    }
    // Later parameters that are written are statistics and the like, which get no history.
    if (!tracked || index > 0) return;
    give_history(tensor);
    give_history(tensor.base());
  });
}

void mark_results(const OpContext& op, const Modes& modes, bool any_requires_grad,
                  const Value& result) {
  const bool is_tuple = op.called().results().size() > 1;
  const auto mark = [&](const Tensor& tensor, std::size_t index) {
    TensorImpl& made = impl(tensor);
    if (!made.base.defined() && !any_requires_grad && !modes.inference) return;
    const Kinship kin = kinship(tensor, op.arguments());
    if (kin.is_argument) return;
    // A composite rule may end in a view of a tensor that nobody else holds.
    if (!kin.views_argument) made.base = {};
    if (!kin.views_argument && modes.inference) tensor.set(TensorFlag::inference);
    const bool is_view = made.base.defined();
    if (is_view) made.view_creation = creation_of_view(modes, result.is_list(), made.view_creation);

    const unsigned bit = 1U << std::min<std::size_t>(is_tuple ? index : 0, 7);
    if (!any_requires_grad || (op.called().traits().differentiable & bit) == 0) return;
    if (modes.grad && !modes.inference) {
      give_history(tensor);
    } else if (is_view && made.base.requires_grad()) {
      tensor.set(TensorFlag::requires_grad);
    }
  };
  if (result.is_tensor()) return mark(result.as_tensor(), 0);
  if (!result.is_list()) return;
  for (std::size_t i = 0; i < result.as_list().size(); ++i) {
    for_each_tensor(result.as_list()[i], [&](const Tensor& tensor) { mark(tensor, i); });
  }
}

}  // namespace symshape::detail

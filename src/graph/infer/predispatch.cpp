// A transform inside a model is exported as the calls that PyTorch makes to run it.

#include <array>
#include <symshape/stack.hpp>

#include "graph/infer/regions.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::graph {
namespace {

Value do_nothing(Evaluator&, const Node&, Arguments) { return {}; }
Value hand_on(Evaluator&, const Node&, Arguments x) { return x[0]; }

Value begin_vmap(Evaluator& evaluator, const Node&, Arguments x) {
  const std::optional<Randomness> randomness = parse_randomness(x[1].as_string());
  if (!randomness)
    throw Error(ErrorKind::invalid_argument, x[1].str() + " is no kind of randomness");
  require_of_regions(evaluator.env(), x[0].as_int() >= 0, "the batch size must not be negative");
  evaluator.open_levels().begin(
      std::make_shared<VmapScope>(evaluator.context(), x[0].as_int(), *randomness));
  return {};
}

Value begin_jvp(Evaluator& evaluator, const Node&, Arguments) {
  evaluator.open_levels().begin(nullptr);
  return {};
}

template <bool kIsVmap>
Value end_level(Evaluator& evaluator, const Node&, Arguments) {
  evaluator.open_levels().end(kIsVmap);
  return {};
}

// The arguments are the tensor, its dimension and the level.
Value add_batch_dim(Evaluator& evaluator, const Node&, Arguments x) {
  ShapeEnv& env = evaluator.env();
  const VmapScope& level = evaluator.open_levels().vmap_at(env.guard(x[2].as_int()));
  return level.wrap(x[0].as_tensor(), env.guard(x[1].as_int()));
}

// The arguments are the tensor, the level, the batch size and the dimension of the result.
Value remove_batch_dim(Evaluator& evaluator, const Node&, Arguments x) {
  ShapeEnv& env = evaluator.env();
  const VmapScope& level = evaluator.open_levels().vmap_at(env.guard(x[1].as_int()));
  return level.unwrap(x[0].as_tensor(), env.guard(x[3].as_int()));
}

// Eager gives every tangent the layout of its primal, so none needs to be followed.
Value primal_of(Evaluator& evaluator, const Value& dual) {
  refuse_transforms(evaluator, "a model's own jvp");
  return evaluator.context().call("aten.alias.default", {dual});
}

Value make_dual(Evaluator& evaluator, const Node&, Arguments x) {
  const Tensor& primal = x[0].as_tensor();
  const Tensor& tangent = x[1].as_tensor();
  require_of_regions(evaluator.env(), equal(primal.sizes(), tangent.sizes()),
                     "the tangent " + tangent.str() + " must have the sizes of " + primal.str());
  if (primal.dtype() != tangent.dtype()) {
    throw Error(ErrorKind::unsupported, "a tangent of another dtype is not modelled");
  }
  return primal_of(evaluator, primal);
}

Value unpack_dual(Evaluator& evaluator, const Node& node, Arguments x) {
  const Tensor primal = primal_of(evaluator, x[0]).as_tensor();
  const OperandList& results = node.result.items;
  const bool has_tangent = results.size() == 2 && results[1].kind == Operand::Kind::value &&
                           evaluator.parts().values[results[1].id].kind == Value::Kind::tensor;
  if (!has_tangent) return list({primal, Value()});
  return list({primal, detail::tensor_derived_from(evaluator.env(), primal.layout(), {primal})});
}

constexpr auto kPredispatchCalls = std::to_array<Builtin>({
    {"torch._functorch.predispatch.lazy_load_decompositions", 0, 0, do_nothing},
    {"torch._functorch.predispatch._vmap_increment_nesting", 2, 0, begin_vmap},
    {"torch._functorch.predispatch._vmap_decrement_nesting", 0, 0, end_level<true>},
    {"torch._functorch.predispatch._add_batch_dim", 3, 0, add_batch_dim},
    {"torch._functorch.predispatch._remove_batch_dim", 4, 0, remove_batch_dim},
    {"torch._functorch.predispatch._jvp_increment_nesting", 0, 0, begin_jvp},
    {"torch._functorch.predispatch._jvp_decrement_nesting", 0, 0, end_level<false>},
    {"torch._functorch.predispatch._enter_dual_level", 0, 0, do_nothing},
    {"torch._functorch.predispatch._exit_dual_level", 0, 0, do_nothing},
    {"torch._functorch.predispatch._make_dual", 2, 0, make_dual},
    {"torch._functorch.predispatch._unpack_dual", 1, 0, unpack_dual},
    {"torch._functorch.predispatch._unwrap_for_grad", 1, 0, hand_on},
    {"aten._make_dual.default", 2, 0, make_dual},
    {"aten._unpack_dual.default", 1, 0, unpack_dual},
});

}  // namespace

std::span<const Builtin> predispatch_builtins() { return kPredispatchCalls; }

}  // namespace symshape::graph

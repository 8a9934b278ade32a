// PyTorch's higher-order operators that call one subgraph.

#include <array>

#include "graph/infer/merge.hpp"
#include "graph/infer/regions.hpp"
#include "tensor/promises.hpp"

namespace symshape::graph {
namespace {

/// The operands follow `kSkipped` arguments that only say something to a compiler.
template <std::size_t kSkipped>
Value run_subgraph(Evaluator& evaluator, const Node& node, Arguments arguments) {
  return evaluator.run(node.regions[0], flat_operands(arguments.subspan(kSkipped)));
}

// The arguments are the operands by position, and those by name.
Value run_with_hints(Evaluator& evaluator, const Node& node, Arguments arguments) {
  if (!arguments[1].as_list().empty()) {
    throw Error(ErrorKind::unsupported, "a subgraph's operands by name are not modelled");
  }
  return evaluator.run(node.regions[0], flatten(arguments[0]));
}

/// Eager interleaves partial results into a new tensor, but returns a single row as it is.
Value scanned(Evaluator& evaluator, const Tensor& tensor, std::size_t before) {
  const Tensor fresh(dense_layout(tensor.sizes()), tensor.dtype(), tensor.device());
  const SymBool is_one_row = tensor.size(0) == 1;
  const Truth known = evaluator.env().known(is_one_row, Effort::built_in);
  if (known == Truth::yes) return tensor;
  Value result = known == Truth::no ? fresh : merge(evaluator.env(), is_one_row, tensor, fresh);
  if (known == Truth::unknown) evaluator.stand_ins().note(result, tensor, before);
  // There a compiled kernel runs it.
  if (tensor.device().type != DeviceType::cpu) detail::withdraw_promise(result.as_tensor());
  return result;
}

// The region combines two rows of each tensor, and then takes the further operands.
Value run_associative_scan(Evaluator& evaluator, const Node& node, Arguments arguments) {
  refuse_transforms(evaluator, "associative_scan");
  ShapeEnv& env = evaluator.env();
  const std::size_t before = evaluator.definitions();
  const Values tensors = flatten(arguments[0]);
  require_of_regions(env, !tensors.empty(), "there is no tensor to scan");
  const SymInt count = tensors[0].as_tensor().size(0);
  Values rows;
  for (std::size_t i = 0; i < 2 * tensors.size(); ++i) {
    const Tensor& tensor = tensors[i % tensors.size()].as_tensor();
    require_of_regions(
        env, tensor.size(0) == count && count >= 1,
        "the leading sizes must be equal and positive, but one operand is " + tensor.str());
    Dims sizes = tensor.sizes();
    sizes.erase_at(0);
    rows.emplace_back(Tensor(dense_layout(sizes), tensor.dtype(), tensor.device()));
  }

  if (const Truth combines = env.known(count >= 2, Effort::built_in); combines != Truth::no) {
    std::optional<ShapeEnv::Assume> assume;
    if (combines == Truth::unknown) assume.emplace(env, count >= 2);
    const Values combined = evaluator.run_enclosed(
        node.regions[0], concatenated(rows, flat_operands(arguments.subspan(1))));
    require_of_regions(env, combined.size() == tensors.size(),
                       "the region must return a row for each tensor");
    for (std::size_t i = 0; i < combined.size(); ++i) {
      const Tensor& row = rows[i].as_tensor();
      const Tensor& made = combined[i].as_tensor();
      require_of_regions(env, made.dtype() == row.dtype() && equal(made.sizes(), row.sizes()),
                         "two rows of " + row.str() + " must not combine to " + made.str());
    }
    evaluator.note_loop(node.regions[0], count - 1, count >= 2);
  }
  return map_tensors(tensors, [&](const Tensor& x) { return scanned(evaluator, x, before); });
}

constexpr auto kSubgraphCalls = std::to_array<Builtin>({
    {"higher_order.invoke_subgraph", 1, 1, run_subgraph<1>},
    {"higher_order.wrap", 0, 1, run_subgraph<0>},
    {"higher_order.tag_activation_checkpoint", 0, 1, run_subgraph<0>},
    {"higher_order.wrap_activation_checkpoint", 0, 1, run_subgraph<0>},
    {"higher_order.strict_mode", 0, 1, run_subgraph<0>},
    {"higher_order.run_const_graph", 0, 1, run_subgraph<0>},
    {"higher_order.invoke_quant", 0, 1, run_subgraph<0>},
    {"higher_order.invoke_quant_packed", 0, 1, run_subgraph<0>},
    {"higher_order.foreach_map", 0, 1, run_subgraph<0>},
    {"higher_order.hints_wrapper", 2, 1, run_with_hints},
    {"higher_order.associative_scan", 1, 1, run_associative_scan},
});

}  // namespace

std::span<const Builtin> subgraph_builtins() { return kSubgraphCalls; }

}  // namespace symshape::graph

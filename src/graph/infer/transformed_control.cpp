#include "graph/infer/transformed_control.hpp"

#include <algorithm>
#include <symshape/graph/nodes.hpp>

#include "graph/infer/regions.hpp"
#include "ops/batching.hpp"
#include "transform/control/control.hpp"
#include "transform/wrapper.hpp"

namespace symshape::graph {
namespace {

using transform::Control;

/// A transform runs a region a few times, and so those within it more often at each level.
constexpr int kMaxTransformedDepth = 6;

/// What the regions of a node need besides what they carry and go through. A backward pass may run
/// them when the evaluator that met the node is gone.
struct Closure {
  Graph graph;
  StatedValues stated;
  /// The operands, then the values of `captured`. Their tensors are replaced at each run.
  Values rest;
  std::vector<ValueId> captured;
};

Function as_function(std::shared_ptr<const Closure> closure, const Region& region,
                     std::size_t leading, std::optional<SymBool> taken) {
  return [=, closure = std::move(closure), &region](Context& context, const Values& given) {
    std::optional<ShapeEnv::Assume> assumed;
    if (taken) assumed.emplace(context.env(), *taken);
    auto next = given.begin() + static_cast<std::ptrdiff_t>(leading);
    Values inputs(given.begin(), next);
    for (const Value& value : closure->rest) {
      inputs.push_back(map_tensors(value, [&](const Tensor&) { return *next++; }));
    }
    Evaluator evaluator(context, closure->graph, {});
    evaluator.stated() = closure->stated;
    for (auto id = closure->captured.rbegin(); id != closure->captured.rend(); ++id) {
      evaluator.store(Operand::of_value(*id), std::move(inputs.back()));
      inputs.pop_back();
    }
    return flatten(evaluator.run(region, inputs));
  };
}

void require_shallow(const Graph& graph, const Node& node) {
  int depth = 0;
  for (const Node* outer = &node; outer != nullptr; outer = graph.parent(*outer)) ++depth;
  if (depth <= kMaxTransformedDepth) return;
  throw Error(ErrorKind::limit, "under a transform, control flow nests at most " +
                                    std::to_string(kMaxTransformedDepth) + " deep");
}

/// `control` has its carried values and rows.
Value run_control(Evaluator& evaluator, const Node& node, Control control, Values operands,
                  std::size_t region_count) {
  require_shallow(evaluator.graph(), node);
  Closure closure{evaluator.graph(), evaluator.stated(), std::move(operands), {}};
  for (const Region& region : node.regions) {
    for (const ValueId id : captures(region)) {
      if (std::ranges::count(closure.captured, id) > 0) continue;
      closure.captured.push_back(id);
      closure.rest.push_back(evaluator.present_value(id));
    }
  }
  const std::size_t leading = control.inputs.size();
  transform::visit_all(closure.rest, [&](const Tensor& t) { control.inputs.emplace_back(t); });
  const auto shared = std::make_shared<const Closure>(std::move(closure));
  for (std::size_t n = 0; n < region_count; ++n) {
    std::optional<SymBool> taken;
    if (control.predicate.is_number()) {
      taken = n == 0 ? control.predicate.as_bool() : !control.predicate.as_bool();
    }
    control.regions.push_back(as_function(shared, node.regions[n], leading, taken));
  }
  ShapeEnv::Transaction transaction(evaluator.env());
  Values results = transform::dispatch(evaluator.context(), control);
  transaction.commit();
  return results;
}

}  // namespace

Value transformed_cond(Evaluator& evaluator, const Node& node, const Value& predicate,
                       const Values& operands) {
  if (predicate.is_tensor()) {
    require_of_regions(evaluator.env(), predicate.as_tensor().numel() == 1,
                       "the predicate must have one element, but is " + predicate.str());
  }
  return run_control(evaluator, node, {.kind = Control::Kind::cond, .predicate = predicate},
                     operands, 2);
}

Value transformed_while_loop(Evaluator& evaluator, const Node& node, Arguments arguments) {
  Control loop{.kind = Control::Kind::while_loop, .inputs = flatten(arguments[0])};
  loop.carried = loop.inputs.size();
  return run_control(evaluator, node, std::move(loop), flat_operands(arguments.subspan(1)), 2);
}

Value transformed_scan(Evaluator& evaluator, const Node& node, Values carried, Arguments arguments,
                       std::int64_t dim) {
  Control scan{.kind = Control::Kind::scan, .inputs = std::move(carried)};
  scan.carried = scan.inputs.size();
  for (const Value& value : flatten(arguments[0])) {
    const Tensor& rows = value.as_tensor();
    const SymInt count = rows.size(dim);
    const SymInt first = scan.rows > 0 ? scan.inputs[scan.carried].as_tensor().size(0) : count;
    require_of_regions(
        evaluator.env(), count == first && count >= 1,
        "the leading sizes must be equal and positive, but one operand is " + value.str());
    scan.inputs.emplace_back(
        ops::move_dim(evaluator.context(), rows, dim < 0 ? dim + rows.rank() : dim, 0));
    ++scan.rows;
  }
  require_of_regions(evaluator.env(), scan.rows > 0, "there is no tensor to loop over");
  return run_control(evaluator, node, std::move(scan), flat_operands(arguments.subspan(1)), 1);
}

}  // namespace symshape::graph

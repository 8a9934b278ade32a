#include "analysis/work.hpp"

#include <set>
#include <symshape/branch.hpp>

#include "analysis/upper_bounds.hpp"
#include "analysis/wrappers.hpp"
#include "env/access.hpp"
#include "env/sum.hpp"
#include "graph/bind.hpp"
#include "ops/call_key.hpp"
#include "ops/decomposition.hpp"

namespace symshape::analysis {
namespace {

using graph::RegionRuns;

class WorkCounter {
 public:
  WorkCounter(graph::Evaluator& evaluator, Tally& tally)
      : evaluator_(evaluator), tally_(tally), bounds_(tally, tally.flops_notes) {}

  Amount of_region(const Region& region) {
    std::vector<SymInt> terms;
    bool is_known = true;
    const auto add = [&](const Amount& flops) {
      is_known &= flops.has_value();
      if (flops && !flops->is(0)) terms.push_back(*flops);
    };
    for (const Node& node : region.nodes) {
      if (!node.regions.empty()) add(of_regions(node));
      const Amount own = bounds_.where(true, of_node(node));
      tally_.steps.push_back({&node, own});
      add(own);
    }
    return is_known ? Amount(detail::sum_of(terms)) : std::nullopt;
  }

 private:
  Amount unknown(const Node& node, const std::string& reason) {
    tally_.flops_notes.add(reason, &node);
    return std::nullopt;
  }

  Amount of_regions(const Node& node) {
    Amount total = 0;
    for (const Region& region : node.regions) {
      const RegionRuns* runs = evaluator_.runs_of(region);
      if (runs == nullptr) continue;
      const std::size_t begin = tally_.steps.size();
      Amount once;
      {
        const Branch within(tally_.env, runs->condition);
        once = of_region(region);
      }
      for (Step& step : std::span(tally_.steps).subspan(begin))
        step.flops = over_all_runs(node, *runs, step.flops);
      const Amount all = over_all_runs(node, *runs, once);
      if (runs->kind == RegionRuns::Kind::branch && !is_by_sizes(runs->condition) && total && all) {
        if (&region != &node.regions.front() && !total->identical(*all))
          tally_.flops_notes.add("data picks the branch, and the dearest one counts", &node);
        total = max(*total, *all);
      } else {
        total = sum(total, all);
      }
    }
    return total;
  }

  bool is_by_sizes(SymBool condition) const {
    return !condition.is_concrete() && tally_.env.dependence(condition) != Dependence::data;
  }

  Amount over_all_runs(const Node& node, const RegionRuns& runs, const Amount& once) {
    if (!once || once->is(0)) return once;
    if (runs.kind != RegionRuns::Kind::loop) return bounds_.where(runs.condition, once);
    if (!runs.trips) return unknown(node, "nothing bounds the trips of this loop");
    return bounds_.where(runs.condition, *once * *runs.trips);
  }

  Amount of_node(const Node& node) {
    Tensor first;
    for_each_value(node.result, [&](ValueId id) {
      const Value& result = evaluator_.present_value(id);
      if (!first.defined() && result.is_tensor()) first = result.as_tensor();
    });
    const bool is_wrapped = first.defined() && first.wrapper() != nullptr;
    if (is_wrapped && has_unseen_derivative(first)) return unknown(node, kUnseenDerivative);
    const graph::InnerCall* inner = node.op == nullptr ? evaluator_.inner_call(node) : nullptr;
    const Operator* op = inner != nullptr ? inner->op : node.op;
    if (op != nullptr ? detail::costs_nothing(*op) : only_hands_on(node)) return 0;
    Amount flops;
    if (op != nullptr)
      flops = inner != nullptr ? ask(*op, inner->arguments, inner->result) : of_call(node);
    if (!flops) {
      return unknown(node, "the cost of " + (op ? op->name() : node.target) + " is not known");
    }
    return is_wrapped ? *flops * example_count(first) : flops;
  }

  /// Whether a node that is no operator's only does arithmetic, wraps, or runs its regions.
  bool only_hands_on(const Node& node) const {
    const auto has_run = [&](const Region& region) {
      return evaluator_.runs_of(region) != nullptr;
    };
    if (!node.regions.empty()) return std::ranges::any_of(node.regions, has_run);
    const graph::Builtin* builtin = graph::Data::of(tally_.graph).step(node).builtin;
    const auto is_it = [&](const graph::Builtin& other) { return &other == builtin; };
    return std::ranges::any_of(graph::scalar_builtins(), is_it) ||
           std::ranges::any_of(graph::predispatch_builtins(), is_it) ||
           (builtin != nullptr && builtin->target == graph::kPrintTarget);
  }

  /// As it was when the node ran.
  Value value_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::value) return evaluator_.value(operand.id);
    if (operand.items.empty()) return evaluator_.fetch(operand);
    Values items;
    for (const Operand& item : operand.items) items.push_back(value_of(item));
    return items;
  }

  Amount of_call(const Node& node) {
    arguments_.clear();
    for (const Operand& argument : node.arguments) arguments_.push_back(value_of(argument));
    if (graph::Data::of(tally_.graph).step(node).binds_late)
      arguments_ = graph::bind_again(*node.op, arguments_);
    // Running a decomposition takes as long as inferring the call did.
    const bool may_repeat = !node.op->has(OperatorPart::cost) &&
                            key_.describe(evaluator_.context(), *node.op, arguments_);
    if (!may_repeat) return ask(*node.op, arguments_, value_of(node.result));
    std::vector<std::uint64_t> key(key_.words().begin(), key_.words().end());
    if (free_calls_.contains(key)) return 0;
    const Amount flops = ask(*node.op, arguments_, value_of(node.result));
    if (flops && flops->is(0)) free_calls_.insert(std::move(key));
    return flops;
  }

  /// A count that needs a guard or a symbol of its own does not hold for all accepted inputs.
  Amount ask(const Operator& op, Arguments arguments, const Value& result) {
    const detail::Env& env = detail::SymAccess::env(tally_.env);
    const auto state = [&] { return env.records().size() + env.symbols().entries().size(); };
    const std::size_t before = state();
    try {
      ShapeEnv::Transaction transaction(tally_.env);
      const Amount flops = evaluator_.context().flops(op, arguments, result);
      if (state() != before) return flops && flops->is(0) ? flops : std::nullopt;
      transaction.commit();
      return flops;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled || error.kind() == ErrorKind::internal) throw;
      return std::nullopt;
    }
  }

  graph::Evaluator& evaluator_;
  Tally& tally_;
  UpperBounds bounds_;
  Values arguments_;
  detail::CallKey key_;
  std::set<std::vector<std::uint64_t>> free_calls_;
};

}  // namespace

void count_work(graph::Evaluator& evaluator, Tally& tally) {
  Modes modes = evaluator.context().modes();
  modes.grad = false;
  const Context::ModeScope scope(evaluator.context(), modes);
  tally.steps.reserve(tally.graph.node_count());
  tally.total.flops = WorkCounter(evaluator, tally).of_region(tally.graph.body());
}

}  // namespace symshape::analysis

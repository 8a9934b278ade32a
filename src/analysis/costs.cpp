#include <fmt/format.h>
#include <fmt/ranges.h>

#include <symshape/costs.hpp>
#include <unordered_map>
#include <utility>

#include "analysis/fit.hpp"
#include "analysis/greatest.hpp"
#include "analysis/lifetimes.hpp"
#include "analysis/memory_plan.hpp"
#include "analysis/module_paths.hpp"
#include "analysis/work.hpp"

namespace symshape {
namespace analysis {
namespace {

/// What a step makes, and what is freed after it.
struct Change {
  SymInt made;
  SymInt freed;
  std::int64_t unknown_made = 0;
  std::int64_t unknown_freed = 0;
};

std::vector<Change> changes_of(const Tally& tally) {
  std::vector<Change> changes(tally.steps.size());
  for (const Block& block : tally.blocks) {
    changes[block.first].made += block.bytes.value_or(0);
    changes[block.last].freed += block.bytes.value_or(0);
    changes[block.first].unknown_made += block.bytes ? 0 : 1;
    changes[block.last].unknown_freed += block.bytes ? 0 : 1;
  }
  return changes;
}

/// The steps after which memory stops rising, and its height at each. Most nodes make as much as
/// the one before them freed, and such a step only repeats an earlier height.
void find_crests(const Tally& tally, std::vector<std::size_t>& crests,
                 std::vector<SymInt>& heights) {
  const std::vector<Change> changes = changes_of(tally);
  SymInt height = 0;
  SymInt freed = 0;
  bool is_rising = false;
  for (std::size_t step = 0; step < changes.size(); ++step) {
    const SymInt made = changes[step].made;
    if (made.identical(freed)) {
      freed = 0;
    } else if (!made.is(0)) {
      height += made - std::exchange(freed, 0);
      if (!std::exchange(is_rising, true)) {
        crests.emplace_back();
        heights.emplace_back();
      }
      crests.back() = step;
      heights.back() = height;
    }
    freed += changes[step].freed;
    is_rising &= freed.is(0);
  }
}

void find_peaks(Tally& tally) {
  const auto is_known = [](const Block& block) { return block.bytes.has_value(); };
  if (!std::ranges::all_of(tally.blocks, is_known)) return;
  std::vector<std::size_t> crests;
  std::vector<SymInt> heights;
  find_crests(tally, crests, heights);

  Greatest greatest(tally.env);
  std::vector<SymInt> terms;
  for (const std::size_t place : greatest.contenders(heights)) {
    const std::size_t step = crests[place];
    MemoryPeak& peak =
        tally.peaks.emplace_back(MemoryPeak{heights[place], tally.steps[step].node->id});
    for (const Block& block : tally.blocks) {
      if (block.first <= step && step <= block.last) peak.tensors.push_back(block.value);
    }
    terms.push_back(peak.bytes);
  }
  tally.total.peak_bytes = greatest.max_of(terms);
}

}  // namespace

void Tally::require_known_memory() const {
  if (total.peak_bytes && total.weight_bytes && input_bytes) return;
  throw Error(ErrorKind::unsupported, fmt::format("the graph's memory is not known: {}",
                                                  fmt::join(memory_notes.texts(), "; ")));
}

}  // namespace analysis

Costs::Costs(const Inference& inference) {
  graph::Evaluator& evaluator = graph::Evaluator::of(inference);
  auto tally =
      std::make_shared<analysis::Tally>(analysis::Tally{evaluator.env(), evaluator.graph()});
  analysis::count_work(evaluator, *tally);
  analysis::find_lifetimes(evaluator, *tally);
  analysis::find_peaks(*tally);
  tally_ = std::move(tally);
}

const CostFigures& Costs::total() const { return tally_->total; }
std::optional<SymInt> Costs::input_bytes() const { return tally_->input_bytes; }
const std::vector<MemoryPeak>& Costs::peaks() const { return tally_->peaks; }
const std::vector<std::string>& Costs::flops_notes() const { return tally_->flops_notes.texts(); }
const std::vector<std::string>& Costs::memory_notes() const { return tally_->memory_notes.texts(); }

std::vector<NodeCosts> Costs::by_node() const {
  std::vector<NodeCosts> nodes;
  nodes.reserve(tally_->steps.size());
  SymInt live = 0;
  std::int64_t unknown = 0;
  for (const analysis::Change& change : analysis::changes_of(*tally_)) {
    const analysis::Step& step = tally_->steps[nodes.size()];
    live += change.made;
    unknown += change.unknown_made;
    nodes.push_back(
        {step.node->id,
         analysis::module_path(step.node->location),
         {step.flops, unknown == 0 ? std::optional(live) : std::nullopt, step.weight_bytes}});
    live -= change.freed;
    unknown -= change.unknown_freed;
  }
  return nodes;
}

std::vector<ModuleCosts> Costs::by_module() const {
  std::vector<ModuleCosts> modules;
  std::vector<std::vector<SymInt>> heights;
  std::unordered_map<std::string, std::size_t> places;
  const auto add = [&](std::string path, const CostFigures& own) {
    const auto [entry, is_new] = places.try_emplace(path, modules.size());
    if (is_new) {
      modules.push_back({std::move(path), {0, 0, 0}});
      heights.emplace_back();
    }
    CostFigures& all = modules[entry->second].figures;
    all.flops = analysis::sum(all.flops, own.flops);
    all.weight_bytes = analysis::sum(all.weight_bytes, own.weight_bytes);
    if (own.peak_bytes) {
      heights[entry->second].push_back(*own.peak_bytes);
    } else {
      all.peak_bytes.reset();
    }
  };
  for (const NodeCosts& node : by_node()) {
    for (std::size_t end = 0; end < node.module.size();) {
      end = node.module.find('.', end + 1);
      add(node.module.substr(0, end), node.figures);
    }
  }
  analysis::Greatest greatest(tally_->env);
  for (std::size_t i = 0; i < modules.size(); ++i) {
    std::optional<SymInt>& peak = modules[i].figures.peak_bytes;
    if (peak) peak = greatest.max_of(greatest.without_dominated(heights[i]));
  }
  return modules;
}

Fit Costs::fit(const FitQuestion& question) const { return analysis::fit(*tally_, question); }

MemoryPlan Costs::plan(std::int64_t alignment) const {
  return analysis::plan_memory(*tally_, alignment);
}

}  // namespace symshape

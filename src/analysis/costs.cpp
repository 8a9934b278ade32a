#include <fmt/format.h>
#include <fmt/ranges.h>

#include <symshape/costs.hpp>
#include <unordered_map>

#include "analysis/fit.hpp"
#include "analysis/greatest.hpp"
#include "analysis/lifetimes.hpp"
#include "analysis/memory_plan.hpp"
#include "analysis/module_paths.hpp"
#include "analysis/work.hpp"

namespace symshape {
namespace analysis {
namespace {

/// Gives each step its live bytes. Returns the steps after which memory stops rising.
std::vector<std::size_t> follow_live_bytes(Tally& tally) {
  struct Change {
    SymInt made;
    SymInt freed;
    std::int64_t unknown_made = 0;
    std::int64_t unknown_freed = 0;
  };
  std::vector<Change> changes(tally.steps.size());
  for (const Block& block : tally.blocks) {
    changes[block.first].made += block.bytes.value_or(0);
    changes[block.last].freed += block.bytes.value_or(0);
    changes[block.first].unknown_made += block.bytes ? 0 : 1;
    changes[block.last].unknown_freed += block.bytes ? 0 : 1;
  }
  std::vector<std::size_t> crests;
  SymInt live = 0;
  std::int64_t unknown = 0;
  bool is_rising = false;
  for (std::size_t step = 0; step < changes.size(); ++step) {
    const Change& change = changes[step];
    live += change.made;
    unknown += change.unknown_made;
    if (unknown == 0) tally.steps[step].live_bytes = live;
    if (!change.made.is(0)) {
      if (is_rising) crests.pop_back();
      crests.push_back(step);
      is_rising = true;
    }
    is_rising &= change.freed.is(0);
    live -= change.freed;
    unknown -= change.unknown_freed;
  }
  return crests;
}

void find_peaks(Tally& tally) {
  const std::vector<std::size_t> crests = follow_live_bytes(tally);
  if (!std::ranges::all_of(tally.blocks, [](const Block& b) { return b.bytes.has_value(); }))
    return;
  std::vector<SymInt> heights;
  heights.reserve(crests.size());
  for (const std::size_t step : crests) heights.push_back(tally.steps[step].live_bytes.value_or(0));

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
  for (const analysis::Step& step : tally_->steps) {
    nodes.push_back({step.node->id,
                     analysis::module_path(step.node->location),
                     {step.flops, step.live_bytes, step.weight_bytes}});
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

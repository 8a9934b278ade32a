#include "solve/explainer.hpp"

#include <algorithm>
#include <utility>

namespace symshape::detail {
namespace {

/// Most proofs need only premises near the theorem, so the search widens from there.
constexpr std::size_t kNearestPremises = 16;
constexpr std::size_t kWidening = 8;
/// Showing that each link of a chain is needed would take a proof, as long as the chain, for each.
constexpr int kMaxProofs = 128;

}  // namespace

Explainer::Explainer(Solver& solver, std::vector<Expr> premises, Effort effort)
    : solver_(solver),
      premises_(std::move(premises)),
      effort_(effort),
      neighbours_(premises_, solver.facts()) {}

std::vector<std::size_t> Explainer::needed_for(Expr theorem) {
  const Reserve::Question question(solver_.reserve());
  theorem_ = theorem;
  if (is_proved_with({})) return {};
  for (std::size_t limit = kNearestPremises;; limit *= kWidening) {
    if (solver_.reserve().is_spent()) return connected_to(theorem);
    Neighbours::Found near = neighbours_.around(theorem, limit);
    if (is_proved_with(near.places)) {
      needed_.clear();
      proofs_left_ = kMaxProofs;
      add_needed(near.places);
      std::sort(needed_.begin(), needed_.end());
      return needed_;
    }
    // The caller may have shown in steps what the solver cannot in one.
    if (near.is_whole) return std::move(near.places);
  }
}

/// False if they contradict each other. Then they prove anything, and need no others.
bool Explainer::assume(Places places) {
  return std::all_of(places.begin(), places.end(),
                     [&](std::size_t place) { return solver_.assume(premises_[place]); });
}

bool Explainer::is_proved_with(Places places) {
  if (solver_.reserve().is_spent()) return false;
  const Solver::Scope scope(solver_);
  return !assume(places) || solver_.implies(theorem_, effort_);
}

// Each half is cut down while the other is assumed, as in Junker's QuickXplain.
void Explainer::add_needed(Places candidates) {
  const bool may_prove = --proofs_left_ >= 0 && !solver_.reserve().is_spent();
  if (candidates.empty() || (may_prove && is_proved_with({}))) return;
  if (candidates.size() == 1 || !may_prove) {
    needed_.insert(needed_.end(), candidates.begin(), candidates.end());
    return;
  }
  const Places first = candidates.first(candidates.size() / 2);
  const std::size_t known = needed_.size();
  {
    const Solver::Scope scope(solver_);
    if (assume(first)) add_needed(candidates.subspan(first.size()));
  }
  const Solver::Scope scope(solver_);
  if (assume(Places(needed_).subspan(known))) add_needed(first);
}

}  // namespace symshape::detail

#include "graph/verify.hpp"

#include <symshape/prove.hpp>

#include "graph/exporter_guards.hpp"
#include "graph/fold_atoms.hpp"
#include "graph/runner.hpp"

namespace symshape::graph {
namespace {

class Verifier {
 public:
  explicit Verifier(const Runner& runner)
      : runner_(runner), env_(runner.env()), stored_(env_, runner.program()), folder_(env_) {}

  Verification run() {
    const ShapeEnv::Transaction undone(env_);
    // The stored metadata is right only under the exporter's guards.
    for (const Guard& guard : env_.minimize(read_exporter_guards(runner_).guards)) {
      env_.try_check(guard.condition);
    }
    std::vector<Slot> slots;
    for (const Node& node : runner_.program().body.nodes) {
      for (const Argument& output : node.outputs) {
        for_each_slot(output, [&](Slot slot) {
          if (runner_.program().slots[slot].stored) slots.push_back(slot);
        });
      }
    }
    for (const Slot slot : slots) stored_.learn(slot, runner_.value(slot));
    for (const Slot slot : slots) compare(slot);
    result_.compared = slots.size();
    return std::move(result_);
  }

 private:
  void compare(Slot slot) {
    name_ = runner_.program().slots[slot].name;
    const Value ours = runner_.value(slot);
    if (!stored_.knows_symbols_of(slot)) {
      result_.undecided.push_back(
          {name_, "value", ours.str(), "over symbols that match none of ours"});
      return;
    }
    const Value theirs = stored_.make(slot);
    if (ours.kind() != theirs.kind()) return settle("value", false, ours, theirs);
    if (ours.is_tensor()) return compare_tensors(ours.as_tensor(), theirs.as_tensor());
    if (ours.kind() == Value::Kind::floating) {
      const SymFloat a = folder_.fold(ours.as_float());
      const SymFloat b = folder_.fold(theirs.as_float());
      if (!a.identical(b)) settle("value", a == b, ours, theirs);
    } else if (ours.is_number()) {
      settle("value", ours.as_int() == theirs.as_int(), ours, theirs);
    }
  }

  void compare_tensors(const Tensor& ours, const Tensor& theirs) {
    if (ours.dtype() != theirs.dtype()) {
      result_.differences.push_back(
          {name_, "dtype", std::string(name(ours.dtype())), std::string(name(theirs.dtype()))});
    }
    if (ours.rank() != theirs.rank()) return settle("rank", false, ours.rank(), theirs.rank());
    const std::size_t before = result_.differences.size();
    for (std::int64_t dim = 0; dim < ours.rank(); ++dim) {
      const SymInt a = ours.size(dim);
      const SymInt b = theirs.size(dim);
      if (!a.identical(b)) settle("size " + std::to_string(dim), a == b, a, b);
    }
    if (result_.differences.size() > before || ours.device().type != DeviceType::cpu) return;
    const SymBool empty = is_empty(ours.sizes());
    for (std::int64_t dim = 0; dim < ours.rank(); ++dim) {
      const SymInt a = ours.stride(dim);
      const SymInt b = theirs.stride(dim);
      if (a.identical(b)) continue;
      settle("stride " + std::to_string(dim), a == b || ours.size(dim) == 1 || empty, a, b);
    }
    const SymInt a = ours.storage_offset();
    const SymInt b = theirs.storage_offset();
    if (!a.identical(b)) settle("storage_offset", a == b || empty, a, b);
  }

  Verdict judge(SymBool same) {
    if (env_.hint(same) == false) return Verdict::never;
    if (env_.known(same, Effort::ranges) == Truth::yes) return Verdict::always;
    const auto [entry, is_new] = verdicts_.try_emplace(same.str());
    if (is_new) entry->second = prove(env_, folder_.fold(same)).verdict;
    return entry->second;
  }

  void settle(const std::string& part, SymBool same, const Value& ours, const Value& theirs) {
    const Verdict verdict = judge(same);
    if (verdict == Verdict::always) return;
    (verdict == Verdict::unknown ? result_.undecided : result_.differences)
        .push_back({name_, part, ours.str(), theirs.str()});
  }

  const Runner& runner_;
  ShapeEnv& env_;
  StoredValues stored_;
  AtomFolder folder_;
  std::unordered_map<std::string, Verdict> verdicts_;
  Verification result_;
  std::string name_;
};

}  // namespace

Verification verify(const Runner& runner) { return Verifier(runner).run(); }

}  // namespace symshape::graph

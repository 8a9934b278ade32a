#include "graph/infer/verify.hpp"

#include <symshape/prove.hpp>

#include "graph/infer/evaluator.hpp"
#include "graph/infer/exporter_guards.hpp"
#include "graph/infer/fold_atoms.hpp"
#include "graph/onnx/stated.hpp"

namespace symshape::graph {
namespace {

class Verifier {
 public:
  explicit Verifier(const Evaluator& evaluator)
      : evaluator_(evaluator), env_(evaluator.env()), stored_(env_), folder_(env_) {
    stored_.adopt(evaluator.parts().symbols);
  }

  Verification run() {
    const ShapeEnv::Transaction undone(env_);
    // The stored metadata is right only under the exporter's guards.
    for (const Guard& guard : env_.minimize(read_exporter_guards(evaluator_).guards)) {
      env_.try_check(guard.condition);
    }
    const GraphParts& parts = evaluator_.parts();
    std::vector<ValueId> ids;
    for (const Node& node : parts.body.nodes) {
      for_each_value(node.result, [&](ValueId id) {
        if (parts.values[id].type) ids.push_back(id);
      });
    }
    for (const ValueId id : ids) stored_.learn(parts.values[id], evaluator_.value(id));
    for (const ValueId id : ids) compare(parts.values[id], evaluator_.value(id));
    result_.compared = ids.size();
    return std::move(result_);
  }

 private:
  void compare(const ValueInfo& stated, const Value& ours) {
    name_ = stated.name;
    if (!stored_.knows_symbols_of(stated)) {
      result_.undecided.push_back(
          {name_, "value", ours.str(), "over symbols that match none of ours"});
      return;
    }
    const Value theirs = stored_.make(stated);
    if (ours.kind() != theirs.kind()) return settle("value", false, ours, theirs);
    if (ours.is_tensor())
      return compare_tensors(ours.as_tensor(), theirs.as_tensor(), *stated.type);
    if (ours.kind() == Value::Kind::floating) {
      const SymFloat a = folder_.fold(ours.as_float());
      const SymFloat b = folder_.fold(theirs.as_float());
      if (!a.identical(b)) settle("value", a == b, ours, theirs);
    } else if (ours.is_number()) {
      settle("value", ours.as_int() == theirs.as_int(), ours, theirs);
    }
  }

  void compare_tensors(const Tensor& ours, const Tensor& theirs, const ValueType& type) {
    if (ours.dtype() != theirs.dtype()) {
      result_.differences.push_back(
          {name_, "dtype", std::string(name(ours.dtype())), std::string(name(theirs.dtype()))});
    }
    if (theirs.kind() == TensorKind::unranked) return;
    if (ours.kind() == TensorKind::unranked) {
      return result_.undecided.push_back({name_, "rank", "unknown", std::to_string(theirs.rank())});
    }
    if (ours.rank() != theirs.rank()) return settle("rank", false, ours.rank(), theirs.rank());
    const bool promised = ours.layout().promised;
    const std::size_t before = result_.differences.size();
    for (std::int64_t dim = 0; dim < ours.rank(); ++dim) {
      const SymInt a = ours.size(dim);
      const SymInt b = theirs.size(dim);
      if (a.identical(b) || type.sizes[dim].is_unknown()) continue;
      // The back end picks the length of a workspace.
      if (!promised && ours.rank() == 1 && env_.dependence(a) == Dependence::data) continue;
      settle("size " + std::to_string(dim), a == b, a, b);
    }
    if (result_.differences.size() > before || !promised ||
        type.strides.size() != type.sizes.size() || is_onnx_kind(ours.kind()) ||
        is_onnx_kind(theirs.kind()))
      return;
    const SymBool empty = is_empty(ours.sizes());
    for (std::int64_t dim = 0; dim < ours.rank(); ++dim) {
      const SymInt a = ours.stride(dim);
      const SymInt b = theirs.stride(dim);
      if (a.identical(b) || type.strides[dim].is_unknown()) continue;
      settle("stride " + std::to_string(dim), a == b || ours.size(dim) == 1 || empty, a, b);
    }
    const SymInt a = ours.storage_offset();
    const SymInt b = theirs.storage_offset();
    if (!a.identical(b) && !type.offset.is_unknown())
      settle("storage_offset", a == b || empty, a, b);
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
    // Without the exporter's guards, only the traced sizes are sure to be among its inputs.
    const bool is_sure = verdict == Verdict::never || evaluator_.parts().guards_recorded;
    (verdict == Verdict::unknown || !is_sure ? result_.undecided : result_.differences)
        .push_back({name_, part, ours.str(), theirs.str()});
  }

  const Evaluator& evaluator_;
  ShapeEnv& env_;
  StatedValues stored_;
  AtomFolder folder_;
  std::unordered_map<std::string, Verdict> verdicts_;
  Verification result_;
  std::string name_;
};

}  // namespace

Verification verify(const Evaluator& evaluator) { return Verifier(evaluator).run(); }

}  // namespace symshape::graph

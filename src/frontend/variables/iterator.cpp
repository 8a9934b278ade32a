#include "frontend/variables/object.hpp"

namespace symshape::frontend {
namespace {

/// A place in a sequence, whose later changes it sees.
class IteratorVariable final : public Variable {
 public:
  IteratorVariable(Trace& trace, Var sequence, const Source& source = {},
                   const HostValue& example = nullptr)
      : Variable(trace, HostKind::iterator, source, example), sequence_(sequence) {}

  bool truth() override { return true; }

  Var next() override {
    TraceState& state = state_of(trace());
    require_writable(born_);
    ended_ = ended_ || place_ >= sequence_->length();
    if (ended_) return {};
    if (source()) state.add_effect(advance());
    const Var item = sequence_->item(trace().constant(place_));
    ++place_;
    return item;
  }

  Vars items() override {
    if (!ended_) require_unrollable(sequence_->length() - place_, source());
    Vars rest;
    while (const Var item = next()) rest.push_back(item);
    return rest;
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    if (!ended_ && place_ > sequence_->length())
      refuse("a place past the end", BreakReason::not_rebuildable);
    if (ended_) return {.kind = Recipe::Kind::iterator, .parts = {recipe_of(trace().tuple({}))}};
    // It must go on seeing the sequence itself, which the host may change later.
    std::vector<PendingEffect>& effects = state_of(trace()).rebuilding.value().last_effects;
    effects.insert(effects.end(), place_, advance());
    return {.kind = Recipe::Kind::iterator, .parts = {recipe_of(sequence_)}};
  }

 private:
  PendingEffect advance() { return {Effect::Kind::call_method, "__next__", {self()}}; }

  Var sequence_;
  std::int64_t place_ = 0;
  bool ended_ = false;
  std::size_t born_ = region();
};

}  // namespace

Var Trace::iterator(Var iterable) {
  if (auto* object = dynamic_cast<ObjectVariable*>(&*iterable)) {
    iterable = object->call_special("__iter__", {});
    if (dynamic_cast<ObjectVariable*>(&*iterable) != nullptr) return iterable;
  }
  const HostKind kind = iterable->kind();
  if (kind == HostKind::iterator) return iterable;
  if (kind == HostKind::list || kind == HostKind::range) return make<IteratorVariable>(iterable);
  const Var pass = make_pass(iterable);
  return make<IteratorVariable>(pass ? pass : tuple(iterable->items()));
}

Var build_iterator(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::length);
  Vars left;
  for (std::int64_t i = 0, count = value->length(); i < count; ++i)
    left.push_back(trace.wrap(source.iterator_item(i)));
  return trace.make<IteratorVariable>(trace.tuple(std::move(left)), source, value);
}

}  // namespace symshape::frontend

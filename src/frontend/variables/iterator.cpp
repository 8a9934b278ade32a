#include "frontend/variables/kinds.hpp"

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
    state.require_writable(source(), born_);
    ended_ = ended_ || place_ >= sequence_->length();
    if (ended_) return {};
    if (source()) state.add_effect({Effect::Kind::call_method, "__next__", {self()}});
    return sequence_->item(trace().constant(place_++));
  }

  Vars items() override {
    Vars rest;
    while (const Var item = next()) rest.push_back(item);
    return rest;
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    Recipe recipe{.kind = Recipe::Kind::iterator};
    const Vars all = ended_ ? Vars() : sequence_->items();
    for (auto i = static_cast<std::size_t>(place_); i < all.size(); ++i)
      recipe.parts.push_back(recipe_of(all[i]));
    return recipe;
  }

 private:
  Var sequence_;
  std::int64_t place_ = 0;
  bool ended_ = false;
  std::size_t born_ = state_of(trace()).graph.block();
};

}  // namespace

Var Trace::iterator(Var iterable) {
  if (iterable->kind() == HostKind::iterator) return iterable;
  return make<IteratorVariable>(iterable->kind() == HostKind::list ? iterable
                                                                   : tuple(iterable->items()));
}

Var build_iterator(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::length);
  Vars left;
  for (std::int64_t i = 0, count = value->length(); i < count; ++i)
    left.push_back(trace.wrap(source.iterator_item(i)));
  return trace.make<IteratorVariable>(trace.tuple(std::move(left)), source, value);
}

}  // namespace symshape::frontend

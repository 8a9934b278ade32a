#include "frontend/variables/mapping.hpp"

namespace symshape::frontend {
namespace {

/// A dict's keys, values or items.
class MappingView final : public Variable {
 public:
  MappingView(Trace& trace, MappingVariable& mapping, std::string_view method)
      : Variable(trace, HostKind::object), mapping_(mapping), method_(method) {}

  bool truth() override { return mapping_.truth(); }
  std::int64_t length() override { return mapping_.length(); }
  Vars items() override { return trace().iterator(self())->items(); }

  /// A view has next to no public names, which is how `dict(view)` learns that it is no mapping.
  bool has_attribute(std::string_view name) override {
    const bool may_have = name.starts_with('_') || name == "isdisjoint" || name == "mapping";
    return may_have && Variable::has_attribute(name);
  }

  bool contains(Var key) override {
    return method_ == "keys" ? mapping_.contains(key) : trace().tuple(items())->contains(key);
  }

  /// The keys of a dict are that dict, as far as sets go.
  Var contents() override {
    if (method_ != "keys") refuse("being a set");
    return Var(&mapping_);
  }

  Recipe recipe() override {
    if (mapping_.is_contents) refuse("outliving the call", BreakReason::not_rebuildable);
    return {.kind = Recipe::Kind::call, .parts = {recipe_of(mapping_.attribute(method_))}};
  }

  Var pass();

 private:
  friend class MappingPass;
  MappingVariable& mapping_;
  std::string method_;
};

/// A view as the sequence that one iterator reads. The keys must stay, but the values may change.
class MappingPass final : public Variable {
 public:
  MappingPass(Trace& trace, MappingView& view)
      : Variable(trace, HostKind::object), view_(view), changes_(view.mapping_.key_changes()) {}

  std::int64_t length() override {
    MappingVariable& mapping = view_.mapping_;
    if (mapping.key_changes() != changes_)
      throw Break(BreakReason::raises, mapping.source(), "its keys changed during iteration");
    return std::ssize(mapping.keys());
  }

  Var item(Var place) override {
    const Key key = view_.mapping_.keys().at(to_index(trace(), place));
    if (view_.method_ == "keys") return key.variable;
    const Var value = view_.mapping_.find(key);
    return view_.method_ == "values" ? value : trace().tuple({key.variable, value});
  }

  Recipe recipe() override {
    // The host makes the iterator before it replays the writes.
    if (view_.mapping_.source() && changes_ != 0)
      refuse("iterating on after its keys changed", BreakReason::not_rebuildable);
    return view_.recipe();
  }

 private:
  MappingView& view_;
  std::size_t changes_;
};

Var MappingView::pass() { return trace().make<MappingPass>(*this); }

}  // namespace

Var MappingVariable::view(std::string_view method) {
  return trace().make<MappingView>(*this, method);
}

Var make_pass(Var iterable) {
  if (auto* mapping = dynamic_cast<MappingVariable*>(&*iterable)) iterable = mapping->view("keys");
  auto* view = dynamic_cast<MappingView*>(&*iterable);
  return view != nullptr ? view->pass() : Var();
}

}  // namespace symshape::frontend

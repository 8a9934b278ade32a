#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

constexpr std::string_view kContents = "cell_contents";

/// A slot that inlined functions share.
class CellVariable final : public Variable {
 public:
  CellVariable(Trace& trace, Var contents) : Variable(trace, HostKind::cell), contents_(contents) {}
  CellVariable(Trace& trace, const HostValue& value, const Source& source)
      : Variable(trace, HostKind::cell, source, value) {}

  bool has_attribute(std::string_view name) override {
    if (name != kContents) return Variable::has_attribute(name);
    return contents_ || state_of(trace()).exists(source().cell_contents());
  }

  Var attribute(std::string_view name) override {
    if (!has_attribute(name)) refuse("being read while it is empty", BreakReason::raises);
    return contents_ ? contents_ : trace().wrap(source().cell_contents());
  }

  void set_attribute(std::string_view name, Var value) override {
    if (name != kContents) return Variable::set_attribute(name, value);
    TraceState& state = state_of(trace());
    require_writable(born_);
    contents_ = value;
    if (source()) state.add_effect(filling());
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    if (contents_) state_of(trace()).rebuilding.value().effects.push_back(filling());
    return {.kind = Recipe::Kind::cell};
  }

 private:
  PendingEffect filling() {
    return {Effect::Kind::set_attribute, std::string(kContents), {self(), contents_}};
  }

  Var contents_;
  std::size_t born_ = region();
};

}  // namespace

Var Trace::cell(Var contents) { return make<CellVariable>(contents); }

Var build_cell(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<CellVariable>(value, source);
}

}  // namespace symshape::frontend

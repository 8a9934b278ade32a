#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A builtin or an annotation: a constant that is known by its identity, and whose attributes have
/// sources.
class NamedConstant final : public Variable {
 public:
  using Variable::Variable;

  bool is_constant() override { return true; }
  bool truth() override { return true; }

  bool has_attribute(std::string_view name) override {
    return state_of(trace()).exists(source().attribute(name));
  }

  Var attribute(std::string_view name) override {
    if (!has_attribute(name)) lacks(Fault::attribute, in_backticks(name));
    return trace().wrap(source().attribute(name));
  }

  Var item(Var key) override {
    if (kind() != HostKind::annotation) return Variable::item(key);
    return state_of(trace()).fold(trace().peek(source().attribute("__getitem__")), source(),
                                  {{key}});
  }

  Var call(const CallArguments& arguments) override {
    if (kind() != HostKind::builtin) return Variable::call(arguments);
    if (example()->has(HostTrait::pure) && all_constant(arguments)) {
      return state_of(trace()).fold(example(), source(), arguments);
    }
    const Inlining inlining(trace(), source());
    return trace().host().trace_call(trace(), self(), arguments);
  }
};

}  // namespace

Var build_named_constant(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<NamedConstant>(value->kind(), source, value);
}

}  // namespace symshape::frontend

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A function such as `print`, whose calls wait until after the graph.
class DebuggingVariable final : public Variable {
 public:
  using Variable::Variable;

  bool is_constant() override { return true; }
  bool truth() override { return true; }

  Var call(const CallArguments& arguments) override {
    if (!state_of(trace()).options().exporting) {
      Vars operands;
      spread(arguments, operands);
      for (const Var operand : operands) trace().show_later(operand);
      trace().defer(self(), arguments);
    }
    return trace().constant(Value());
  }
};

/// A logger's records have times and places, so its calls cannot wait.
class LoggerVariable final : public Variable {
 public:
  using Variable::Variable;

  Var attribute(std::string_view name) override { return make_deferred(trace(), self(), name); }

  Var call_method(std::string_view name, const CallArguments&) override {
    if (!state_of(trace()).options().exporting)
      refuse("the method " + in_backticks(name), BreakReason::side_effect);
    return trace().constant(Value());
  }
};

}  // namespace

Var build_debugging(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<DebuggingVariable>(HostKind::debugging, source, value);
}

Var build_logger(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<LoggerVariable>(HostKind::logger, source, value);
}

}  // namespace symshape::frontend

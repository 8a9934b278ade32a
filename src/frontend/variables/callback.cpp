#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A native function from variables to a variable. It cannot be rebuilt.
class CallbackVariable final : public Variable {
 public:
  CallbackVariable(Trace& trace, std::function<Var(const CallArguments&)> callback)
      : Variable(trace, HostKind::function), callback_(std::move(callback)) {}

  bool truth() override { return true; }
  Var call(const CallArguments& arguments) override {
    const Inlining inlining(trace());
    return callback_(arguments);
  }

 private:
  std::function<Var(const CallArguments&)> callback_;
};

void refuse_captures(const CallArguments& arguments) {
  for (const Var argument : arguments.positional) {
    Variable& given = TraceState::unbuilt(argument);
    if (given.kind() != HostKind::function || given.source() ||
        dynamic_cast<CallbackVariable*>(&given) != nullptr)
      continue;
    if (given.attribute("__closure__")->truth()) {
      throw Break(BreakReason::unsupported_use, {},
                  "a function that runs at compile time cannot capture variables");
    }
  }
}

}  // namespace

Var Trace::lambda(std::function<Var(const CallArguments&)> callback) {
  return make<CallbackVariable>(std::move(callback));
}

Var Trace::comptime(std::function<void(const Trace&, const CallArguments&)> callback) {
  return lambda([this, callback = std::move(callback)](const CallArguments& arguments) {
    refuse_captures(arguments);
    // Whatever nodes looking at the variables makes are thrown away.
    const TraceGraph::Subgraph scratch(state_->graph);
    callback(*this, arguments);
    return constant(Value());
  });
}

}  // namespace symshape::frontend

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A value that may be passed around, and whose every use breaks.
class UnknownVariable final : public Variable {
 public:
  UnknownVariable(Trace& trace, std::string why, const Source& source = {},
                  const HostValue& example = nullptr)
      : Variable(trace, HostKind::unknown, source, example), why_(std::move(why)) {}

  HostValue type() override {
    if (!example()) fail();
    return example()->type();
  }
  Value meta() override { fail(); }
  bool truth() override { fail(); }
  Var attribute(std::string_view) override { fail(); }
  Var call(const CallArguments&) override { fail(); }
  Operand operand() override { fail(); }

 private:
  [[noreturn]] void fail() const { throw Break(BreakReason::unsupported_value, source(), why_); }

  std::string why_;
};

}  // namespace

Var Trace::unknown(std::string why) { return make<UnknownVariable>(std::move(why)); }

Var build_unknown(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  return trace.make<UnknownVariable>("a " + value->type()->name() + " cannot be traced", source,
                                     value);
}

}  // namespace symshape::frontend

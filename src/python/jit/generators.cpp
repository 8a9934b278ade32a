#include "python/jit/generators.hpp"

#include "python/jit/calls.hpp"

namespace symshape::python::jit {

Generator::Generator(Trace& trace, Tracer& tracer, Activation activation)
    : Variable(trace, HostKind::iterator),
      tracer_(tracer),
      activation_(std::move(activation)),
      type_(adapt(handle_of(PyGen_Type))),
      result_(tracer.none) {
  if (activation_.callee->code->has_handlers()) tracer.generators.push_back(this);
}

Vars Generator::items() {
  Vars all;
  while (const Var item = next()) all.push_back(item);
  return all;
}

Var Generator::send(Var value, Var thrown) {
  if (is_running_) Tracer::refuse("a generator that resumes itself");
  if (suspended() == nullptr) {
    if (thrown) tracer_.raise(thrown);
    result_ = tracer_.none;
    return {};
  }
  const Var outer = tracer_.handled;
  if (handled_) tracer_.handled = handled_;
  const auto leave = [&] {
    handled_ = &*tracer_.handled == &*outer ? Var() : tracer_.handled;
    tracer_.handled = outer;
    is_running_ = false;
  };
  is_running_ = true;
  activation_.stack.push_back(value);
  Var given;
  try {
    given = resume(tracer_, activation_, thrown);
  } catch (const Raised& raised) {
    leave();
    if (raised.fault() == Fault::stop) Tracer::refuse("a generator that raises StopIteration");
    throw;
  }
  leave();
  if (activation_.is_suspended) return given;
  result_ = given;
  return {};
}

void Generator::require_nothing_left_to_run() const {
  if (suspended() != nullptr && activation_.callee->code->surroundings(activation_.place).has_block)
    Tracer::refuse("a generator that is left inside `try` or `with`");
}

void Generator::close() {
  require_nothing_left_to_run();
  activation_.is_suspended = false;
}

}  // namespace symshape::python::jit

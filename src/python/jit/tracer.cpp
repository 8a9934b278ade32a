#include "python/jit/tracer.hpp"

#include <symshape/registry.hpp>

#include "python/jit/calls.hpp"
#include "python/jit/generators.hpp"
#include "python/jit/natives.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

thread_local Tracer* running_tracer = nullptr;

class RunningTracer {
 public:
  explicit RunningTracer(Tracer& tracer) : outer_(std::exchange(running_tracer, &tracer)) {}
  RunningTracer(const RunningTracer&) = delete;
  RunningTracer& operator=(const RunningTracer&) = delete;
  ~RunningTracer() { running_tracer = outer_; }

 private:
  Tracer* outer_;
};

/// A manager that is made from a generator takes an error only in that generator's own handlers.
bool may_suppress(Tracer& tracer, Var exit) {
  if (exit->kind() != HostKind::method) return true;
  const Var function = exit->attribute("__func__");
  if (function->kind() != HostKind::function) return true;
  const Code& code = *callee_of(tracer, function).code;
  return text_of(code.raw().co_qualname) != "_GeneratorContextManager.__exit__" &&
         !code.returns_nothing();
}

bool catches_errors(Tracer& tracer, const Activation& activation) {
  if (!activation.callee->code->has_handlers()) return false;
  const Surroundings around = activation.callee->code->surroundings(activation.place);
  for (const std::size_t place : around.exits) {
    if (may_suppress(tracer, activation.stack.at(place))) return true;
  }
  return around.catches;
}

}  // namespace

Tracer::Tracer(TracedFunction& function, py::handle callable, py::handle locals)
    : frame(callable, locals),
      trace(function, frame),
      none(trace.constant({})),
      handled(none),
      true_(trace.constant(true)),
      false_(trace.constant(false)) {}

Tracer& Tracer::current() {
  if (running_tracer == nullptr) throw Error(ErrorKind::misuse, "no trace is running");
  return *running_tracer;
}

Compiled Tracer::run() {
  const RunningTracer is_running(*this);
  if (frame.settings() != 0) refuse(frame.unmodelled_switch());
  const Callee& callee = callee_of(*this, trace.wrap(Source::local(kFunctionLocal)));
  trace.adopt_globals(callee.globals);
  builtins = imported("builtins")->attribute("__dict__");

  const PyCodeObject& code = callee.code->raw();
  const int parameters = code.co_argcount + code.co_kwonlyargcount +
                         ((code.co_flags & CO_VARARGS) != 0) +
                         ((code.co_flags & CO_VARKEYWORDS) != 0);
  Vars locals(code.co_nlocalsplus);
  for (int i = 0; i < parameters; ++i)
    locals[i] = trace.wrap(Source::local(callee.code->local_name(i)));
  const Var result = activate(*this, callee, std::move(locals));

  failed_at = {{&callee, 0}};
  if (trace.context().modes() != frame.modes() || autocast_dtypes != first_autocast_dtypes)
    refuse("leaving grad mode or autocast changed");
  for (const Generator* generator : generators) generator->require_nothing_left_to_run();
  Compiled compiled = trace.finish(result);
  check_outcome(compiled);
  return compiled;
}

void Tracer::check_outcome(const Compiled& compiled) {
  if (has_caught_operator && trace.writes_to_inputs())
    refuse("an operator inside `try` or `with`, in a function that writes to its inputs");
  for (const Recipe& recipe : compiled.recipes) {
    if (recipe.kind != Recipe::Kind::object) continue;
    const Recipe& of_type = compiled.recipes[recipe.parts[0]];
    const HostValue type = of_type.host ? of_type.host : trace.peek(of_type.source);
    if (!jit_module("kinds").attr("can_be_remade")(object_of(type)).cast<bool>())
      refuse("making a " + type->name() + " after the graph");
  }
}

void Tracer::note_operator() {
  if (has_caught_operator) return;
  for (const Activation* activation : running)
    has_caught_operator = has_caught_operator || catches_errors(*this, *activation);
  std::erase_if(generators, [](const Generator* one) {
    return one->suspended() == nullptr && !one->is_running();
  });
  for (const Generator* generator : generators) {
    const Activation* waiting = generator->suspended();
    if (waiting != nullptr && catches_errors(*this, *waiting)) has_caught_operator = true;
  }
}

std::vector<Place> Tracer::places() const {
  std::vector<Place> all;
  for (const Activation* activation : running) {
    if (!activation->callee->code->is_model) all.push_back({activation->callee, activation->place});
  }
  return all;
}

Code& Tracer::code_of(const py::object& object) {
  if (const auto known = codes_.find(object.ptr()); known != codes_.end()) return known->second;
  if (!PyCode_Check(object.ptr())) refuse("a function without code");
  Code code(object);
  const Meaning& meaning = meaning_of(object);
  if (meaning.sort != Meaning::Sort::unknown) code.meaning = &meaning;
  code.is_model = meaning.name == "model";
  return codes_.emplace(object.ptr(), std::move(code)).first->second;
}

const Meaning& Tracer::meaning_of(const py::object& callable) {
  if (const auto known = meanings_.find(callable.ptr()); known != meanings_.end())
    return known->second;
  const py::tuple told = jit_module("meanings").attr("meaning_of")(callable);
  Meaning meaning{.sort = static_cast<Meaning::Sort>(told[0].cast<int>()),
                  .name = told[1].cast<std::string>(),
                  .subject = told[2],
                  .folds = told[3].cast<bool>(),
                  .callable = callable};
  if (meaning.sort == Meaning::Sort::native) meaning.native = &native_named(meaning.name);
  for (const py::handle name : told[4]) {
    if (const Operator* op = trace.context().registry().find(text_of(name)))
      meaning.overloads.push_back(op);
  }
  return meanings_.emplace(callable.ptr(), std::move(meaning)).first->second;
}

Var Tracer::imported(const char* name) {
  return trace.wrap(trace.hold(adapt(py::object(py::module_::import(name)))));
}

Var Tracer::call_model(const char* name, Vars arguments) {
  const py::object model = jit_module("models.protocols").attr(name);
  return trace.sourceless(adapt(model))->call({std::move(arguments)});
}

Var Tracer::read(const Source& path) {
  trace.guard(path, Check::presence);
  return trace.peek(path) ? trace.wrap(path) : Var();
}

void Tracer::refuse(const std::string& what) {
  throw Break(BreakReason::unsupported_use, {}, "symshape.jit does not trace " + what);
}

void Tracer::raise(Var exception) {
  if (is_class(exception)) exception = exception->call({});
  const HostValue type = class_of_value(*this, exception);
  const auto is_a = [&](PyObject* base) {
    return trace.is_subclass(type, adapt(py::handle(base)));
  };
  if (!is_a(PyExc_BaseException)) refuse("raising what is no exception");
  const Fault fault = is_a(PyExc_AttributeError)  ? Fault::attribute
                      : is_a(PyExc_StopIteration) ? Fault::stop
                                                  : Fault::other;
  throw Raised(fault, {}, "the function raises " + type->name(), exception);
}

void Tracer::raise(py::handle type, const std::string& message) {
  raise(class_of(type)->call({{trace.unknown("the text of the error \"" + message + "\"")}}));
}

void Tracer::raise_again(py::error_already_set& error) {
  if (!error.matches(PyExc_Exception)) throw std::move(error);
  raise(error.type(), py::repr(error.value()));
}

}  // namespace symshape::python::jit

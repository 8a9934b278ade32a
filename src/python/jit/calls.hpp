#pragma once

#include "python/jit/tracer.hpp"

namespace symshape::python::jit {

/// Traces a call of a function, a builtin, or a class without code of its own.
Var trace_callable(Tracer& tracer, Var callee, const CallArguments& arguments);
Var trace_meaning(Tracer& tracer, const Meaning& meaning, Var callee,
                  const CallArguments& arguments);

const Callee& callee_of(Tracer& tracer, Var function);
/// Runs a function whose parameters are set. A generator function gives its generator.
Var activate(Tracer& tracer, const Callee& callee, Vars locals);
/// Interprets until it returns or is suspended, and gives what it returned or yielded. It first
/// raises `thrown`, if that is a variable.
Var resume(Tracer& tracer, Activation& activation, Var thrown = {});

/// Calls `callable` now. No variable if an argument is no such constant.
Var fold(Tracer& tracer, py::handle callable, const CallArguments& arguments, const Snapshot& how);
/// The result of the first of `call` on the others, which a guard asks for again on each call.
Var ask_again_later(Tracer& tracer, const py::tuple& call);
/// Has `function` called after the graph, as if from the running line.
void call_after_the_graph(Tracer& tracer, Var function, const CallArguments& arguments);

}  // namespace symshape::python::jit

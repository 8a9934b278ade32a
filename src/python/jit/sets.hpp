#pragma once

#include "python/jit/tracer.hpp"

// A set of the trace is a real set of keys, so that it has Python's own order. A literal is its own
// key. So is an object from outside, whose identity is then guarded.

namespace symshape::python::jit {

/// The row of the builder.
Var build_set(Trace& trace, const HostValue& value, const Source& source);
/// It takes over `keys`, a set or a frozen set.
Var make_set(Tracer& tracer, py::object keys);
/// Calls the class `set` or `frozenset`, or any method of theirs. `name` is that of a method.
Var call_on_sets(Tracer& tracer, py::handle callable, std::string_view name, const Vars& arguments);

/// Whether it is a view of a dict. Of these, only that of the keys has operators here.
bool is_keys_view(Var value);
Var on_keys_view(Tracer& tracer, PyObject* (*operation)(PyObject*, PyObject*), Var a, Var b);

}  // namespace symshape::python::jit

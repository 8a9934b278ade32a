// The built-in functions on attributes, classes and texts.

#include <array>

#include "python/jit/calls.hpp"
#include "python/jit/natives.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

Var get_attribute(const NativeCall& call) {
  const std::string name = call.tracer.string_of(call[1]);
  if (call.size() == 2) return attribute(call.tracer, call[0], name);
  const Var value = find_attribute(call.tracer, call[0], name);
  return value ? value : call[2];
}

Var get_plain_attribute(const NativeCall& call) {
  const std::string name = call.tracer.string_of(call[1]);
  if (const Var value = call.trace.plain_attribute(call[0], name)) return value;
  throw Raised(Fault::attribute, call[0]->source(), "there is no attribute `" + name + "`");
}

Var set_plain_attribute(const NativeCall& call) {
  call.trace.set_plain_attribute(call[0], call.tracer.string_of(call[1]),
                                 call.size() > 2 ? call[2] : Var());
  return call.tracer.none;
}

Var type_of_value(const NativeCall& call) {
  const HostValue type = class_of_value(call.tracer, call[0]);
  // One variable stands for all the built-in iterators.
  if (type->address() == &PyTupleIter_Type && !call[0]->source())
    Tracer::refuse("the type of an iterator");
  return call.trace.class_variable(type);
}

/// Without arguments, it reads the class and the first parameter of the running function.
Var make_super(const NativeCall& call) {
  if (call.size() == 2) return call.trace.super(call[0], call[1]);
  const Activation& caller = *call.tracer.running.back();
  const Code& code = *caller.callee->code;
  const int count = code.raw().co_nlocalsplus;
  for (int i = count - code.raw().co_nfreevars; i < count; ++i) {
    if (call.size() != 0 || code.local_name(i) != "__class__" || code.raw().co_argcount == 0)
      continue;
    const bool is_in_cell = py::object(code.object().attr("co_cellvars"))
                                .contains(py::str(std::string(code.local_name(0))));
    const Var first = caller.locals[0];
    return call.trace.super(caller.locals[i]->attribute("cell_contents"),
                            is_in_cell ? first->attribute("cell_contents") : first);
  }
  Tracer::refuse("`super` without a class and an object");
}

/// The `__new__` of `object`, or of the container that is the subject.
Var new_object(const NativeCall& call) {
  if (!is_class(call[0])) Tracer::refuse("`__new__` of what is no class");
  const HostValue type = call[0]->constant();
  const py::object& base = call.meaning.subject;
  const Var contents = base.is(handle_of(PyDict_Type))   ? call.trace.dict({})
                       : base.is(handle_of(PyList_Type)) ? call.trace.list({})
                                                         : Var();
  if (contents && object_of(type).is(base)) return contents;
  if (call.trace.member(type, "__del__")) Tracer::refuse("making an object with `__del__`");
  if (!jit_module("kinds").attr("can_be_made")(object_of(type), base).cast<bool>())
    Tracer::refuse("making a " + type->name());
  return call.trace.instance(call[0], contents);
}

Var initialise_object(const NativeCall& call) {
  const HostValue type = class_of_value(call.tracer, call[0]);
  const auto is_inherited = [&](const char* name) {
    return call.tracer.is(call.trace.member(type, name), handle_of(PyBaseObject_Type).attr(name));
  };
  const bool has_arguments = call.size() > 1 || !call.arguments.named.empty();
  if (has_arguments && (!is_inherited("__init__") || is_inherited("__new__")))
    call.tracer.raise(PyExc_TypeError, type->name() + " takes no arguments");
  return call.tracer.none;
}

Var is_callable_value(const NativeCall& call) {
  return call.tracer.boolean(
      bool(call.trace.member(class_of_value(call.tracer, call[0]), "__call__")));
}

Var format_text(const NativeCall& call) {
  const Var folded =
      fold(call.tracer, call.meaning.callable, call.arguments, {.copies_containers = true});
  return folded ? folded : call[0]->call_method("format", call.from(1));
}

template <char kConversion>
Var to_text(const NativeCall& call) {
  return call.size() == 0 ? call.trace.constant("")
                          : convert_to_text(call.tracer, call[0], kConversion);
}

constexpr auto kObjectNatives = std::to_array<Native>({
    {"getattr", 2, 3, get_attribute},
    {"hasattr", 2, 2,
     [](const NativeCall& c) {
       return c.tracer.boolean(bool(find_attribute(c.tracer, c[0], c.tracer.string_of(c[1]))));
     }},
    {"setattr", 3, 3,
     [](const NativeCall& c) {
       set_attribute(c.tracer, c[0], c.tracer.string_of(c[1]), c[2]);
       return c.tracer.none;
     }},
    {"delattr", 2, 2,
     [](const NativeCall& c) {
       c[0]->delete_attribute(c.tracer.string_of(c[1]));
       return c.tracer.none;
     }},
    {"__getattribute__", 2, 2, get_plain_attribute},
    {"__setattr__", 3, 3, set_plain_attribute},
    {"__delattr__", 2, 2, set_plain_attribute},
    {"__new__", 1, Native::kAny, new_object},
    {"__init__", 1, Native::kAny, initialise_object},
    {"type", 1, 1, type_of_value},
    {"type.__call__", 1, Native::kAny,
     [](const NativeCall& c) { return c.trace.construct(c[0], c.from(1)); }},
    {"type.__instancecheck__", 2, 2,
     [](const NativeCall& c) {
       return c.tracer.boolean(
           c.trace.is_subclass(class_of_value(c.tracer, c[1]), c[0]->constant()));
     }},
    {"type.__subclasscheck__", 2, 2,
     [](const NativeCall& c) {
       return c.tracer.boolean(c.trace.is_subclass(c[1]->constant(), c[0]->constant()));
     }},
    {"isinstance", 2, 2,
     [](const NativeCall& c) { return c.tracer.boolean(is_instance(c.tracer, c[0], c[1])); }},
    {"issubclass", 2, 2,
     [](const NativeCall& c) { return c.tracer.boolean(is_subclass(c.tracer, c[0], c[1])); }},
    {"super", 0, 2, make_super},
    {"callable", 1, 1, is_callable_value},
    {"method", 2, 2, [](const NativeCall& c) { return c.trace.method(c[0], c[1]); }},
    {"id", 1, 1, [](const NativeCall& c) { return make_id(c.tracer, c[0]); }},
    {"globals", 0, 0, [](const NativeCall& c) { return c.tracer.running.back()->callee->globals; }},
    {"bool", 0, 1,
     [](const NativeCall& c) { return c.tracer.boolean(c.size() == 1 && truth(c.tracer, c[0])); }},
    {"index", 1, 1, [](const NativeCall& c) { return index_of(c.tracer, c[0]); }},
    {"str", 0, 1, to_text<'s'>},
    {"repr", 1, 1, to_text<'r'>},
    {"format", 1, 2,
     [](const NativeCall& c) {
       return format_value(c.tracer, c[0], c.size() > 1 ? c[1] : c.trace.constant(""));
     }},
    {"str.format", 1, Native::kAny, format_text},
});

}  // namespace

std::span<const Native> object_natives() { return kObjectNatives; }

}  // namespace symshape::python::jit

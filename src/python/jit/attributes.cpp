#include "python/jit/calls.hpp"
#include "python/jit/protocols.hpp"
#include "python/jit/steps.hpp"

namespace symshape::python::jit {
namespace {

constexpr int kMaxClassNesting = 20;

/// The frontend follows Python's rules for these.
bool has_own_rules(Var value) {
  switch (value->kind()) {
    case HostKind::object:
    case HostKind::module:
    case HostKind::namespace_module:
    case HostKind::enum_member:
    case HostKind::static_method:
    case HostKind::class_method:
    case HostKind::property:
    case HostKind::autograd_context:
    case HostKind::builtin:
    case HostKind::annotation:
    case HostKind::type:
    case HostKind::autograd_function:
    case HostKind::cell:
      return true;
    default:
      return false;
  }
}

/// Whether functions keep this attribute apart from their `__dict__`.
bool is_function_field(std::string_view name) {
  return is_field(_PyType_Lookup(&PyFunction_Type, interned(name).ptr()));
}

/// What a new function has until the program sets it.
Var first_value(Tracer& tracer, Var function, std::string_view name) {
  const Callee& callee = callee_of(tracer, function);
  const PyCodeObject& code = callee.code->raw();
  if (name == "__name__") return tracer.constant(code.co_name);
  if (name == "__qualname__") return tracer.constant(code.co_qualname);
  if (name == "__module__")
    return callee.globals->call_method("get", {{tracer.trace.constant("__name__")}});
  if (name == "__doc__") {
    const py::object first = find_index(code.co_consts, 0);
    return first && PyUnicode_Check(first.ptr()) ? tracer.constant(first) : tracer.none;
  }
  if (name == "__type_params__") return tracer.trace.tuple({});
  if (name == "__defaults__" || name == "__kwdefaults__") return tracer.none;
  if (name != "__dict__" && name != "__annotations__")
    Tracer::refuse("`" + std::string(name) + "` of a new function");
  function->set_attribute(name, tracer.trace.dict({}));
  return function->attribute(name);
}

Var attribute_of_function(Tracer& tracer, Var function, std::string_view name) {
  Var own = function->find_attribute(name);
  if (!own && !function->source()) {
    if (is_function_field(name)) return first_value(tracer, function, name);
    const Var dict = function->find_attribute("__dict__");
    const Var key = tracer.trace.constant(name);
    if (dict && dict->contains(key)) own = dict->item(key);
  }
  if (own) return own;
  const Var member = tracer.trace.member(function->type(), name);
  return member ? tracer.trace.bind(member, function, function->type()) : Var();
}

Var attribute_of_method(Tracer& tracer, Var method, std::string_view name) {
  if (name == "__func__" || name == "__self__") return method->attribute(name);
  if (name == "__call__") return method;
  if (name != "__doc__" && tracer.trace.member(method->type(), name))
    Tracer::refuse("`" + std::string(name) + "` of a method");
  return find_attribute(tracer, method->attribute("__func__"), name);
}

Var field_of_tuple(Tracer& tracer, Var tuple, const HostValue& type, std::string_view name) {
  for (const char* list : {"_fields", "__match_args__"}) {
    const Var fields = tracer.trace.member(type, list);
    const Vars names = fields ? fields->items() : Vars();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (tracer.string_of(names[i]) == name) return tuple->item(tracer.trace.constant(i));
    }
  }
  Tracer::refuse("`" + std::string(name) + "` of a " + type->name());
}

/// What the C code of `member` reads from `object`.
Var built_in_field(Tracer& tracer, Var object, Var member, std::string_view name) {
  if (is_literal(object)) {
    const py::object constant = object_of(object->constant());
    return tracer.constant(tracer.as_the_program(
        [&] { return owned(PyObject_GetAttr(constant.ptr(), interned(name).ptr())); }));
  }
  switch (object->kind()) {
    case HostKind::tuple:
      return field_of_tuple(tracer, object, object->type(), name);
    case HostKind::slice:
    case HostKind::range:
      return object->attribute(name);
    default:
      return trace_meaning(tracer, tracer.meaning_of(object_of(member->example())), member,
                           {{object}});
  }
}

/// A method of a regular expression or a version runs now, even if it is written in Python.
Var attribute_of_constant_like(Tracer& tracer, Var object, std::string_view name) {
  const py::object value = find_attribute(object_of(object->constant()), interned(name));
  if (!value) return {};
  if (!PyMethod_Check(value.ptr())) return tracer.constant(value);
  return tracer.trace.lambda([&tracer, value](const CallArguments& arguments) {
    const Var result = fold(tracer, value, arguments, {.fixes_symbols = true});
    if (!result) Tracer::refuse("a method of a constant on what is no constant");
    return result;
  });
}

/// Of a literal, a container or a tensor.
Var attribute_of_built_in(Tracer& tracer, Var object, std::string_view name) {
  const HostValue type = class_of_value(tracer, object);
  const Var member = tracer.trace.member(type, name);
  const HostKind kind = member ? member->kind() : HostKind::none;
  if (kind == HostKind::builtin && is_field(object_of(member->example()).ptr()))
    return built_in_field(tracer, object, member, name);
  if (object->kind() == HostKind::constant_like && kind != HostKind::builtin)
    return attribute_of_constant_like(tracer, object, name);
  if (kind == HostKind::unknown && object->kind() == HostKind::tuple)
    return field_of_tuple(tracer, object, type, name);
  const bool may_have_dict =
      reinterpret_cast<PyTypeObject*>(object_of(type).ptr())->tp_dictoffset != 0;
  if (kind != HostKind::property && may_have_dict && object->source()) {
    if (const Var own = tracer.read(object->source().attribute(name))) return own;
  }
  if (member) return tracer.trace.bind(member, object, type);
  if (tracer.trace.member(type, "__getattr__"))
    Tracer::refuse("the `__getattr__` of " + type->name());
  return {};
}

/// The class of `type` may have its own answer, under the name `hook`.
bool relates(Tracer& tracer, std::string_view hook, Var subject, Var type, const HostValue& own,
             int depth = 0) {
  if (type->kind() == HostKind::annotation) type = tracer.call_model("classes_of_union", {type});
  if (type->kind() == HostKind::tuple && depth < kMaxClassNesting) {
    for (const Var each : type->items()) {
      if (relates(tracer, hook, subject, each, own, depth + 1)) return true;
    }
    return false;
  }
  if (!is_class(type)) Tracer::refuse("a test against what is no class");
  if (own->address() == type->constant()->address() && hook == "__instancecheck__") return true;
  if (type->type()->address() == &PyType_Type)
    return tracer.trace.is_subclass(own, type->constant());
  return truth(tracer, call_special(tracer, type, hook, {{subject}}));
}

}  // namespace

HostValue class_of_value(Tracer& tracer, Var value) {
  if (value->kind() == HostKind::array && !value->example()) {
    const Tensor meta = value->meta().as_tensor();
    return adapt(jit_module("tensors").attr("array_class")(meta.rank(), name(meta.dtype())));
  }
  if (value->kind() == HostKind::method && !value->example() &&
      value->attribute("__func__")->kind() == HostKind::builtin) {
    return adapt(handle_of(PyCFunction_Type));
  }
  const HostValue type = value->type();
  if (!type) tracer.refuse("asking for the class of a view, a `super` or a context");
  return type;
}

bool is_instance(Tracer& tracer, Var value, Var type) {
  const HostValue own = class_of_value(tracer, value);
  if (relates(tracer, "__instancecheck__", value, type, own)) return true;
  const Var claimed =
      value->kind() == HostKind::object ? tracer.trace.member(own, "__class__") : Var();
  if (claimed && claimed->kind() != HostKind::builtin)
    Tracer::refuse("`isinstance` of an object that computes its `__class__`");
  return false;
}

bool is_subclass(Tracer& tracer, Var type, Var ancestor) {
  if (!is_class(type)) tracer.raise(PyExc_TypeError, "issubclass() needs a class");
  return relates(tracer, "__subclasscheck__", type, ancestor, type->constant());
}

Var find_attribute(Tracer& tracer, Var object, std::string_view name) {
  if (name == "__dict__" && is_class(object))
    return tracer.trace.instance(tracer.class_of(handle_of(PyDictProxy_Type)),
                                 object->attribute(name));
  if (has_own_rules(object)) return object->find_attribute(name);
  if (object->kind() == HostKind::unknown) return object->attribute(name);
  if (name == "__class__") return tracer.trace.class_variable(class_of_value(tracer, object));
  if (object->kind() == HostKind::function) return attribute_of_function(tracer, object, name);
  if (object->kind() == HostKind::method) return attribute_of_method(tracer, object, name);
  return attribute_of_built_in(tracer, object, name);
}

Var attribute(Tracer& tracer, Var object, std::string_view name) {
  if (const Var value = find_attribute(tracer, object, name)) return value;
  throw Raised(Fault::attribute, object->source(),
               "there is no attribute `" + std::string(name) + "`");
}

void set_attribute(Tracer& tracer, Var object, std::string_view name, Var value) {
  if (object->kind() != HostKind::function || object->source() || is_function_field(name))
    return object->set_attribute(name, value);
  attribute(tracer, object, "__dict__")->set_item(tracer.trace.constant(name), value);
}

Var try_special(Tracer& tracer, Var object, std::string_view name, const CallArguments& arguments) {
  if (object->kind() == HostKind::unknown) object->truth();
  const HostValue type = class_of_value(tracer, object);
  const Var member = tracer.trace.member(type, name);
  return member ? tracer.trace.bind(member, object, type)->call(arguments) : Var();
}

Var call_special(Tracer& tracer, Var object, std::string_view name,
                 const CallArguments& arguments) {
  if (const Var result = try_special(tracer, object, name, arguments)) return result;
  tracer.raise(PyExc_TypeError, object->type()->name() + " has no " + std::string(name));
}

}  // namespace symshape::python::jit

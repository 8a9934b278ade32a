// Between variables and the objects that they stand for.

#include "python/jit/sets.hpp"

namespace symshape::python::jit {
namespace {

constexpr int kMaxConstantNesting = 100;

class Snapshotter {
 public:
  explicit Snapshotter(const Snapshot& how) : how_(how) {}

  py::object of(Var value, int depth = 0) const {
    if (depth > kMaxConstantNesting) return {};
    if (is_literal(value))
      return how_.fixes_symbols || value->is_constant() ? object_of(value->constant())
                                                        : py::object();
    switch (value->kind()) {
      case HostKind::tuple:
        return tuple(value, depth);
      case HostKind::slice:
      case HostKind::range: {
        const py::object parts = all(
            {value->attribute("start"), value->attribute("stop"), value->attribute("step")}, depth);
        return parts ? object_of(value->type())(*parts) : parts;
      }
      case HostKind::list:
        return how_.copies_containers ? all(value->items(), depth) : py::object();
      case HostKind::dict:
        return how_.copies_containers ? dict(value, depth) : py::object();
      case HostKind::enum_member: {
        // Built-in code reads only the number or the text that such a member is.
        const py::object& member = object_of(value->constant());
        const bool is_value = PyLong_Check(member.ptr()) || PyUnicode_Check(member.ptr());
        return is_value || how_.takes_classes ? member : py::object();
      }
      case HostKind::type:
      case HostKind::autograd_function:
      case HostKind::annotation:
      case HostKind::builtin:
        return how_.takes_classes ? object_of(value->constant()) : py::object();
      default:
        return {};
    }
  }

 private:
  /// A list.
  py::object all(const Vars& values, int depth) const {
    py::list objects;
    for (const Var value : values) {
      const py::object object = of(value, depth + 1);
      if (!object) return {};
      objects.append(object);
    }
    return objects;
  }

  py::object tuple(Var value, int depth) const {
    const HostValue type = value->type();
    const py::object items =
        type->has(HostTrait::immutable) ? all(value->items(), depth) : py::object();
    return items ? object_of(type)(items) : items;
  }

  py::object dict(Var value, int depth) const {
    py::object copy = object_of(value->type())();
    for (const Var key : value->items()) {
      const py::object pair = all({key, value->item(key)}, depth);
      if (!pair) return {};
      copy[find_index(pair, 0)] = find_index(pair, 1);
    }
    return copy;
  }

  Snapshot how_;
};

Var variable_of(Tracer& tracer, py::handle object, int depth) {
  if (depth > kMaxConstantNesting) Tracer::refuse("a constant that nests so deeply");
  Trace& trace = tracer.trace;
  const auto each = [&](py::handle objects) {
    Vars items;
    for (const py::handle item : objects) items.push_back(variable_of(tracer, item, depth + 1));
    return items;
  };
  const HostValue value = adapt(object);
  switch (value->kind()) {
    case HostKind::none:
      return tracer.none;
    case HostKind::boolean:
      return tracer.boolean(object.ptr() == Py_True);
    case HostKind::integer:
    case HostKind::floating:
    case HostKind::scalar:
      return trace.constant(value->scalar());
    case HostKind::tuple:
      return trace.tuple(each(object), value->type());
    case HostKind::list:
      return trace.list(each(object));
    case HostKind::type:
      return trace.class_variable(value);
    case HostKind::literal:
    case HostKind::constant_like:
    case HostKind::slice:
    case HostKind::range:
    case HostKind::enum_member:
    case HostKind::builtin:
    case HostKind::annotation:
      return trace.sourceless(value);
    default:
      break;
  }
  if (PyDict_CheckExact(object.ptr())) {
    const Var dict = trace.dict({});
    for (const py::handle pair : object.attr("items")()) {
      const Vars parts = each(pair);
      dict->set_item(parts[0], parts[1]);
    }
    return dict;
  }
  if (PyAnySet_CheckExact(object.ptr())) return make_set(tracer, borrowed(object));
  Tracer::refuse("a call that gives a " + value->type()->name());
}

}  // namespace

bool Tracer::is(Var value, py::handle object) const {
  return value->example() && value->is_constant() && object_of(value->example()).is(object);
}

Var Tracer::constant(py::handle object) { return variable_of(*this, object, 0); }

py::object Tracer::snapshot(Var value, const Snapshot& how) { return Snapshotter(how).of(value); }

std::string Tracer::string_of(Var value) {
  const Value text = value->kind() == HostKind::scalar ? value->meta() : Value();
  if (text.kind() != Value::Kind::string) refuse("a name that is no plain string");
  return std::string(text.as_string());
}

}  // namespace symshape::python::jit

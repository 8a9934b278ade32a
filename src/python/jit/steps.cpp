#include "python/jit/steps.hpp"

#include "python/jit/kinds.hpp"

namespace symshape::python::jit {
namespace {

py::object bound_to(PyObject* descriptor, PyObject* object, PyTypeObject* type) {
  return found(Py_TYPE(descriptor)->tp_descr_get(descriptor, object, handle_of(*type).ptr()));
}

py::object hidden_attribute(PyObject* object, std::string_view name) {
  if (name == "<result>" && PyTuple_CheckExact(object) && Py_SIZE(object) > 0) {
    PyObject** items = PySequence_Fast_ITEMS(object);
    return found(PyObject_Vectorcall(items[0], items + 1, Py_SIZE(object) - 1, nullptr));
  }
  if (name == "<contents>" && (PyDict_Check(object) || PyList_Check(object)))
    return borrowed(object);
  if (name == "<referent>" && PyWeakref_CheckRef(object))
    return borrowed(referent(object) != nullptr ? referent(object) : Py_None);
  if (name != "<mapping>" || !Py_IS_TYPE(object, &PyDictProxy_Type)) return {};
  py::object mapping;
  const visitproc keep = [](PyObject* part, void* place) {
    *static_cast<py::object*>(place) = borrowed(part);
    return 0;
  };
  PyDictProxy_Type.tp_traverse(object, keep, &mapping);
  return mapping;
}

py::object dict_of_class(PyTypeObject* type) {
#if PY_VERSION_HEX >= 0x030C0000
  return found(PyType_GetDict(type));
#else
  return borrowed(type->tp_dict);
#endif
}

py::object attribute_of_class(PyObject* object, py::handle name) {
  auto* type = reinterpret_cast<PyTypeObject*>(object);
  if (text_of(name) == "__dict__") return dict_of_class(type);
  PyObject* field = _PyType_Lookup(Py_TYPE(object), name.ptr());
  if (is_field(field)) return bound_to(field, object, Py_TYPE(object));
  PyObject* member = _PyType_Lookup(type, name.ptr());
  if (member == nullptr) return {};
  if (kind_of(object) == HostKind::autograd_function &&
      jit_module("kinds").attr("is_placeholder")(name, py::handle(member)).cast<bool>()) {
    return {};
  }
  return Py_IS_TYPE(member, &PyClassMethod_Type) ? bound_to(member, nullptr, type)
                                                 : borrowed(member);
}

py::object stored_attribute(PyObject* object, py::handle name) {
  const std::string_view text = text_of(name);
  if (text.starts_with('<')) return hidden_attribute(object, text);
  if (PyType_Check(object)) return attribute_of_class(object, name);
  PyObject* member = _PyType_Lookup(Py_TYPE(object), name.ptr());
  if (is_field(member)) return bound_to(member, object, Py_TYPE(object));
  if (py::object stored = find_item(instance_dict(object), name)) return stored;
  if (text == "__func__")
    return Py_IS_TYPE(object, &PyClassMethodDescr_Type) ? borrowed(object) : descriptor_of(object);
  // The classes of these are no part of the program. Keys are compared by `__eq__`.
  const HostKind kind = kind_of(object);
  const bool is_given = kind <= HostKind::constant_like || kind == HostKind::builtin ||
                        kind == HostKind::annotation ||
                        (kind == HostKind::enum_member && text == "__eq__");
  return is_given ? find_attribute(object, name) : py::object();
}

}  // namespace

py::tuple remaining_items(py::handle iterator) {
  if (!Py_IS_TYPE(iterator.ptr(), &PyTupleIter_Type)) return py::tuple();
  const py::tuple reduced = iterator.attr("__reduce__")();
  if (reduced.size() < 3) return py::tuple();
  return owned(PyTuple_GetSlice(find_index(reduced[1], 0).ptr(), reduced[2].cast<Py_ssize_t>(),
                                PY_SSIZE_T_MAX));
}

py::object take_step(py::handle parent, const Source& path, py::handle name) {
  PyObject* object = parent.ptr();
  auto* type = PyType_Check(object) ? reinterpret_cast<PyTypeObject*>(object) : nullptr;
  switch (path.step()) {
    case Source::Step::attribute:
      return stored_attribute(object, name);
    case Source::Step::key:
      return type != nullptr ? borrowed(_PyType_Lookup(type, name.ptr())) : find_item(parent, name);
    case Source::Step::index:
      return find_index(parent, path.number());
    case Source::Step::iterator_item:
      return find_index(remaining_items(parent), path.number());
    case Source::Step::type:
      return borrowed(py::type::handle_of(parent));
    case Source::Step::ancestor:
      return find_index(type != nullptr ? type->tp_mro : nullptr, path.number());
    case Source::Step::cell_contents:
      return borrowed(PyCell_Check(object) ? PyCell_GET(object) : nullptr);
    default:
      return {};
  }
}

}  // namespace symshape::python::jit

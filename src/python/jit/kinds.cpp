#include "python/jit/kinds.hpp"

#include <optional>
#include <unordered_map>

namespace symshape::python::jit {
namespace {

/// Classes may be made without end.
constexpr std::size_t kMaxRememberedClasses = 4096;

std::optional<HostKind> built_in_kind(PyObject* object) {
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? HostKind::integer : HostKind::literal;
  }
  if (PyDict_CheckExact(object)) return HostKind::dict;
  if (object == Py_None) return HostKind::none;
  if (PyBool_Check(object)) return HostKind::boolean;
  if (PyFloat_CheckExact(object)) return HostKind::floating;
  if (PyTuple_CheckExact(object)) return HostKind::tuple;
  if (PyFunction_Check(object)) return HostKind::function;
  if (PyUnicode_CheckExact(object)) {
    if (PyUnicode_AsUTF8(object) != nullptr) return HostKind::scalar;
    PyErr_Clear();
    return HostKind::literal;
  }
  if (PyCFunction_Check(object))
    return descriptor_of(object) ? HostKind::method : HostKind::builtin;
  return std::nullopt;
}

std::optional<HostKind> ask_for_kind(const char* question, py::handle subject) {
  const py::object answer = jit_module("kinds").attr(question)(subject);
  if (answer.is_none()) return std::nullopt;
  return static_cast<HostKind>(answer.cast<int>());
}

std::optional<HostKind> kind_of_instances(py::handle type) {
  struct Entry {
    py::object reference;
    std::optional<HostKind> kind;
  };
  static auto& table = *new std::unordered_map<PyObject*, Entry>;
  const auto known = table.find(type.ptr());
  if (known != table.end() && referent(known->second.reference) != nullptr)
    return known->second.kind;
  const std::optional<HostKind> kind = ask_for_kind("kind_of_class", type);
  if (table.size() == kMaxRememberedClasses) table.clear();
  table[type.ptr()] = {owned(PyWeakref_NewRef(type.ptr(), nullptr)), kind};
  return kind;
}

}  // namespace

py::object descriptor_of(py::handle bound) {
  if (!PyCFunction_Check(bound.ptr())) return {};
  PyObject* self = PyCFunction_GET_SELF(bound.ptr());
  if (self == nullptr || PyModule_Check(self)) return {};
  PyMethodDef* method = reinterpret_cast<PyCFunctionObject*>(bound.ptr())->m_ml;
  PyObject* member = _PyType_Lookup(Py_TYPE(self), interned(method->ml_name).ptr());
  const bool is_its_own = member != nullptr && Py_IS_TYPE(member, &PyMethodDescr_Type) &&
                          reinterpret_cast<PyMethodDescrObject*>(member)->d_method == method;
  return is_its_own ? borrowed(member) : py::object();
}

HostKind kind_of(py::handle object) {
  if (const std::optional<HostKind> kind = built_in_kind(object.ptr())) return *kind;
  if (const auto kind = kind_of_instances(py::type::handle_of(object))) return *kind;
  return ask_for_kind("kind_of_value", object).value_or(HostKind::unknown);
}

}  // namespace symshape::python::jit

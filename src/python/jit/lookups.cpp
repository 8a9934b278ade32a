#include "python/jit/lookups.hpp"

namespace symshape::python::jit {

py::object interned(std::string_view name) {
  PyObject* string = py::str(name.data(), name.size()).release().ptr();
  PyUnicode_InternInPlace(&string);
  return owned(string);
}

std::string_view text_of(py::handle string) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string.ptr(), &size);
  if (text == nullptr) throw py::error_already_set();
  return {text, static_cast<std::size_t>(size)};
}

py::module_ jit_module(std::string_view name) {
  const py::str whole("symshape._jit." + std::string(name));
  const py::object loaded = found(PyImport_GetModule(whole.ptr()));
  return loaded ? loaded : owned(PyImport_Import(whole.ptr()));
}

py::object find_attribute(py::handle object, py::handle name) {
  if (!object) return {};
  // Unlike `getattr`, this makes no exception for a missing name.
  PyObject* result = nullptr;
  _PyObject_LookupAttr(object.ptr(), name.ptr(), &result);
  return found(result);
}

py::object find_item(py::handle container, py::handle key) {
  if (!container || !PyDict_Check(container.ptr())) return {};
  return found(Py_XNewRef(PyDict_GetItemWithError(container.ptr(), key.ptr())));
}

py::object find_index(py::handle container, Py_ssize_t index) {
  PyObject* raw = container.ptr();
  if (raw == nullptr) return {};
  if (!PyTuple_Check(raw) && !PyList_Check(raw)) return find_item(container, py::int_(index));
  return index >= 0 && index < Py_SIZE(raw) ? borrowed(PySequence_Fast_ITEMS(raw)[index])
                                            : py::object();
}

}  // namespace symshape::python::jit

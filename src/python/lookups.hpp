#pragma once

#include <pybind11/pybind11.h>

#include <string_view>

// Reads of Python objects that give no object, and raise nothing, where there is none.

namespace symshape::python {

namespace py = pybind11;

/// Takes over the result of a lookup. One that raised gives no object, but an interrupt goes on.
inline py::object found(PyObject* result) {
  if (result == nullptr && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw py::error_already_set();
    PyErr_Clear();
  }
  return py::reinterpret_steal<py::object>(result);
}

/// The interned string of `name`. It is made again only if the text has moved.
py::object interned(std::string_view name);
py::object find_attribute(py::handle object, std::string_view name);
/// A dict is read past `__missing__`, which could add to it.
py::object find_item(py::handle container, py::handle key);
py::object find_index(py::handle container, Py_ssize_t index);

/// The object of a weak reference, borrowed, or null once it has died.
inline PyObject* referent(py::handle reference) {
  PyObject* object = reinterpret_cast<PyWeakReference*>(reference.ptr())->wr_object;
  return object != Py_None && Py_REFCNT(object) > 0 ? object : nullptr;
}

}  // namespace symshape::python

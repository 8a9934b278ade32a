#pragma once

#include <pybind11/pybind11.h>

#include <string_view>
#include <symshape/frontend/trace.hpp>

// Reads of Python objects that give no object, and raise nothing, where there is none.

namespace symshape::python::jit {

namespace py = pybind11;
using namespace frontend;

/// Takes over the result of a lookup. One that raised gives no object, but an interrupt goes on.
inline py::object found(PyObject* result) {
  if (result == nullptr && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw py::error_already_set();
    PyErr_Clear();
  }
  return py::reinterpret_steal<py::object>(result);
}

/// Takes over the result of a call that must succeed.
inline py::object owned(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

inline py::object borrowed(py::handle object) { return py::reinterpret_borrow<py::object>(object); }
inline py::handle handle_of(PyTypeObject& type) { return reinterpret_cast<PyObject*>(&type); }

py::object interned(std::string_view name);
/// It lasts as long as the string.
std::string_view text_of(py::handle string);
/// A module of the package `symshape._jit`.
py::module_ jit_module(std::string_view name);

/// This alone may run the code of the object's class.
py::object find_attribute(py::handle object, py::handle name);
/// A dict is read past `__missing__`, which could add to it.
py::object find_item(py::handle container, py::handle key);
py::object find_index(py::handle container, Py_ssize_t index);

/// The object of a weak reference, borrowed, or null once it has died.
inline PyObject* referent(py::handle reference) {
  PyObject* object = reinterpret_cast<PyWeakReference*>(reference.ptr())->wr_object;
  return object != Py_None && Py_REFCNT(object) > 0 ? object : nullptr;
}

}  // namespace symshape::python::jit

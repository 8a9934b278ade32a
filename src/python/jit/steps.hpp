#pragma once

#include "python/jit/lookups.hpp"

// The steps of sources. None runs a property or a hook of the program's: the trace inlines those.
//
// Four attributes exist only here:
//   <contents>  an instance of a subclass of dict or list, as that container
//   <mapping>   what a mapping proxy shows
//   <referent>  what a weak reference gives
//   <result>    of a tuple, its first item called on the others

namespace symshape::python::jit {

/// `name` is the interned name of the step, if it has one.
py::object take_step(py::handle parent, const Source& path, py::handle name);

/// The instance's own `__dict__`, borrowed, or null.
inline PyObject* instance_dict(PyObject* object) {
  PyObject** dict = _PyObject_GetDictPtr(object);
  return dict == nullptr ? nullptr : *dict;
}

/// Whether it is a descriptor, written in C, that keeps a value in each instance.
inline bool is_field(PyObject* member) {
  return member != nullptr &&
         (Py_IS_TYPE(member, &PyGetSetDescr_Type) || Py_IS_TYPE(member, &PyMemberDescr_Type));
}

/// What a tuple's iterator has left, without advancing it.
py::tuple remaining_items(py::handle iterator);

}  // namespace symshape::python::jit

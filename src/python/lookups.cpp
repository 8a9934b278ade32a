#include "python/lookups.hpp"

#include <array>
#include <cstdint>

namespace symshape::python {

py::object interned(std::string_view name) {
  struct Entry {
    PyObject* string = nullptr;
    std::string_view text;
  };
  // Guards ask for the same few texts on each call, so the address finds the entry.
  constexpr int kBits = 12;
  static std::array<Entry, 1U << kBits> entries;
  const std::uint64_t address = reinterpret_cast<std::uintptr_t>(name.data());
  Entry& entry = entries[address * 0x9E3779B97F4A7C15U >> (64 - kBits)];
  if (entry.string == nullptr || entry.text != name) {
    PyObject* string = py::str(name.data(), name.size()).release().ptr();
    PyUnicode_InternInPlace(&string);
    const char* text = PyUnicode_AsUTF8(string);
    if (text == nullptr) throw py::error_already_set();
    Py_XSETREF(entry.string, string);
    entry.text = {text, name.size()};
  }
  return py::reinterpret_borrow<py::object>(entry.string);
}

py::object find_attribute(py::handle object, std::string_view name) {
  if (!object) return {};
  // Unlike `getattr`, these make no exception for a missing name.
  PyObject* result = nullptr;
#if PY_VERSION_HEX >= 0x030D0000
  PyObject_GetOptionalAttr(object.ptr(), interned(name).ptr(), &result);
#else
  _PyObject_LookupAttr(object.ptr(), interned(name).ptr(), &result);
#endif
  return found(result);
}

py::object find_item(py::handle container, py::handle key) {
  if (!container) return {};
  if (!PyDict_Check(container.ptr())) return found(PyObject_GetItem(container.ptr(), key.ptr()));
  PyObject* borrowed = PyDict_GetItemWithError(container.ptr(), key.ptr());
  Py_XINCREF(borrowed);
  return found(borrowed);
}

py::object find_index(py::handle container, Py_ssize_t index) {
  PyObject* raw = container.ptr();
  if (raw != nullptr && PyTuple_CheckExact(raw) && index >= 0 && index < PyTuple_GET_SIZE(raw))
    return py::reinterpret_borrow<py::object>(PyTuple_GET_ITEM(raw, index));
  return find_item(container, py::int_(index));
}

}  // namespace symshape::python

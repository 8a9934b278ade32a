#include <cstring>
#include <symshape/data_dependent.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

/// A message may quote bytes of a damaged file.
py::object python_error(const Error& error) {
  const auto message = py::reinterpret_steal<py::object>(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "replace"));
  return py::module_::import("symshape.errors").attr("_make")(name(error.kind()), message);
}

void raise(const py::object& error) { PyErr_SetObject(py::type::of(error).ptr(), error.ptr()); }

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(std::move(thrown));
  } catch (const DataDependentError& error) {
    const auto& details = error.details();
    const py::object made = python_error(error);
    made.attr("expression") = details.expression;
    made.attr("checks") = details.checks;
    if (details.true_at) made.attr("true_at") = to_python_dict(*details.true_at);
    if (details.false_at) made.attr("false_at") = to_python_dict(*details.false_at);
    raise(made);
  } catch (const Error& error) {
    raise(python_error(error));
  }
}

}  // namespace

void bind_errors() { py::register_local_exception_translator(translate); }

}  // namespace symshape::python

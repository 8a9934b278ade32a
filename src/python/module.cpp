#include <symshape/version.hpp>

#include "python/graph_objects.hpp"

namespace symshape::python {
namespace {

/// Makes the whole environment in `__new__`, so that Python never holds half of one.
PyObject* new_environment(PyTypeObject*, PyObject* positional, PyObject* named) {
  static const char* const kNames[] = {"use_smt", "validate", nullptr};
  int use_smt = 1;
  int validate = 0;
  if (PyArg_ParseTupleAndKeywords(positional, named, "|$pp:ShapeEnv", const_cast<char**>(kNames),
                                  &use_smt, &validate) == 0) {
    return nullptr;
  }
  try {
    const EnvOptions options{.use_smt = use_smt != 0, .validate = validate != 0};
    return py::cast(std::make_shared<Session>(std::make_unique<ShapeEnv>(options))).release().ptr();
  } catch (const std::exception&) {
    return PyErr_NoMemory();
  }
}

/// pybind11 lets `__new__`, pickling, subclassing and assigning to `__class__` make objects without
/// a C++ value, on which any method would crash. This closes those ways for all our classes.
void seal_classes(const py::module_& module) {
  for (const auto& [name, object] : module.attr("__dict__").cast<py::dict>()) {
    if (!PyType_Check(object.ptr())) continue;
    object.attr("__reduce__") = py::cpp_function([](const py::args&) {
      throw py::type_error("symshape's objects cannot be copied or pickled");
    });
    auto* type = reinterpret_cast<PyTypeObject*>(object.ptr());
    type->tp_new = object.is(py::type::of<Session>())       ? new_environment
                   : object.is(module.attr("GraphBuilder")) ? new_graph_builder
                                                            : nullptr;
    type->tp_init = [](PyObject*, PyObject*, PyObject*) { return 0; };
    type->tp_flags = (type->tp_flags | Py_TPFLAGS_IMMUTABLETYPE) & ~Py_TPFLAGS_BASETYPE;
    PyType_Modified(type);
  }
}

/// pybind11's base class, and its record of a function, abort when Python makes one.
void seal_internal_class(py::handle internal) {
  auto* type = reinterpret_cast<PyTypeObject*>(internal.ptr());
  type->tp_new = [](PyTypeObject* made, PyObject*, PyObject*) {
    return PyErr_Format(PyExc_TypeError, "cannot create '%s' instances", made->tp_name);
  };
  type->tp_init = [](PyObject*, PyObject*, PyObject*) { return 0; };
  py::handle(type->tp_dict).attr("pop")("__init__", py::none());
  type->tp_flags = (type->tp_flags | Py_TPFLAGS_IMMUTABLETYPE) & ~Py_TPFLAGS_BASETYPE;
  PyType_Modified(type);
}

}  // namespace
}  // namespace symshape::python

PYBIND11_MODULE(_core, module) {
  using namespace symshape::python;
  module.doc() = "The compiled part of symshape. Import its names from `symshape`.";
  module.attr("__version__") = std::string(symshape::version());
  SessionClass session(module, "ShapeEnv", py::is_final(),
                       "ShapeEnv(*, use_smt=True, validate=False)\n\n"
                       "Owns symbols, facts and guards, and runs operators on meta tensors.");
  bind_errors();
  bind_numbers(module);
  bind_environment(session);
  bind_building(session);
  bind_loops(module, session);
  bind_proofs(session);
  bind_scopes(module, session);
  bind_tensors(module, session);
  bind_rules(session);
  bind_transforms(module, session);
  bind_programs(module, session);
  bind_graphs(module, session);
  bind_bridge(session);
  bind_jit(module);
  seal_classes(module);
  seal_internal_class(session.attr("__base__"));
  const py::object record = module.attr("operators").attr("__self__");
  if (!PyCapsule_CheckExact(record.ptr())) seal_internal_class(py::type::handle_of(record));
}

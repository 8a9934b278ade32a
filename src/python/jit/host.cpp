#include "python/jit/host.hpp"

#include "python/jit/calls.hpp"
#include "python/jit/screen.hpp"

namespace symshape::python::jit {
namespace {

PyTypeObject* built_in_type(HostKind kind) {
  switch (kind) {
    case HostKind::boolean:
      return &PyBool_Type;
    case HostKind::integer:
      return &PyLong_Type;
    case HostKind::floating:
      return &PyFloat_Type;
    case HostKind::list:
      return &PyList_Type;
    case HostKind::tuple:
      return &PyTuple_Type;
    case HostKind::iterator:
      return &PyTupleIter_Type;
    case HostKind::slice:
      return &PySlice_Type;
    case HostKind::range:
      return &PyRange_Type;
    case HostKind::dict:
      return &PyDict_Type;
    case HostKind::function:
      return &PyFunction_Type;
    case HostKind::method:
      return &PyMethod_Type;
    case HostKind::cell:
      return &PyCell_Type;
    default:
      return nullptr;
  }
}

class PythonHost final : public Host {
 public:
  HostValue make(const Value& value) override { return adapt(object_of(value)); }

  HostValue type_of(HostKind kind) override {
    if (kind == HostKind::tensor) return of_torch(tensor_class_, "Tensor");
    PyTypeObject* type = built_in_type(kind);
    return type != nullptr ? adapt(handle_of(*type)) : nullptr;
  }

  HostValue size_type() override { return of_torch(size_class_, "Size"); }

  HostValue make_tuple(const HostValues& items) override {
    py::list objects;
    for (const HostValue& item : items) objects.append(object_of(item));
    return adapt(py::object(py::tuple(objects)));
  }

  std::unique_ptr<Screen> make_screen(std::vector<Expectation> expectations) override {
    return make_python_screen(std::move(expectations));
  }

  HostValue call(const HostValue& callee, const HostValues& arguments,
                 const std::vector<std::string>& keywords) override {
    py::list positional;
    py::dict named;
    const std::size_t first_named = arguments.size() - keywords.size();
    for (std::size_t i = 0; i < first_named; ++i) positional.append(object_of(arguments[i]));
    for (std::size_t i = 0; i < keywords.size(); ++i)
      named[py::str(keywords[i])] = object_of(arguments[first_named + i]);
    return adapt(
        Tracer::current().as_the_program([&] { return object_of(callee)(*positional, **named); }));
  }

  Var trace_call(Trace&, Var callee, const CallArguments& arguments) override {
    return trace_callable(Tracer::current(), callee, arguments);
  }

 private:
  /// Null without PyTorch.
  static HostValue of_torch(HostValue& kept, const char* name) {
    if (!kept) kept = adapt(find_attribute(jit_module("versions").attr("torch"), interned(name)));
    return kept;
  }

  HostValue tensor_class_;
  HostValue size_class_;
};

}  // namespace

std::shared_ptr<Host> make_python_host() { return std::make_shared<PythonHost>(); }

}  // namespace symshape::python::jit

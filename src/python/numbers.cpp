#include <symshape/arithmetic.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

bool is_number(py::handle object) {
  return PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()) ||
         py::isinstance<NumberHandle>(object);
}

py::object computed(const NumberHandle& self, Arithmetic operation, py::handle other,
                    bool reflected) {
  if (!is_number(other)) return py::reinterpret_borrow<py::object>(Py_NotImplemented);
  const Session::Use use(*self.session);
  Value operands[] = {self.value, from_python(use, other)};
  if (reflected) std::swap(operands[0], operands[1]);
  return to_python(*self.session, compute(use.env(), operation, operands));
}

void bind_operators(NumberClass& number) {
  for (int i = 0; i <= static_cast<int>(Arithmetic::round); ++i) {
    const auto operation = static_cast<Arithmetic>(i);
    if (operation >= Arithmetic::min && operation <= Arithmetic::logical_not) continue;
    std::string stem(name(operation));
    if (stem.back() == '_') stem.pop_back();
    if (operation > Arithmetic::logical_not) {
      number.def(("__" + stem + "__").c_str(), [operation](const NumberHandle& self) {
        const Session::Use use(*self.session);
        // As in PyTorch, `~` negates a condition.
        const bool negates =
            operation == Arithmetic::invert && self.value.kind() == Value::Kind::boolean;
        return to_python(
            *self.session,
            compute(use.env(), negates ? Arithmetic::logical_not : operation, {&self.value, 1}));
      });
      continue;
    }
    for (const bool reflected : {false, true}) {
      if (reflected && operation >= Arithmetic::eq) continue;
      number.def(((reflected ? "__r" : "__") + stem + "__").c_str(),
                 [=](const NumberHandle& self, py::handle other) {
                   return computed(self, operation, other, reflected);
                 });
    }
  }
}

py::object evaluated(const NumberHandle& self, const py::kwargs& values) {
  const Session::Use use(*self.session);
  Assignment at;
  for (const auto& [key, number] : values) {
    at.push_back({key.cast<std::string>(), number.cast<decltype(SymbolValue::value)>()});
  }
  if (self.value.kind() == Value::Kind::boolean)
    return py::bool_(accepts(self.value.as_bool(), at));
  if (self.value.kind() == Value::Kind::floating)
    return py::cast(evaluate(self.value.as_float(), at));
  return py::cast(evaluate(self.value.as_int(), at));
}

}  // namespace

void bind_numbers(py::module_& module) {
  py::class_<Handle>(module, "_Handle")
      .def_property_readonly(
          "env", [](const Handle& self) { return self.session; },
          "The environment that it belongs to.")
      .def("__repr__", [](const Handle& self) {
        const Session::Use use(*self.session);
        return self.value.str();
      });

  NumberClass number(module, "SymNumber", "A symbolic number, with Python's arithmetic.");
  bind_operators(number);
  bind_structure(module, number);
  number
      .def("__bool__",
           [](const NumberHandle&) -> bool {
             throw py::type_error("a symbolic value has no truth; ask env.guard() or env.known()");
           })
      .def("evaluate", evaluated,
           "The exact value where the symbols have these values, or None if it has none.")
      .def(
          "free_symbols",
          [](const NumberHandle& self) {
            const Session::Use use(*self.session);
            return std::visit([](auto value) { return free_symbols(value); }, symbolic(self.value));
          },
          "The names of its symbols, in order of creation.")
      .def(
          "by_source",
          [](const NumberHandle& self) {
            const Session::Use use(*self.session);
            return std::visit([&](auto value) { return use->str(value, Naming::by_source); },
                              symbolic(self.value));
          },
          "Its text, with each symbol written as its source.")
      .def_property_readonly(
          "hint",
          [](const NumberHandle& self) {
            const Session::Use use(*self.session);
            return std::visit([&](auto value) { return py::cast(use->hint(value)); },
                              symbolic(self.value));
          },
          "The value at the hints, or None if a symbol has none. Records nothing.");
  const py::class_<BoolHandle, NumberHandle> boolean(module, "SymBool", py::is_final(),
                                                     "A condition. Combine with &, | and ~.");
  const py::class_<IntHandle, NumberHandle> integer(module, "SymInt", py::is_final(),
                                                    "A symbolic integer.");
  const py::class_<FloatHandle, NumberHandle> real(module, "SymFloat", py::is_final(),
                                                   "A symbolic IEEE double.");
}

}  // namespace symshape::python

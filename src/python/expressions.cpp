// Taking expressions apart, and building them without recording anything.

#include <symshape/build.hpp>
#include <symshape/named_parts.hpp>
#include <symshape/walk.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

/// `==` on numbers builds a condition, so a dict or a set holds these instead.
struct Key {
  SharedSession session;
  SymValue value;
};

std::vector<SymValue> symbolic_list(const Session::Use& use, py::handle objects) {
  std::vector<SymValue> values;
  for (const py::handle object : objects) values.push_back(symbolic(expression(use, object)));
  return values;
}

py::list numbers_to_python(Session& session, const std::vector<SymValue>& values) {
  py::list list;
  for (const SymValue& value : values) list.append(to_python(session, value_of(value)));
  return list;
}

py::object substituted(const NumberHandle& self, const py::kwargs& replacements) {
  const Session::Use use(*self.session);
  const SymValue value = symbolic(self.value);
  std::vector<std::pair<SymValue, SymValue>> pairs;
  for (const SymValue& symbol : symbols_in(value)) {
    const py::str name(value_of(symbol).str());
    if (!replacements.contains(name)) continue;
    const Value given = from_python(use, replacements[name]);
    const bool is_float = std::holds_alternative<SymFloat>(symbol);
    pairs.emplace_back(symbol, is_float ? SymValue(given.as_float()) : SymValue(given.as_int()));
  }
  return to_python(*self.session, value_of(replace_symbols(value, pairs)));
}

py::object walked(Session& self, const py::args& roots) {
  const Session::Use use(self);
  const Walk steps = walk(symbolic_list(use, roots));
  const py::object make = result_class("Part");
  py::list parts;
  for (const Part& part : steps.parts) {
    parts.append(make(to_python(self, value_of(part.value)), name(part.kind), part.operands));
  }
  return result_class("Walk")(parts, steps.roots);
}

}  // namespace

void bind_structure(py::module_& module, NumberClass& number) {
  py::class_<Key>(module, "_Key", py::is_final())
      .def("__eq__",
           [](const Key& self, py::handle other) {
             return py::isinstance<Key>(other) && identical(self.value, other.cast<Key&>().value);
           })
      .def("__hash__", [](const Key& self) { return std::hash<SymValue>()(self.value); });
  number
      .def(
          "kind",
          [](const NumberHandle& self) {
            const Session::Use use(*self.session);
            return name(std::visit([](auto held) { return held.kind(); }, symbolic(self.value)));
          },
          "Its outermost operation, such as 'add', 'mod' or 'symbol'.")
      .def(
          "operands",
          [](const NumberHandle& self) {
            const Session::Use use(*self.session);
            return numbers_to_python(
                *self.session,
                std::visit([](auto held) { return held.operands(); }, symbolic(self.value)));
          },
          "The operands of that operation.")
      .def(
          "symbols",
          [](const NumberHandle& self) {
            const Session::Use use(*self.session);
            return numbers_to_python(*self.session, symbols_in(symbolic(self.value)));
          },
          "Its symbols, in order of creation.")
      .def(
          "key",
          [](const NumberHandle& self) {
            return Key{self.session, symbolic(self.value)};
          },
          "Stands for it in a dict or a set. Keys are equal if the expressions are the same.")
      .def("substitute", substituted,
           "It with these values put in for the symbols of these names.");
}

void bind_building(SessionClass& session) {
  session
      .def(
          "build",
          [](Session& self, const std::string& operation, const py::args& operands) {
            const Session::Use use(self);
            return to_python(self,
                             value_of(build(use.env(), operation, symbolic_list(use, operands))));
          },
          "operation"_a,
          "An operation by the name of its kind, or gt, ge, ceildiv, truncdiv, truncmod or "
          "shift_left. It does not check that a division has a value.")
      .def("walk", walked, "The distinct parts of these expressions, each after its operands.")
      .def(
          "str_with_parts",
          [](Session& self, const py::args& values, std::size_t longest) {
            const Session::Use use(self);
            return str_with_parts(use.env(), symbolic_list(use, values), {.longest = longest});
          },
          "longest"_a = PartOptions().longest,
          "Text that names the parts of long expressions, as in 't0 = n - n // 2; t0 - t0 // 2'.")
      .def(
          "parse_all",
          [](Session& self, const std::string& text) {
            return numbers_to_python(self, parse_all(Session::Use(self).env(), text));
          },
          "text"_a, "Reads such text, with any number of values.");
}

}  // namespace symshape::python

#include <symshape/arithmetic.hpp>
#include <symshape/stored.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

using Use = Session::Use;
using Text = std::optional<std::string>;

std::optional<SymInt> bound_of(const Use& use, py::handle bound) {
  return bound.is_none() ? std::nullopt : std::optional(from_python(use, bound).as_int());
}

py::object optional_to_python(Session& self, const std::optional<SymInt>& value) {
  return value ? to_python(self, *value) : py::none();
}

py::list symbols(Session& self) {
  const py::object make = result_class("Symbol");
  py::list list;
  for (const SymbolInfo& info : Use(self)->symbols()) {
    const Source& source = info.is_float ? info.float_spec.source : info.spec.source;
    const Text text = source ? Text(source.str()) : std::nullopt;
    const FloatSymbolSpec& real = info.float_spec;
    list.append(info.is_float ? make(info.name, to_python(self, info.float_value), real.min,
                                     real.max, real.hint, text, info.depends_on_data)
                              : make(info.name, to_python(self, info.value),
                                     optional_to_python(self, info.spec.min),
                                     optional_to_python(self, info.spec.max), info.spec.hint, text,
                                     info.depends_on_data));
  }
  return list;
}

py::object guard(Session& self, py::handle object) {
  const Use use(self);
  const Value value = expression(use, object);
  if (value.kind() == Value::Kind::boolean) return py::bool_(use->guard(value.as_bool()));
  if (value.kind() == Value::Kind::floating) return py::float_(use->guard(value.as_float()));
  return py::int_(use->guard(value.as_int()));
}

py::object simplify(Session& self, py::handle object) {
  const Use use(self);
  return std::visit([&](auto held) { return to_python(self, use->simplify(held)); },
                    symbolic(expression(use, object)));
}

py::object carry(Session& self, py::handle object) {
  const Use use(self);
  const bool is_symbolic = py::isinstance<NumberHandle>(object);
  const Value value = is_symbolic ? object.cast<NumberHandle&>().value : from_python(use, object);
  return std::visit([&](auto held) { return to_python(self, use->carry(held)); }, symbolic(value));
}

void bind_symbols(SessionClass& session) {
  session
      .def(
          "symbol",
          [](Session& self, const std::string& name, py::handle min, py::handle max,
             std::optional<std::int64_t> hint, const Text& source) {
            const Use use(self);
            const SymbolSpec spec{bound_of(use, min), bound_of(use, max), hint, source_of(source)};
            return to_python(self, hint ? use->symbol(name, spec) : use->unbacked(name, spec));
          },
          "name"_a = "", py::kw_only(), "min"_a = py::none(), "max"_a = py::none(),
          "hint"_a = py::none(), "source"_a = py::none(),
          "A new integer symbol. Bounds are inclusive. Without a hint it is unbacked.")
      .def(
          "input",
          [](Session& self, const std::string& name, py::handle min, py::handle max,
             std::optional<std::int64_t> hint, const Text& source) {
            const Use use(self);
            const SymbolSpec spec{bound_of(use, min), bound_of(use, max), hint, source_of(source)};
            return to_python(self, use->input(name, spec));
          },
          "name"_a = "", py::kw_only(), "min"_a = py::none(), "max"_a = py::none(),
          "hint"_a = py::none(), "source"_a = py::none(),
          "A number that the inputs supply. It needs no hint, and a check on it is a guard.")
      .def(
          "float_symbol",
          [](Session& self, const std::string& name, std::optional<double> min,
             std::optional<double> max, std::optional<double> hint, const Text& source) {
            return to_python(self,
                             Use(self)->float_symbol(name, {min, max, hint, source_of(source)}));
          },
          "name"_a = "", py::kw_only(), "min"_a = py::none(), "max"_a = py::none(),
          "hint"_a = py::none(), "source"_a = py::none(), "A new float symbol.")
      .def("symbols", symbols, "All symbols, in order of creation.")
      .def(
          "parse",
          [](Session& self, const py::str& text) {
            return to_python(self, expression(Use(self), text));
          },
          "text"_a, "Reads Python's syntax, or SymPy's srepr, over this environment's symbols.")
      .def(
          "compute",
          [](Session& self, const std::string& operation, const py::args& operands) {
            const Use use(self);
            return to_python(
                self, compute(use.env(), parse_name(parse_arithmetic, operation, "operation"),
                              from_python_list(use, operands)));
          },
          "operation"_a,
          "Arithmetic by name, for what has no operator: min, max, sqrt, float, select.")
      .def("simplify", simplify, "value"_a, "The value with what the facts settle folded away.")
      .def(
          "bounds",
          [](Session& self, py::handle value) {
            const Use use(self);
            const Bounds bounds = use->bounds(expression(use, value).as_int());
            return std::pair(bounds.min, bounds.max);
          },
          "value"_a, "An interval that holds under the facts. None is no bound.");
}

void bind_guards(SessionClass& session) {
  session
      .def("guard", guard, "value"_a,
           "The value at the hints. Records a guard unless the facts decide it.")
      .def(
          "guard_or",
          [](Session& self, py::handle condition, bool fallback) {
            const Use use(self);
            return use->guard_or(expression(use, condition).as_bool(), fallback);
          },
          "condition"_a, "default"_a,
          "Like guard, but gives the default where unbacked symbols leave it open.")
      .def(
          "guard_size_oblivious",
          [](Session& self, py::handle condition) {
            const Use use(self);
            return use->guard_size_oblivious(expression(use, condition).as_bool());
          },
          "condition"_a,
          "Like guard, but takes unbacked sizes to be at least 2 where that decides it.")
      .def(
          "known",
          [](Session& self, py::handle condition, const std::string& effort) {
            const Use use(self);
            const Truth truth = use->known(expression(use, condition).as_bool(), effort_of(effort));
            return truth == Truth::unknown ? std::nullopt : std::optional(truth == Truth::yes);
          },
          "condition"_a, py::kw_only(), "effort"_a = "full",
          "What the facts say: True, False or None. Records nothing.")
      .def(
          "check",
          [](Session& self, py::handle condition) {
            const Use use(self);
            use->check(expression(use, condition).as_bool());
          },
          "condition"_a,
          "It must hold: a guard, or a run-time assertion if it has unbacked symbols.")
      .def(
          "guards", [](Session& self) { return to_python_guards(self, Use(self)->guards()); },
          "The minimised guards, read against the declared bounds.")
      .def(
          "size_guards",
          [](Session& self) { return to_python_guards(self, Use(self)->size_guards()); },
          "The minimised guards without those that only layouts need.")
      .def(
          "asserts", [](Session& self) { return to_python_guards(self, Use(self)->asserts()); },
          "The minimised run-time assertions.")
      .def(
          "bind",
          [](Session& self, const std::string& source, py::handle value) {
            const Use use(self);
            use->bind(Source::parse(source), expression(use, value).as_int());
          },
          "source"_a, "value"_a,
          "States that the number read from a source, such as x.stride(0), is this value.")
      .def(
          "source_guards", [](Session& self) { return Use(self)->source_guards(); },
          "The bindings and guards, written over sources.")
      .def(
          "freeze", [](Session& self) { Use(self)->freeze(); },
          "Makes any further guard an error.");
}

}  // namespace

void bind_environment(SessionClass& session) {
  session
      .def_static(
          "load", [](py::handle path) { return std::make_shared<Session>(load(path_of(path))); },
          "path"_a, "Reads the stored form.")
      .def(
          "save",
          [](Session& self, py::handle path) {
            const std::string file = path_of(path);
            save(Use(self).env(), file);
          },
          "path"_a, "Writes the stored form, whole or not at all.")
      .def(
          "copy", [](Session& self) { return std::make_shared<Session>(Use(self)->copy()); },
          "The same symbols, facts and guards, without the operators that were defined here.")
      .def("carry", carry, "value"_a,
           "A number of another environment, such as the one that this is a copy of.")
      .def(
          "stable_hash", [](Session& self) { return stable_hash(Use(self).env()); },
          "A cache key for its symbols and guards.");
  bind_symbols(session);
  bind_guards(session);
}

}  // namespace symshape::python

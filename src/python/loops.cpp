#include <symshape/loops.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

struct NestHandle {
  SharedSession session;
  LoopNest loops;
};

/// One call on a nest. Text is read by the nest, so that it may name the loops' variables.
class NestCall {
 public:
  explicit NestCall(const NestHandle& nest) : nest_(nest), use_(*nest.session) {}

  SymInt integer(py::handle object) const {
    if (py::isinstance<py::str>(object)) return nest_.loops.parse_int(object.cast<std::string>());
    const Value value = from_python(use_, object);
    // Converting a condition may record that it has a value.
    if (value.kind() == Value::Kind::integer) return value.as_int();
    throw Error(ErrorKind::invalid_argument, value.str() + " is no integer");
  }
  SymBool condition(py::handle object) const {
    if (py::isinstance<py::str>(object)) return integer(object) != 0;
    return from_python(use_, object).as_bool();
  }
  std::optional<SymInt> end(py::handle object) const {
    return object.is_none() ? std::nullopt : std::optional(integer(object));
  }
  py::object give(const std::optional<SymInt>& value) const {
    return value ? to_python(*nest_.session, *value) : py::none();
  }

 private:
  const NestHandle& nest_;
  Session::Use use_;
};

py::tuple index_bounds(const NestHandle& self, py::handle index, py::handle over) {
  const NestCall call(self);
  std::vector<SymInt> variables;
  if (!over.is_none()) {
    for (const py::handle variable : over) variables.push_back(call.integer(variable));
  }
  const SymInt subject = call.integer(index);
  const IndexBounds found =
      over.is_none() ? self.loops.bounds(subject) : self.loops.bounds(subject, variables);
  return py::make_tuple(call.give(found.min), call.give(found.max));
}

}  // namespace

void bind_loops(py::module_& module, SessionClass& session) {
  py::class_<NestHandle>(module, "LoopNest", py::is_final(),
                         "Loops, and questions about the indices inside them. It records nothing.")
      .def(
          "loop",
          [](NestHandle& self, const std::string& name, py::handle end, py::handle begin) {
            const NestCall call(self);
            return call.give(self.loops.loop(name, call.end(begin), call.end(end)));
          },
          "name"_a, "end"_a, py::kw_only(), "begin"_a = 0,
          "Adds an innermost loop, begin <= variable < end, and returns its variable.")
      .def(
          "assume",
          [](NestHandle& self, py::handle condition) {
            self.loops.assume(NestCall(self).condition(condition));
          },
          "condition"_a, "The body runs only where the condition holds.")
      .def(
          "copy", [](const NestHandle& self) { return self; },
          "A nest that can take inner loops of its own.")
      .def(
          "parse",
          [](const NestHandle& self, const py::str& text) {
            const NestCall call(self);
            return call.give(call.integer(text));
          },
          "text"_a, "An integer over the sizes and the loops' variables.")
      .def(
          "known",
          [](const NestHandle& self, py::handle condition) {
            const Truth truth = self.loops.known(NestCall(self).condition(condition));
            return truth == Truth::unknown ? std::nullopt : std::optional(truth == Truth::yes);
          },
          "condition"_a, "What holds in every step: True, False or None.")
      .def(
          "simplify",
          [](const NestHandle& self, py::handle index) {
            const NestCall call(self);
            return call.give(self.loops.simplify(call.integer(index)));
          },
          "index"_a, "The cheapest form found.")
      .def("bounds", index_bounds, "index"_a, py::kw_only(), "over"_a = py::none(),
           "Inclusive bounds as these variables run, or all of them. None is no bound.")
      .def(
          "stride",
          [](const NestHandle& self, py::handle index, py::handle variable) {
            const NestCall call(self);
            return call.give(self.loops.stride(call.integer(index), call.integer(variable)));
          },
          "index"_a, "variable"_a, "What each step of the variable adds, or None if that varies.")
      .def(
          "fits",
          [](const NestHandle& self, py::handle index, int bits) {
            const NestCall call(self);
            return to_python(*self.session, self.loops.fits(call.integer(index), bits));
          },
          "index"_a, "bits"_a = 32,
          "A condition on the sizes under which the index fits a signed integer.");
  session.def(
      "loop_nest",
      [](Session& self) {
        return NestHandle{self.shared_from_this(), LoopNest(Session::Use(self).env())};
      },
      "A nest without loops.");
}

}  // namespace symshape::python

#include "python/bindings.hpp"
#include "python/trace.hpp"

namespace symshape::python {
namespace {

using frontend::Trace;
using frontend::Var;

frontend::Check check_of(std::string_view word) {
  int place = 0;
  for (const std::string_view known :
       {"type", "identity", "equals", "length", "keys", "presence"}) {
    if (known == word) return static_cast<frontend::Check>(place);
    ++place;
  }
  throw Error(ErrorKind::invalid_argument, std::string(word) + " is no kind of guard");
}

void bind_source(py::module_& module) {
  py::class_<Source>(module, "_Source", py::is_final())
      .def_static("parse", &Source::parse)
      .def_static("local", [](std::string_view name) { return Source::local(name); })
      .def_static("global_", &Source::global)
      .def("attribute",
           [](const Source& self, std::string_view name) { return self.attribute(name); })
      .def("index", [](const Source& self, std::int64_t index) { return self.item(index); })
      .def("key", [](const Source& self, std::string_view key) { return self.item(key); })
      .def("type", [](const Source& self) { return self.type(); })
      .def("cell_contents", [](const Source& self) { return self.cell_contents(); })
      .def("size", [](const Source& self, std::int64_t dim) { return self.size(dim); })
      .def("stride", [](const Source& self, std::int64_t dim) { return self.stride(dim); })
      .def("as_module_state", [](const Source& self) { return self.as_module_state(); })
      .def("__str__", [](const Source& self) { return self.str(); });
}

py::object object_or_none(const frontend::HostValue& value) {
  return value ? PythonHost::object_of(*value) : py::none();
}

/// A method that asks `question(trace, variable, arguments...)`. Its answer is anything that
/// `py::cast` takes, or variables.
template <class... Given, class Question>
auto variable_method(Question question) {
  return [question](const PythonVariable& self, Given... given) {
    PythonTrace& trace = *self.trace;
    return trace.with([&](Trace&) -> py::object {
      const auto ask = [&] { return question(trace, self.variable, given...); };
      using Answer = decltype(ask());
      if constexpr (std::is_void_v<Answer>) {
        ask();
        return py::none();
      } else if constexpr (std::is_same_v<Answer, Var> || std::is_same_v<Answer, frontend::Vars>) {
        return trace.wrap(ask());
      } else if constexpr (std::is_same_v<Answer, py::object>) {
        return ask();
      } else {
        return py::cast(ask());
      }
    });
  };
}

void bind_variable(py::module_& module) {
  using Owner = PythonTrace&;
  using Name = const std::string&;
  using Other = const PythonVariable&;
  py::class_<PythonVariable>(module, "_Variable", py::is_final())
      .def_property_readonly("trace", [](Other self) { return self.trace; })
      .def("kind", variable_method([](Owner, Var v) { return static_cast<int>(v->kind()); }))
      .def("source", variable_method([](Owner, Var v) {
             return v->source() ? std::optional(v->source()) : std::nullopt;
           }))
      .def("example", variable_method([](Owner, Var v) { return object_or_none(v->example()); }))
      .def("type", variable_method([](Owner, Var v) { return object_or_none(v->type()); }))
      .def("is_constant", variable_method([](Owner, Var v) { return v->is_constant(); }))
      .def("constant", variable_method([](Owner, Var v) { return object_or_none(v->constant()); }))
      .def("meta", variable_method(
                       [](Owner owner, Var v) { return to_python(*owner.session(), v->meta()); }))
      .def("truth", variable_method([](Owner, Var v) { return v->truth(); }))
      .def("length", variable_method([](Owner, Var v) { return v->length(); }))
      .def("items", variable_method([](Owner, Var v) { return v->items(); }))
      .def("next", variable_method([](Owner, Var v) { return v->next(); }))
      .def("attribute",
           variable_method<Name>([](Owner, Var v, Name name) { return v->attribute(name); }))
      .def("has_attribute",
           variable_method<Name>([](Owner, Var v, Name name) { return v->has_attribute(name); }))
      .def("set_attribute",
           variable_method<Name, Other>([](Owner owner, Var v, Name name, Other value) {
             v->set_attribute(name, owner.unwrap(value));
           }))
      .def("delete_attribute",
           variable_method<Name>([](Owner, Var v, Name name) { v->delete_attribute(name); }))
      .def("item", variable_method<Other>(
                       [](Owner owner, Var v, Other key) { return v->item(owner.unwrap(key)); }))
      .def("contains", variable_method<Other>([](Owner owner, Var v, Other key) {
             return v->contains(owner.unwrap(key));
           }))
      .def("set_item",
           variable_method<Other, Other>([](Owner owner, Var v, Other key, Other value) {
             v->set_item(owner.unwrap(key), owner.unwrap(value));
           }))
      .def("delete_item", variable_method<Other>([](Owner owner, Var v, Other key) {
             v->delete_item(owner.unwrap(key));
           }))
      .def("call", variable_method<const py::list&, const py::dict&>(
                       [](Owner owner, Var v, const py::list& positional, const py::dict& named) {
                         return v->call(owner.unwrap(positional, named));
                       }))
      .def("call_method", variable_method<Name, const py::list&, const py::dict&>(
                              [](Owner owner, Var v, Name name, const py::list& positional,
                                 const py::dict& named) {
                                return v->call_method(name, owner.unwrap(positional, named));
                              }));
}

/// A method that gives the variable that `make(owner, trace, arguments...)` makes.
template <class... Given, class Make>
auto maker_method(Make make) {
  return [make](PythonTrace& self, Given... given) {
    return self.with([&](Trace& trace) { return self.wrap(make(self, trace, given...)); });
  };
}

void bind_trace(py::module_& module) {
  using Owner = PythonTrace&;
  using Name = const std::string&;
  using Given = const PythonVariable&;
  using List = const py::list&;
  using Object = const py::object&;
  py::class_<PythonTrace, std::shared_ptr<PythonTrace>>(module, "_Trace", py::is_final())
      .def_property_readonly("env", [](const PythonTrace& self) { return self.session(); })
      .def("guard",
           [](Owner self, const Source& source, std::string_view check) {
             return self.with([&](Trace& trace) {
               trace.guard(source, check_of(check));
               return py::none();
             });
           })
      .def("guards",
           [](Owner self) {
             return self.with([](Trace& trace) { return py::cast(trace.guards()); });
           })
      .def("wrap", maker_method<const Source&>([](Owner, Trace& trace, const Source& source) {
             return trace.wrap(source);
           }))
      .def("sourceless", maker_method<Object>([](Owner self, Trace& trace, Object value) {
             return trace.sourceless(self.host().adapt(value));
           }))
      .def("list", maker_method<List>([](Owner self, Trace& trace, List items) {
             return trace.list(self.unwrap(items));
           }))
      .def("tuple", maker_method<List>([](Owner self, Trace& trace, List items) {
             return trace.tuple(self.unwrap(items));
           }))
      .def("instance", maker_method<Given>([](Owner self, Trace& trace, Given type) {
             return trace.instance(self.unwrap(type));
           }))
      .def("super",
           maker_method<Given, Given>([](Owner self, Trace& trace, Given type, Given object) {
             return trace.super(self.unwrap(type), self.unwrap(object));
           }))
      .def("comptime", maker_method<Object>([](Owner self, Trace& trace, Object callback) {
             return trace.comptime(
                 [owner = &self, callback](const Trace&, const frontend::CallArguments& arguments) {
                   owner->call_back(callback, owner->wrap(arguments));
                 });
           }))
      .def("call",
           maker_method<Name, List, const py::dict&>(
               [](Owner self, Trace& trace, Name op, List positional, const py::dict& named) {
                 return trace.call(op, self.unwrap(positional, named));
               }))
      .def("compute",
           maker_method<Name, List>([](Owner self, Trace& trace, Name name, List operands) {
             return trace.compute(parse_name(parse_arithmetic, name, "operation"),
                                  self.unwrap(operands));
           }))
      .def("is_instance",
           maker_method<Given, Given>([](Owner self, Trace& trace, Given value, Given type) {
             return trace.constant(trace.is_instance(self.unwrap(value), self.unwrap(type)));
           }))
      .def("fetch",
           [](Owner self, const std::vector<Source>& sources) { return self.fetch(sources); })
      .def("finish",
           [](Owner self, const std::optional<PythonVariable>& result) {
             return self.finish(result);
           })
      .def("install", [](Owner self, std::size_t number, const std::vector<Source>& inputs) {
        return self.install(number, inputs);
      });
}

}  // namespace

void bind_frontend(py::module_& module) {
  bind_source(module);
  bind_variable(module);
  bind_trace(module);
  py::class_<Variants, std::shared_ptr<Variants>>(module, "_Variants", py::is_final())
      .def_static("make",
                  [](const py::object& adapter) { return std::make_shared<Variants>(adapter); })
      .def("find", [](Variants& self, const py::tuple& call) { return self.find(call); })
      .def("explain_miss",
           [](Variants& self, const py::tuple& call) { return self.explain_miss(call); })
      .def("trace", [](const std::shared_ptr<Variants>& self, const py::tuple& call) {
        if (!self) throw py::type_error("expected the variants of a function");
        return std::make_shared<PythonTrace>(self, call);
      });
}

}  // namespace symshape::python

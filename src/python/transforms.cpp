#include <symshape/recorder.hpp>
#include <symshape/transforms.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

using Use = Session::Use;

/// A function between flat lists. `symshape.transforms` builds the public ones on these.
struct FlatFunction {
  SharedSession session;
  Function function;
};

FlatFunction wrap(Session& self, const py::function& body) {
  return {self.shared_from_this(), [session = &self, body](Context&, const Values& inputs) {
            const py::object outputs =
                session->call_back(body, py::make_tuple(to_python_list(*session, inputs)));
            const Value list = from_python(Use(*session), outputs);
            return Values(list.as_list().begin(), list.as_list().end());
          }};
}

template <Function (*kTransform)(Function, GradOptions)>
FlatFunction differentiated(const FlatFunction& self, std::vector<std::size_t> argnums,
                            std::size_t auxiliary) {
  return {self.session, kTransform(self.function, {std::move(argnums), auxiliary})};
}

}  // namespace

void bind_transforms(py::module_& module, SessionClass& session) {
  session.def("_function", wrap);
  py::class_<FlatFunction>(module, "_Function", py::is_final())
      .def("__call__",
           [](const FlatFunction& self, const py::list& inputs) {
             const Use use(*self.session);
             return to_python_list(*self.session,
                                   self.function(use.context(), from_python_list(use, inputs)));
           })
      .def("vmap",
           [](const FlatFunction& self, BatchDims in_dims, BatchDims out_dims,
              const std::string& randomness) {
             return FlatFunction{
                 self.session,
                 vmap(self.function, {std::move(in_dims), std::move(out_dims),
                                      parse_name(parse_randomness, randomness, "randomness")})};
           })
      .def("functionalize",
           [](const FlatFunction& self, const std::string& remove) {
             return FlatFunction{
                 self.session,
                 functionalize(self.function, parse_name(parse_removal, remove, "removal"))};
           })
      .def("grad", differentiated<grad>)
      .def("jacrev", differentiated<jacrev>)
      .def("jacfwd", differentiated<jacfwd>)
      .def("vjp",
           [](const FlatFunction& self, const py::list& inputs, std::vector<std::size_t> argnums) {
             const Use use(*self.session);
             VjpResult result = vjp(use.context(), self.function, from_python_list(use, inputs),
                                    {std::move(argnums)});
             return py::make_tuple(to_python_list(*self.session, result.outputs),
                                   FlatFunction{self.session, std::move(result.pullback)});
           })
      .def("jvp",
           [](const FlatFunction& self, const py::list& inputs, const py::list& tangents,
              std::vector<std::size_t> argnums) {
             const Use use(*self.session);
             const JvpResult result =
                 jvp(use.context(), self.function, from_python_list(use, inputs),
                     from_python_list(use, tangents), {std::move(argnums)});
             return py::make_tuple(to_python_list(*self.session, result.outputs),
                                   to_python_list(*self.session, result.tangents));
           })
      .def("record", [](const FlatFunction& self, const py::list& inputs) {
        const Use use(*self.session);
        const Recording recording =
            record(use.context(), self.function, from_python_list(use, inputs));
        return result_class("Recording")(str(recording), to_json(recording));
      });
}

}  // namespace symshape::python

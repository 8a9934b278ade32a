#include <symshape/version.hpp>

#include "python/bindings.hpp"

PYBIND11_MODULE(_core, module) {
  using namespace symshape::python;
  module.doc() = "The compiled part of symshape. Import its names from `symshape`.";
  module.attr("__version__") = std::string(symshape::version());
  SessionClass session(module, "ShapeEnv", py::is_final(),
                       "Owns symbols, facts and guards, and runs operators on meta tensors.");
  bind_errors();
  bind_numbers(module);
  bind_environment(session);
  bind_proofs(session);
  bind_scopes(module, session);
  bind_tensors(module, session);
  bind_transforms(module, session);
  bind_programs(module, session);
  bind_graphs(session);
}

#include "python/jit/imports.hpp"

#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

Var loaded_module(Tracer& tracer, const std::string& name) {
  const Var modules = tracer.imported("sys")->attribute("modules");
  const Var key = tracer.trace.constant(name);
  if (!modules->contains(key)) Tracer::refuse("an import of " + name + " that fails");
  return modules->item(key);
}

}  // namespace

Var import_module(Tracer& tracer, std::string_view name, Var level, Var wanted) {
  std::string whole(name);
  if (const std::int64_t dots = level->meta().as_int().concrete().value_or(0); dots > 0) {
    const Var globals = tracer.running.back()->callee->globals;
    const std::string package =
        tracer.string_of(globals->item(tracer.trace.constant("__package__")));
    whole = py::str(py::module_::import("importlib.util")
                        .attr("resolve_name")(std::string(dots, '.') + whole, package));
  }
  const py::object names = tracer.snapshot(wanted, {});
  // If this fails, the guard on the missing module lets a later call try again.
  found(PyImport_ImportModuleLevel(whole.c_str(), nullptr, nullptr, names.ptr(), 0));
  const Var module = loaded_module(tracer, whole);
  if (module->kind() == HostKind::none) Tracer::refuse("an import of " + whole + " that fails");
  return names.is_none() ? loaded_module(tracer, whole.substr(0, whole.find('.'))) : module;
}

Var import_from(Tracer& tracer, Var module, std::string_view name) {
  if (const Var value = find_attribute(tracer, module, name)) return value;
  return loaded_module(
      tracer, tracer.string_of(attribute(tracer, module, "__name__")) + "." + std::string(name));
}

}  // namespace symshape::python::jit

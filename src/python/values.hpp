#pragma once

#include <pybind11/stl.h>

#include <optional>
#include <string>
#include <symshape/inspect.hpp>
#include <symshape/source.hpp>

#include "python/session.hpp"

namespace symshape::python {

/// A symbolic number or a tensor. Concrete numbers cross as Python's own.
struct Handle {
  SharedSession session;
  Value value;
};
struct NumberHandle : Handle {};
struct BoolHandle : NumberHandle {};
struct IntHandle : NumberHandle {};
struct FloatHandle : NumberHandle {};
struct TensorHandle : Handle {
  const Tensor& tensor() const { return value.as_tensor(); }
};

/// A class of the module `symshape.results`.
py::object result_class(const char* name);

/// Throws `misuse` for a value of another environment.
Value from_python(const Session::Use& use, py::handle object);
Values from_python_list(const Session::Use& use, py::handle objects);
py::object to_python(Session& session, const Value& value);
py::list to_python_list(Session& session, Arguments values);
py::list to_python_guards(Session& session, const std::vector<Guard>& guards);
py::dict to_python_dict(const Assignment& assignment);

/// A condition or a number, which may also be given as text.
Value expression(const Session::Use& use, py::handle object);
/// Throws `invalid_argument` unless it is a condition or a number.
SymValue symbolic(const Value& value);
Value value_of(const SymValue& symbolic);
std::vector<SymBool> conditions(const Session::Use& use, py::handle objects);

/// `value`, or the dtype, device, memory format or layout that it names if `parameter` takes one.
Value named_constant(const Parameter& parameter, Value value);
/// The arguments of a call, bound. Dtypes, memory formats and layouts are given by their names.
Values bind_arguments(const Session::Use& use, const Operator& op, py::handle positional,
                      py::handle named);

Effort effort_of(const std::string& name);
/// A `str`, `bytes` or path object.
std::string path_of(py::handle path);
/// None is no source.
inline Source source_of(const std::optional<std::string>& text) {
  return text ? Source::parse(*text) : Source();
}

/// What `parse` makes of `name`, which must be the name of a `what`.
template <class Parse>
auto parse_name(Parse parse, const std::string& name, const char* what) {
  const auto parsed = parse(name);
  if (!parsed) throw Error(ErrorKind::invalid_argument, name + " is no " + what);
  return *parsed;
}

}  // namespace symshape::python

#include "python/values.hpp"

namespace symshape::python {
namespace {

constexpr int kMaxListDepth = 32;

Value from_int(const Session::Use& use, py::handle number) {
  int overflow = 0;
  const long long small = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (overflow == 0) return small;
  return use->parse_int(py::handle(reinterpret_cast<PyObject*>(&PyLong_Type))
                            .attr("__repr__")(number)
                            .cast<std::string>());
}

Value convert(const Session::Use& use, py::handle object, int depth) {
  PyObject* raw = object.ptr();
  if (object.is_none()) return {};
  if (PyBool_Check(raw)) return raw == Py_True;
  if (PyLong_Check(raw)) return from_int(use, object);
  if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
  if (py::isinstance<Handle>(object)) {
    const auto& handle = object.cast<const Handle&>();
    if (!use.holds(*handle.session)) {
      throw Error(ErrorKind::misuse, "a value of another environment was given");
    }
    return handle.value;
  }
  if (PyComplex_Check(raw))
    return Complex{PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw)};
  if (PyUnicode_Check(raw)) return object.cast<std::string>();
  if (!PyList_Check(raw) && !PyTuple_Check(raw)) {
    throw py::type_error(std::string("symshape has no value for a ") + Py_TYPE(raw)->tp_name);
  }
  if (depth == kMaxListDepth) {
    throw Error(ErrorKind::limit, "lists nest at most " + std::to_string(kMaxListDepth) + " deep");
  }
  Values items;
  for (const py::handle item : object) items.push_back(convert(use, item, depth + 1));
  return items;
}

template <class Kind>
py::object new_handle(Session& session, const Value& value) {
  Kind handle;
  handle.session = session.shared_from_this();
  handle.value = value;
  return py::cast(std::move(handle));
}

}  // namespace

py::object result_class(const char* name) {
  return py::module_::import("symshape.results").attr(name);
}

Value from_python(const Session::Use& use, py::handle object) { return convert(use, object, 0); }

Values from_python_list(const Session::Use& use, py::handle objects) {
  Values values;
  for (const py::handle object : objects) values.push_back(from_python(use, object));
  return values;
}

py::object to_python(Session& session, const Value& value) {
  switch (value.kind()) {
    case Value::Kind::none:
      return py::none();
    case Value::Kind::boolean:
      if (value.as_bool().is_concrete()) return py::bool_(value.as_bool().is(true));
      return new_handle<BoolHandle>(session, value);
    case Value::Kind::integer:
      if (const auto number = value.as_int().concrete()) return py::int_(*number);
      if (free_symbols(value.as_int()).empty()) return py::int_(py::str(value.str()));
      return new_handle<IntHandle>(session, value);
    case Value::Kind::floating:
      if (const auto number = value.as_float().concrete()) return py::float_(*number);
      return new_handle<FloatHandle>(session, value);
    case Value::Kind::complex:
      return py::reinterpret_steal<py::object>(
          PyComplex_FromDoubles(value.as_complex().real, value.as_complex().imag));
    case Value::Kind::string:
      return py::cast(value.as_string());
    case Value::Kind::tensor:
      return new_handle<TensorHandle>(session, value);
    case Value::Kind::list:
      return to_python_list(session, value.as_list());
    default:
      return py::str(value.str());
  }
}

py::list to_python_list(Session& session, Arguments values) {
  py::list list;
  for (const Value& value : values) list.append(to_python(session, value));
  return list;
}

py::list to_python_guards(Session& session, const std::vector<Guard>& guards) {
  const py::object make = result_class("Guard");
  py::list list;
  for (const Guard& guard : guards)
    list.append(
        make(guard.text, guard.origin, to_python(session, guard.condition), guard.layout_only));
  return list;
}

py::dict to_python_dict(const Assignment& assignment) {
  py::dict dict;
  for (const SymbolValue& entry : assignment) dict[py::str(entry.name)] = entry.value;
  return dict;
}

Value expression(const Session::Use& use, py::handle object) {
  Value value = from_python(use, object);
  if (value.kind() != Value::Kind::string) return value;
  return value_of(parse(use.env(), value.as_string()));
}

SymValue symbolic(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return value.as_bool();
  if (value.kind() == Value::Kind::floating) return value.as_float();
  return value.as_int();
}

Value value_of(const SymValue& symbolic) {
  return std::visit([](auto held) { return Value(held); }, symbolic);
}

std::vector<SymBool> conditions(const Session::Use& use, py::handle objects) {
  if (py::isinstance<py::str>(objects))
    throw py::type_error("expected a list of conditions, not one string");
  std::vector<SymBool> list;
  for (const py::handle object : objects) list.push_back(expression(use, object).as_bool());
  return list;
}

Effort effort_of(const std::string& name) {
  if (name == "ranges") return Effort::ranges;
  if (name == "built_in") return Effort::built_in;
  if (name == "full") return Effort::full;
  throw Error(ErrorKind::invalid_argument,
              name + " is none of the efforts ranges, built_in and full");
}

std::string path_of(py::handle path) {
  return py::module_::import("os").attr("fsencode")(path).cast<std::string>();
}

Value named_constant(const Parameter& parameter, Value value) {
  if (value.kind() != Value::Kind::string) return value;
  const std::string text(value.as_string());
  if (parameter.type == "ScalarType") return parse_name(parse_dtype, text, "dtype");
  if (parameter.type == "MemoryFormat")
    return parse_name(parse_memory_format, text, "memory format");
  if (parameter.type == "Layout") return parse_name(parse_tensor_kind, text, "layout");
  return value;
}

Values bind_arguments(const Session::Use& use, const Operator& op, py::handle positional,
                      py::handle named) {
  const std::vector<Parameter>& parameters = op.parameters();
  Values values = from_python_list(use, positional);
  for (std::size_t i = 0; i < values.size() && i < parameters.size(); ++i) {
    values[i] = named_constant(parameters[i], std::move(values[i]));
  }
  std::vector<NamedValue> keywords;
  for (const auto& [key, object] : named.cast<py::dict>()) {
    NamedValue& keyword =
        keywords.emplace_back(NamedValue{key.cast<std::string>(), from_python(use, object)});
    if (const auto index = op.parameter_index(keyword.name)) {
      keyword.value = named_constant(parameters[*index], std::move(keyword.value));
    }
  }
  return op.bind(values, keywords);
}

}  // namespace symshape::python

#include "python/host_values.hpp"

#include "python/values.hpp"

namespace symshape::python {
namespace {

using frontend::HostKind;
using frontend::HostValue;
using frontend::HostValues;

/// Takes over the result of a lookup. One that raised gives no object, but an interrupt goes on.
py::object found(PyObject* result) {
  if (result == nullptr && PyErr_Occurred() != nullptr) {
    if (PyErr_ExceptionMatches(PyExc_Exception) == 0) throw py::error_already_set();
    PyErr_Clear();
  }
  return py::reinterpret_steal<py::object>(result);
}

py::str text(std::string_view name) { return {name.data(), name.size()}; }

py::object attribute(py::handle object, std::string_view name) {
  return object ? found(PyObject_GetAttr(object.ptr(), text(name).ptr())) : py::object();
}

/// A dict is read past `__missing__`, which could add to it.
py::object item(py::handle container, py::handle key) {
  if (!container) return {};
  if (!PyDict_Check(container.ptr())) return found(PyObject_GetItem(container.ptr(), key.ptr()));
  PyObject* borrowed = PyDict_GetItemWithError(container.ptr(), key.ptr());
  Py_XINCREF(borrowed);
  return found(borrowed);
}

void read_ints(py::handle tuple, Ints& numbers) {
  for (const py::handle number : tuple) numbers.push_back(number.cast<std::int64_t>());
}

}  // namespace

class PythonHost::Object : public frontend::HostObject {
 public:
  Object(std::shared_ptr<PythonHost> host, py::object object)
      : host_(std::move(host)), object_(std::move(object)) {}

  const py::object& object() const { return object_; }

  HostKind kind() const override {
    PyObject* raw = object_.ptr();
    if (raw == Py_None) return HostKind::none;
    if (PyBool_Check(raw)) return HostKind::boolean;
    if (PyFloat_CheckExact(raw)) return HostKind::floating;
    if (PyList_CheckExact(raw)) return HostKind::list;
    if (PyTuple_CheckExact(raw)) return HostKind::tuple;
    if (PyDict_CheckExact(raw)) return HostKind::dict;
    if (PyLong_CheckExact(raw)) {
      int overflow = 0;
      PyLong_AsLongLongAndOverflow(raw, &overflow);
      return overflow == 0 ? HostKind::integer : HostKind::literal;
    }
    if (!kind_) kind_ = static_cast<HostKind>(ask("kind").cast<int>());
    return *kind_;
  }

  const void* address() const override { return object_.ptr(); }
  HostValue type() const override { return host_->adapt(py::type::of(object_)); }
  std::string name() const override { return ask("name").cast<std::string>(); }

  frontend::WeakHostValue weak() const override {
    struct Weak final : frontend::WeakHostObject {
      HostValue get() const override {
        py::object object = reference ? reference() : kept;
        return reference && object.is_none() ? nullptr : host->adapt(std::move(object));
      }
      std::shared_ptr<PythonHost> host;
      py::object reference;
      py::object kept;
    };
    auto weak = std::make_shared<Weak>();
    weak->host = host_;
    weak->reference = found(PyWeakref_NewRef(object_.ptr(), nullptr));
    if (!weak->reference) weak->kept = object_;
    return weak;
  }

  HostValue follow(const Source& path) const override { return host_->adapt(step(path)); }

  Value scalar() const override {
    PyObject* raw = object_.ptr();
    if (raw == Py_None) return {};
    if (PyBool_Check(raw)) return raw == Py_True;
    if (PyLong_Check(raw)) return object_.cast<std::int64_t>();
    if (PyFloat_Check(raw)) return PyFloat_AS_DOUBLE(raw);
    if (PyUnicode_Check(raw)) return object_.cast<std::string>();
    const auto [what, value] = ask("scalar").cast<std::pair<std::string, py::object>>();
    if (what == "dtype") return parse_name(parse_dtype, value.cast<std::string>(), "dtype");
    if (what == "device") return parse_name(parse_device, value.cast<std::string>(), "device");
    return Object(host_, value).scalar();
  }

  bool equals(const HostObject& other) const override {
    return object_.is(object_of(other)) ||
           host_->helpers_.attr("equal")(object_, object_of(other)).cast<bool>();
  }

  std::int64_t length() const override {
    const bool sized = PySequence_Check(object_.ptr()) != 0 || PyMapping_Check(object_.ptr()) != 0;
    return static_cast<std::int64_t>(sized ? py::len(object_) : py::len(ask("remaining")));
  }

  HostValues keys() const override {
    HostValues keys;
    for (const py::handle key : object_)
      keys.push_back(host_->adapt(py::reinterpret_borrow<py::object>(key)));
    return keys;
  }

  HostValue lookup(const HostObject& key) const override {
    return host_->adapt(item(object_, object_of(key)));
  }

  bool has(frontend::HostTrait trait) const override {
    return host_->helpers_.attr("has")(object_, static_cast<int>(trait)).cast<bool>();
  }

  std::shared_ptr<const HostTensor> tensor() const override {
    std::shared_ptr<TorchDescriber> describer = host_->describer();
    std::shared_ptr<const HostTensor> tensor = describer->read(ask("as_tensor"));
    return {tensor.get(), [describer, tensor](const HostTensor*) {}};
  }

  std::vector<frontend::DimMark> marks() const override {
    using Number = std::optional<std::int64_t>;
    std::vector<frontend::DimMark> marks;
    for (const py::handle each : ask("marks")) {
      const auto [dim, kind, least, most] =
          each.cast<std::tuple<std::int64_t, int, Number, Number>>();
      frontend::DimMark& mark = marks.emplace_back();
      mark.dim = dim;
      mark.kind = static_cast<frontend::DimMark::Kind>(kind);
      if (least) mark.range.min = *least;
      if (most) mark.range.max = *most;
    }
    return marks;
  }

  void read_facts(frontend::TensorFacts& facts) const override {
    const py::tuple read = host_->tensor_facts_(object_);
    read_ints(read[0], facts.sizes);
    read_ints(read[1], facts.strides);
    facts.storage_offset = read[2].cast<std::int64_t>();
    facts.tag = read[3].cast<std::string>();
  }

 private:
  py::object ask(const char* question) const { return host_->helpers_.attr(question)(object_); }

  py::object step(const Source& path) const {
    using Step = Source::Step;
    switch (path.step()) {
      case Step::attribute:
        return attribute(object_, path.name());
      case Step::index:
        return item(object_, py::int_(path.number()));
      case Step::key:
        return item(object_, text(path.name()));
      case Step::slice: {
        const Source::Slice slice = path.slice();
        return item(object_, py::slice(slice.start, slice.stop, slice.step));
      }
      case Step::iterator_item:
        return item(ask("remaining"), py::int_(path.number()));
      case Step::ancestor:
        return item(attribute(object_, "__mro__"), py::int_(path.number()));
      case Step::cell_contents:
        return attribute(object_, "cell_contents");
      case Step::default_argument:
        return item(attribute(object_, "__defaults__"), py::int_(path.number()));
      case Step::keyword_default:
        return item(attribute(object_, "__kwdefaults__"), text(path.name()));
      default:
        return {};
    }
  }

  std::shared_ptr<PythonHost> host_;
  py::object object_;
  mutable std::optional<HostKind> kind_;
};

PythonHost::PythonHost()
    : helpers_(py::module_::import("symshape._host")),
      tensor_facts_(helpers_.attr("tensor_facts")) {}

HostValue PythonHost::adapt(py::object object) {
  return object ? std::make_shared<Object>(shared_from_this(), std::move(object)) : nullptr;
}

const py::object& PythonHost::object_of(const frontend::HostObject& value) {
  return dynamic_cast<const Object&>(value).object();
}

std::shared_ptr<TorchDescriber> PythonHost::describer() {
  std::shared_ptr<TorchDescriber> describer = describer_.lock();
  if (!describer) describer_ = describer = std::make_shared<TorchDescriber>();
  return describer;
}

py::object PythonHost::made(const Value& value) const {
  switch (value.kind()) {
    case Value::Kind::none:
      return py::none();
    case Value::Kind::boolean:
      return py::bool_(value.as_bool().is(true));
    case Value::Kind::integer:
      return py::int_(py::str(value.str()));
    case Value::Kind::floating:
      return py::float_(value.as_float().concrete().value());
    case Value::Kind::complex:
      return found(PyComplex_FromDoubles(value.as_complex().real, value.as_complex().imag));
    case Value::Kind::string:
      return text(value.as_string());
    case Value::Kind::list: {
      py::list items;
      for (const Value& each : value.as_list()) items.append(made(each));
      return py::tuple(items);
    }
    default:
      return helpers_.attr("torch_constant")(value.str(), value.kind() == Value::Kind::device);
  }
}

HostValue PythonHost::make(const Value& value) { return adapt(made(value)); }

HostValue PythonHost::type_of(HostKind kind) {
  const py::object type = helpers_.attr("type_of")(static_cast<int>(kind));
  return type.is_none() ? nullptr : adapt(type);
}

HostValue PythonHost::call(const HostValue& callee, const HostValues& arguments,
                           const std::vector<std::string>& keywords) {
  py::list positional;
  py::dict named;
  const std::size_t first_named = arguments.size() - keywords.size();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (i < first_named) {
      positional.append(object_of(*arguments[i]));
    } else {
      named[text(keywords[i - first_named])] = object_of(*arguments[i]);
    }
  }
  return adapt(object_of(*callee)(*positional, **named));
}

}  // namespace symshape::python

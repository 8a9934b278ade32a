#include "python/host_values.hpp"

#include "python/values.hpp"

namespace symshape::python {
namespace {

using frontend::HostKind;
using frontend::HostValue;
using frontend::HostValues;

/// A call's guards make a value for each source. Python's own allocator is the quickest for these.
template <class T>
struct SmallObjectAllocator {
  using value_type = T;
  SmallObjectAllocator() = default;
  template <class Other>
  explicit SmallObjectAllocator(const SmallObjectAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    void* memory = PyObject_Malloc(count * sizeof(T));
    if (memory == nullptr) throw std::bad_alloc();
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, std::size_t) { PyObject_Free(memory); }
  bool operator==(const SmallObjectAllocator&) const = default;
};

py::str text(std::string_view name) { return {name.data(), name.size()}; }

/// It keeps an object that allows no weak reference.
class WeakObject final : public frontend::WeakHostObject {
 public:
  WeakObject(PythonHost& host, const py::object& object)
      : host_(host),
        reference_(found(PyWeakref_NewRef(object.ptr(), nullptr))),
        kept_(reference_ ? py::object() : object) {}

  bool alive() const override { return object() != nullptr; }
  HostValue get() const override {
    return host_.adapt(py::reinterpret_borrow<py::object>(object()));
  }

 private:
  PyObject* object() const { return kept_ ? kept_.ptr() : referent(reference_); }

  PythonHost& host_;
  py::object reference_;
  py::object kept_;
};

}  // namespace

class PythonHost::Object final : public frontend::HostObject {
 public:
  Object(PythonHost* host, py::object object) : host_(host), object_(std::move(object)) {}

  const py::object& object() const { return object_; }

  HostKind kind() const override {
    if (!kind_) kind_ = host_->kinds_.of(object_);
    return *kind_;
  }

  const void* address() const override { return object_.ptr(); }
  HostValue type() const override { return host_->adapt(py::type::of(object_)); }
  const void* type_address() const override { return Py_TYPE(object_.ptr()); }
  std::string name() const override { return ask("name").cast<std::string>(); }

  frontend::WeakHostValue weak() const override {
    return std::make_shared<WeakObject>(*host_, object_);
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
           host_->adapter_.attr("equal")(object_, object_of(other)).cast<bool>();
  }

  std::int64_t length() const override {
    if (PyDict_Check(object_.ptr())) return PyDict_GET_SIZE(object_.ptr());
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
    return host_->adapt(find_item(object_, object_of(key)));
  }

  bool has(frontend::HostTrait trait) const override {
    return host_->adapter_.attr("has")(object_, static_cast<int>(trait)).cast<bool>();
  }

  std::shared_ptr<const HostTensor> tensor() const override {
    std::shared_ptr<TorchDescriber> describer = host_->describer();
    std::shared_ptr<const HostTensor> tensor = describer->read(ask("described"));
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
    host_->facts_.read(object_, facts);
  }

 private:
  py::object ask(const char* question) const { return host_->adapter_.attr(question)(object_); }

  /// The adapter supplies a few attributes that Python lacks, and hides an autograd function's
  /// placeholders.
  py::object attribute(std::string_view name) const {
    py::object value = find_attribute(object_, name);
    if (value && PyFunction_Check(value.ptr()) && kind() == HostKind::autograd_function &&
        host_->adapter_.attr("is_placeholder")(object_, text(name)).cast<bool>()) {
      return {};
    }
    if (value || (name != "__func__" && !name.starts_with('<'))) return value;
    value = host_->adapter_.attr("derived")(object_, text(name));
    return value.is_none() ? py::object() : value;
  }

  py::object step(const Source& path) const {
    using Step = Source::Step;
    switch (path.step()) {
      case Step::attribute:
        return attribute(path.name());
      case Step::index:
        return find_index(object_, path.number());
      case Step::key:
        return find_item(object_, interned(path.name()));
      case Step::slice: {
        const Source::Slice slice = path.slice();
        return find_item(object_, py::slice(slice.start, slice.stop, slice.step));
      }
      case Step::iterator_item:
        return find_index(ask("remaining"), path.number());
      case Step::ancestor:
        return find_index(attribute("__mro__"), path.number());
      case Step::cell_contents:
        return attribute("cell_contents");
      case Step::default_argument:
        return find_index(attribute("__defaults__"), path.number());
      case Step::keyword_default:
        return find_item(attribute("__kwdefaults__"), interned(path.name()));
      default:
        return {};
    }
  }

  PythonHost* host_;
  py::object object_;
  mutable std::optional<HostKind> kind_;
};

HostValue PythonHost::adapt(py::object object) {
  if (!object) return nullptr;
  return std::allocate_shared<Object>(SmallObjectAllocator<Object>(), this, std::move(object));
}

const py::object& PythonHost::object_of(const frontend::HostObject& value) {
  return static_cast<const Object&>(value).object();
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
      if (const auto number = value.as_int().concrete()) return py::int_(*number);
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
      return adapter_.attr("torch_constant")(value.str(), value.kind() == Value::Kind::device);
  }
}

HostValue PythonHost::make(const Value& value) { return adapt(made(value)); }

HostValue PythonHost::type_of(HostKind kind) {
  const py::object type = adapter_.attr("type_of")(static_cast<int>(kind));
  return type.is_none() ? nullptr : adapt(type);
}

HostValue PythonHost::size_type() { return adapt(py::module_::import("torch").attr("Size")); }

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

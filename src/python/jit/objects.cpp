#include "python/jit/objects.hpp"

#include <pybind11/stl.h>

#include "python/jit/facts_reader.hpp"
#include "python/jit/steps.hpp"

namespace symshape::python::jit {
namespace {

/// A call makes a value for each of its tensors. Python's own allocator is the quickest for these.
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

/// It keeps an object that allows no weak reference.
class WeakObject final : public WeakHostObject {
 public:
  explicit WeakObject(const py::object& object) {
    if (PyType_SUPPORTS_WEAKREFS(Py_TYPE(object.ptr())) != 0) {
      reference_ = owned(PyWeakref_NewRef(object.ptr(), nullptr));
    } else {
      kept_ = object;
    }
  }

  bool alive() const override { return object() != nullptr; }
  HostValue get() const override { return adapt(py::handle(object())); }

 private:
  PyObject* object() const { return kept_ ? kept_.ptr() : referent(reference_); }

  py::object reference_;
  py::object kept_;
};

/// A dtype, a device, a layout or a memory format.
Value torch_scalar(py::handle object) {
  const std::string_view sort = Py_TYPE(object.ptr())->tp_name;
  const std::string text = py::str(object);
  const std::string name = text.substr(text.find('.') + 1);
  const auto modelled = [&](const auto& parsed) -> Value {
    if (!parsed) throw Error(ErrorKind::unsupported, text + " is not modelled");
    return *parsed;
  };
  if (sort == "torch.dtype") return modelled(parse_dtype(name));
  if (sort == "torch.device") return modelled(parse_device(text));
  if (sort == "torch.layout") return modelled(parse_tensor_kind(name));
  return modelled(parse_memory_format(name));
}

std::string name_of(py::handle object) {
  PyObject* raw = object.ptr();
  if (PyType_Check(raw)) return reinterpret_cast<PyTypeObject*>(raw)->tp_name;
  if (PyCFunction_Check(raw)) return reinterpret_cast<PyCFunctionObject*>(raw)->m_ml->ml_name;
  py::object name;
  if (PyFunction_Check(raw)) name = borrowed(reinterpret_cast<PyFunctionObject*>(raw)->func_name);
  if (PyModule_Check(raw) || kind_of(object) == HostKind::higher_order)
    name = find_item(instance_dict(raw), interned("__name__"));
  if (std::string_view(Py_TYPE(raw)->tp_name) == "numpy.ufunc") name = object.attr("__name__");
  if (!name || kind_of(name) != HostKind::scalar) return Py_TYPE(raw)->tp_name;
  return std::string(text_of(name));
}

class PythonObject final : public HostObject {
 public:
  /// With a `side`, it is seen as that kind and that type.
  explicit PythonObject(py::object object, std::optional<HostKind> side = {},
                        PyTypeObject* type = nullptr)
      : object_(std::move(object)), type_(type), kind_(side) {}

  const py::object& object() const { return object_; }

  HostKind kind() const override {
    if (!kind_) kind_ = kind_of(object_);
    return *kind_;
  }

  const void* address() const override { return raw(); }
  HostValue type() const override { return adapt(handle_of(*own_type())); }
  const void* type_address() const override { return own_type(); }
  std::string name() const override { return name_of(object_); }
  WeakHostValue weak() const override { return std::make_shared<WeakObject>(object_); }

  HostValue follow(const Source& path) const override {
    return adapt(take_step(object_, path, interned(path.name())), path);
  }

  HostValue member(std::string_view name) const override {
    return follow(Source::named("type").item(name));
  }

  Value scalar() const override {
    if (raw() == Py_None) return {};
    if (PyBool_Check(raw())) return raw() == Py_True;
    if (PyLong_Check(raw())) return PyLong_AsLongLong(raw());
    if (PyFloat_Check(raw())) return PyFloat_AS_DOUBLE(raw());
    return PyUnicode_Check(raw()) ? text_of(object_) : torch_scalar(object_);
  }

  bool equals(const HostObject& other) const override {
    const py::object& theirs = static_cast<const PythonObject&>(other).object_;
    return object_.is(theirs) || jit_module("kinds").attr("equal")(object_, theirs).cast<bool>();
  }

  std::int64_t length() const override {
    if (PyDict_Check(raw())) return PyDict_GET_SIZE(raw());
    if (PyAnySet_Check(raw())) return PySet_GET_SIZE(raw());
    if (PyTuple_Check(raw()) || PyList_Check(raw())) return Py_SIZE(raw());
    return Py_SIZE(remaining_items(object_).ptr());
  }

  HostValues keys() const override {
    // An ordered dict keeps its order apart from its items.
    PyTypeObject* base = PyODict_Check(raw())  ? &PyODict_Type
                         : PyDict_Check(raw()) ? &PyDict_Type
                                               : Py_TYPE(raw());
    HostValues keys;
    for (const py::handle key : owned(base->tp_iter(raw()))) keys.push_back(adapt(key));
    return keys;
  }

  HostValue lookup(const HostObject& key) const override {
    return adapt(find_item(object_, static_cast<const PythonObject&>(key).object_));
  }

  bool has(HostTrait trait) const override {
    switch (trait) {
      case HostTrait::immutable:
        return PyType_Check(raw()) && PyType_HasFeature(reinterpret_cast<PyTypeObject*>(raw()),
                                                        Py_TPFLAGS_IMMUTABLETYPE) != 0;
      case HostTrait::unbound:
        return Py_TYPE(raw())->tp_descr_get == nullptr;
      case HostTrait::exception:
        return PyExceptionClass_Check(raw()) &&
               jit_module("kinds").attr("is_plain_exception")(object_).cast<bool>();
      default:
        return false;
    }
  }

  std::shared_ptr<const HostTensor> tensor() const override {
    std::shared_ptr<TorchDescriber> describer = shared_describer();
    std::shared_ptr<const HostTensor> tensor = describer->read(
        kind() == HostKind::array ? jit_module("tensors").attr("as_tensor")(object_) : object_);
    return {tensor.get(), [describer, tensor](const HostTensor*) {}};
  }

  std::vector<DimMark> marks() const override {
    using Number = std::optional<std::int64_t>;
    PyObject* said = instance_dict(raw());
    if (said == nullptr || PyDict_GET_SIZE(said) == 0) return {};
    std::vector<DimMark> marks;
    for (const py::handle each : jit_module("tensors").attr("marks")(object_)) {
      const auto [dim, kind, least, most] =
          each.cast<std::tuple<std::int64_t, int, Number, Number>>();
      marks.push_back({dim, static_cast<DimMark::Kind>(kind), {least, most}});
    }
    return marks;
  }

  void read_facts(TensorFacts& facts) const override { read_tensor_facts(object_, facts); }

 private:
  PyObject* raw() const { return object_.ptr(); }
  PyTypeObject* own_type() const { return type_ != nullptr ? type_ : Py_TYPE(raw()); }

  py::object object_;
  PyTypeObject* type_;
  mutable std::optional<HostKind> kind_;
};

template <class... Parts>
HostValue make_object(Parts&&... parts) {
  return std::allocate_shared<PythonObject>(SmallObjectAllocator<PythonObject>(),
                                            std::forward<Parts>(parts)...);
}

}  // namespace

HostValue adapt(py::object object) { return object ? make_object(std::move(object)) : nullptr; }

HostValue adapt(py::object object, const Source& path) {
  if (!object || path.step() != Source::Step::attribute) return adapt(std::move(object));
  if (path.name() == "<contents>") {
    return PyDict_Check(object.ptr()) ? make_object(object, HostKind::dict, &PyDict_Type)
                                      : make_object(object, HostKind::list, &PyList_Type);
  }
  // A class method that is written in C is its own function.
  if (path.name() == "__func__" && Py_IS_TYPE(object.ptr(), &PyClassMethodDescr_Type))
    return make_object(object, HostKind::builtin);
  return adapt(std::move(object));
}

const py::object& object_of(const HostValue& value) {
  if (!value) throw Error(ErrorKind::misuse, "a value has gone during the call");
  return static_cast<const PythonObject&>(*value).object();
}

py::object object_of(const Value& value) {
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
      return owned(PyComplex_FromDoubles(value.as_complex().real, value.as_complex().imag));
    case Value::Kind::string:
      return py::str(value.as_string().data(), value.as_string().size());
    case Value::Kind::list: {
      py::list items;
      for (const Value& each : value.as_list()) items.append(object_of(each));
      return py::tuple(items);
    }
    default:
      return jit_module("tensors").attr("constant")(value.str(),
                                                    value.kind() == Value::Kind::device);
  }
}

std::shared_ptr<TorchDescriber> shared_describer() {
  static std::weak_ptr<TorchDescriber> running;
  std::shared_ptr<TorchDescriber> describer = running.lock();
  if (!describer) running = describer = std::make_shared<TorchDescriber>();
  return describer;
}

}  // namespace symshape::python::jit

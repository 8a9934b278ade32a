// The loop that checks a variant's guards on each call.

#include "python/jit/screen.hpp"

#include "python/jit/frame.hpp"
#include "python/jit/steps.hpp"

namespace symshape::python::jit {
namespace {

/// It changes with each write, and no two dicts with different items have the same.
std::uint64_t version_of(PyObject* dict) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
  return reinterpret_cast<PyDictObject*>(dict)->ma_version_tag;
#pragma GCC diagnostic pop
}

/// The steps that are common enough to have a short way.
enum class Read : std::uint8_t { held, key, attribute, own_dict, ancestor, code, globals, other };

/// An expectation as the loop reads it.
struct Instruction {
  Read read = Read::other;
  bool may_be_missing = true;
  bool may_exist = true;
  /// Whether `type` and `object` are not all that is asked.
  bool asks_more = false;
  std::int32_t parent = -1;
  const void* type = nullptr;
  const void* object = nullptr;
  PyObject* name = nullptr;
  /// What the last dict had under the name, and the version of that dict.
  PyObject* last = nullptr;
  std::uint64_t version = 0;
};

Read read_of(const Source& source) {
  switch (source.step()) {
    case Source::Step::object:
      return Read::held;
    case Source::Step::key:
      return Read::key;
    case Source::Step::ancestor:
      return Read::ancestor;
    case Source::Step::attribute:
      if (source.name() == "__code__") return Read::code;
      if (source.name() == "__globals__") return Read::globals;
      if (source.name() == "__dict__") return Read::own_dict;
      return source.name().starts_with('<') ? Read::other : Read::attribute;
    default:
      return Read::other;
  }
}

bool has_keys(PyObject* dict, const std::vector<const void*>& keys) {
  if (!PyDict_Check(dict) || PyDict_GET_SIZE(dict) != std::ssize(keys)) return false;
  if (keys.size() > 1 && !PyDict_CheckExact(dict)) return false;
  Py_ssize_t place = 0;
  PyObject* key = nullptr;
  for (const void* expected : keys) {
    if (PyDict_Next(dict, &place, &key, nullptr) == 0 || key != expected) return false;
  }
  return true;
}

bool has_length(PyObject* container, std::int64_t length) {
  if (PyDict_Check(container)) return PyDict_GET_SIZE(container) == length;
  return (PyTuple_Check(container) || PyList_Check(container)) && Py_SIZE(container) == length;
}

class PythonScreen final : public Screen {
 public:
  explicit PythonScreen(std::vector<Expectation> expectations)
      : expectations_(std::move(expectations)), values_(expectations_.size()) {
    for (const Expectation& each : expectations_) {
      const Read read = read_of(each.source);
      instructions_.push_back({.read = read,
                               .may_be_missing = each.exists != true,
                               .may_exist = each.exists != false,
                               .asks_more = !each.is_enough || each.length || each.keys,
                               .parent = each.parent,
                               .type = each.type,
                               .object = each.object,
                               .name = names_.emplace_back(interned(each.source.name())).ptr(),
                               .last = static_cast<PyObject*>(const_cast<void*>(each.held))});
    }
  }

  bool passes(const Frame& frame) override {
    for (Instruction& instruction : instructions_) {
      const std::size_t place = fetched_;
      PyObject* value = fetch(instruction, place, frame);
      values_[fetched_++] = value;
      if (!fits(instruction, place, value) && !expectations_[place].accepts(this->value(place)))
        return false;
    }
    return true;
  }

  std::span<const void* const> addresses() const override { return values_; }

  HostValue value(std::size_t place) const override {
    return adapt(borrowed(object_at(place)), expectations_[place].source);
  }

  void release() noexcept override {
    for (std::size_t place = std::exchange(fetched_, 0); place-- > 0;) Py_XDECREF(object_at(place));
  }

 private:
  PyObject* object_at(std::size_t place) const {
    return static_cast<PyObject*>(const_cast<void*>(values_[place]));
  }

  bool fits(const Instruction& instruction, std::size_t place, PyObject* value) const {
    if (value == nullptr) return instruction.may_be_missing;
    if (!instruction.may_exist ||
        (instruction.type != nullptr && Py_TYPE(value) != instruction.type) ||
        (instruction.object != nullptr && value != instruction.object)) {
      return false;
    }
    if (!instruction.asks_more) return true;
    const Expectation& more = expectations_[place];
    return more.is_enough && (!more.length || has_length(value, *more.length)) &&
           (!more.keys || has_keys(value, *more.keys));
  }

  /// Borrowed.
  static PyObject* look_up(Instruction& instruction, PyObject* dict) {
    if (const std::uint64_t version = version_of(dict); version != instruction.version) {
      instruction.last = find_item(dict, instruction.name).ptr();
      instruction.version = version;
    }
    return instruction.last;
  }

  /// A new reference, or null.
  PyObject* fetch(Instruction& instruction, std::size_t place, const Frame& frame) {
    if (instruction.read == Read::held) return Py_XNewRef(instruction.last);
    if (instruction.parent < 0) return fetch_slowly(place, frame);
    PyObject* parent = object_at(instruction.parent);
    if (parent == nullptr) return nullptr;
    auto* type = PyType_Check(parent) ? reinterpret_cast<PyTypeObject*>(parent) : nullptr;
    switch (instruction.read) {
      case Read::key:
        if (type != nullptr) return Py_XNewRef(_PyType_Lookup(type, instruction.name));
        return PyDict_Check(parent) ? Py_XNewRef(look_up(instruction, parent)) : nullptr;
      case Read::attribute:
        if (type != nullptr || is_field(_PyType_Lookup(Py_TYPE(parent), instruction.name))) break;
        if (PyObject* dict = instance_dict(parent)) {
          if (PyObject* stored = look_up(instruction, dict)) return Py_NewRef(stored);
        }
        break;
      case Read::own_dict:
        if (type != nullptr || !is_field(_PyType_Lookup(Py_TYPE(parent), instruction.name))) break;
        if (PyObject* dict = instance_dict(parent)) return Py_NewRef(dict);
        break;
      case Read::ancestor:
        if (type == nullptr) break;
        return find_index(type->tp_mro, expectations_[place].source.number()).release().ptr();
      case Read::code:
        if (PyFunction_Check(parent)) return Py_NewRef(PyFunction_GET_CODE(parent));
        break;
      case Read::globals:
        if (PyFunction_Check(parent)) return Py_NewRef(PyFunction_GET_GLOBALS(parent));
        break;
      default:
        break;
    }
    return fetch_slowly(place, frame);
  }

  PyObject* fetch_slowly(std::size_t place, const Frame& frame) const {
    const Expectation& each = expectations_[place];
    py::object value;
    if (each.parent < 0) {
      value = static_cast<const PythonFrame&>(frame).root(each.source, names_[place]);
    } else if (each.key < 0) {
      value = take_step(object_at(each.parent), each.source, names_[place]);
    } else if (PyObject* key = object_at(each.key)) {
      value = find_item(object_at(each.parent), key);
    }
    return value.release().ptr();
  }

  std::vector<Expectation> expectations_;
  std::vector<py::object> names_;
  std::vector<Instruction> instructions_;
  std::vector<const void*> values_;
  std::size_t fetched_ = 0;
};

}  // namespace

std::unique_ptr<Screen> make_python_screen(std::vector<Expectation> expectations) {
  return std::make_unique<PythonScreen>(std::move(expectations));
}

}  // namespace symshape::python::jit

#include "python/kind_cache.hpp"

namespace symshape::python {
namespace {

using frontend::HostKind;

/// Closures and bound methods may be new on each call.
constexpr std::size_t kMaxRemembered = 4096;

std::optional<HostKind> built_in_kind(PyObject* object) {
  if (PyLong_CheckExact(object)) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(object, &overflow);
    return overflow == 0 ? HostKind::integer : HostKind::literal;
  }
  if (PyDict_CheckExact(object) || PyODict_CheckExact(object)) return HostKind::dict;
  if (object == Py_None) return HostKind::none;
  if (PyBool_Check(object)) return HostKind::boolean;
  if (PyFloat_CheckExact(object)) return HostKind::floating;
  if (PyList_CheckExact(object)) return HostKind::list;
  if (PyTuple_CheckExact(object)) return HostKind::tuple;
  if (PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object)) return HostKind::scalar;
  return std::nullopt;
}

}  // namespace

std::optional<HostKind> KindCache::ask(Table& table, const char* question, py::handle subject) {
  const auto known = table.find(subject.ptr());
  if (known != table.end() && referent(known->second.reference) != nullptr)
    return known->second.kind;
  const py::object answer = adapter_.attr(question)(subject);
  std::optional<HostKind> kind;
  if (!answer.is_none()) {
    const int number = answer.cast<int>();
    if (number < 0 || number > static_cast<int>(HostKind::unknown))
      throw py::value_error("the adapter gave no kind");
    kind = static_cast<HostKind>(number);
  }
  // Only what can be called is sure to keep its kind.
  if (PyCallable_Check(subject.ptr()) == 0) return kind;
  if (py::object reference = found(PyWeakref_NewRef(subject.ptr(), nullptr))) {
    if (table.size() == kMaxRemembered) table.clear();
    table[subject.ptr()] = {std::move(reference), kind};
  }
  return kind;
}

HostKind KindCache::of(py::handle object) {
  if (const std::optional<HostKind> kind = built_in_kind(object.ptr())) return *kind;
  if (const auto kind = ask(by_class_, "kind_of_class", py::type::handle_of(object))) return *kind;
  return ask(by_object_, "kind", object).value_or(HostKind::unknown);
}

}  // namespace symshape::python

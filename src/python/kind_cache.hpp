#pragma once

#include <optional>
#include <symshape/frontend/host.hpp>
#include <unordered_map>

#include "python/lookups.hpp"

namespace symshape::python {

/// The kinds of Python's objects. The adapter is asked once for a class, or once for an object
/// where its class does not decide. Neither is kept alive.
class KindCache {
 public:
  explicit KindCache(py::object adapter) : adapter_(std::move(adapter)) {}

  frontend::HostKind of(py::handle object);

 private:
  struct Entry {
    py::object reference;
    std::optional<frontend::HostKind> kind;
  };
  using Table = std::unordered_map<PyObject*, Entry>;

  std::optional<frontend::HostKind> ask(Table& table, const char* question, py::handle subject);

  py::object adapter_;
  Table by_class_;
  Table by_object_;
};

}  // namespace symshape::python

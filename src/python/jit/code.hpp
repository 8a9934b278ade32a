#pragma once

#include <optional>
#include <vector>

#include "python/jit/lookups.hpp"

namespace symshape::python::jit {

struct Meaning;

/// One instruction of CPython's. Places count units of two bytes.
struct Step {
  int opcode = 0;
  int argument = 0;
  /// The place of the next instruction, from which jumps count.
  int next = 0;
};

/// Where an exception goes.
struct Handler {
  int first = 0;
  int end = 0;
  int target = 0;
  /// Of the stack that it finds.
  std::size_t depth = 0;
  bool wants_place = false;
};

/// What stands around an instruction in the source.
struct Surroundings {
  /// Whether any `try` or `with` does.
  bool has_block = false;
  /// Whether an `except` clause might take an error of an operator.
  bool catches = false;
  /// For each `with`, the place of its `__exit__` on the stack.
  std::vector<std::size_t> exits;
};

/// A code object, as one trace reads it.
class Code {
 public:
  explicit Code(py::object code);

  const PyCodeObject& raw() const { return *reinterpret_cast<PyCodeObject*>(object_.ptr()); }
  const py::object& object() const { return object_; }
  Step step_at(int place) const;
  int line_at(int place) const;
  std::string_view name(int index) const {
    return text_of(PyTuple_GET_ITEM(raw().co_names, index));
  }
  /// Of a parameter, a local, a cell or a free variable.
  std::string_view local_name(int index) const {
    return text_of(PyTuple_GET_ITEM(raw().co_localsplusnames, index));
  }

  bool has_handlers() const { return !handlers_.empty(); }
  /// Null if an exception at `place` leaves the function.
  const Handler* handler_at(int place) const;
  Surroundings surroundings(int place) const;
  /// Whether it returns only `None` or `False`.
  bool returns_nothing() const;

  /// The variables of its constants, as far as they were used.
  Vars constants;
  /// Null unless something else is traced in its place.
  const Meaning* meaning = nullptr;
  /// Whether it is one of the models, which tracebacks leave out.
  bool is_model = false;

 private:
  bool clauses_catch(int place) const;

  py::object object_;
  py::bytes bytecode_;
  std::string_view bytes_;
  std::vector<Handler> handlers_;
};

}  // namespace symshape::python::jit

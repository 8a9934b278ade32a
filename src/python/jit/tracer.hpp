#pragma once

#include <unordered_map>

#include "python/jit/code.hpp"
#include "python/jit/frame.hpp"

namespace symshape::python::jit {

class Generator;
struct Native;

/// What a call of something that is not simply inlined means. `symshape._jit.meanings` says.
struct Meaning {
  enum class Sort : std::uint8_t {
    unknown,
    native,    ///< The function of that `name` in this folder.
    model,     ///< The Python function `subject` is inlined in its place.
    pure,      ///< It runs now, on constants. They may be classes if `name` is not empty.
    slot,      ///< Likewise, but a binary operator that does not take other operands.
    query,     ///< It runs now, on constants, and again as a guard.
    deferred,  ///< It runs after the graph.
    aten,      ///< An overload of the operator `name`. `subject` runs it.
  };

  Sort sort = Sort::unknown;
  std::string name;
  py::object subject;
  /// Whether it runs now if its arguments are immutable constants, whatever its sort.
  bool folds = false;
  py::object callable;
  const Native* native = nullptr;
  std::vector<const Operator*> overloads;
};

/// A function that is being inlined, or was.
struct Callee {
  Code* code = nullptr;
  Var function;
  Var globals;
  Vars cells;
};

/// One call of a callee.
struct Activation {
  const Callee* callee = nullptr;
  Vars locals;
  Vars stack;
  /// The places of the running instruction and the next.
  int place = 0;
  int next = 0;
  bool is_suspended = false;
};

struct Place {
  const Callee* callee;
  int place;
};

/// How the program wrote the call of a node's operator.
struct Spelling {
  py::object callable;
  std::size_t positional = 0;
  /// Each keyword, with the place of its parameter.
  std::vector<std::pair<std::string, std::size_t>> keywords;
};

/// What `Tracer::snapshot` may do.
struct Snapshot {
  bool fixes_symbols = false;
  bool copies_containers = false;
  bool takes_classes = false;
};

/// Traces one call by interpreting its bytecode on the frontend's variables. It runs no code of the
/// program's, so each read passes through a variable, which guards it, and each write is an effect.
/// What it does not know breaks.
class Tracer {
 public:
  Tracer(TracedFunction& function, py::handle callable, py::handle locals);

  /// The one whose `run` is running on this thread.
  static Tracer& current();
  Compiled run();

  Var boolean(bool value) const { return value ? true_ : false_; }
  bool is(Var value, py::handle object) const;
  /// Of a literal, a class or the like, or of containers of these, which are copied.
  Var constant(py::handle object);
  /// The object that `value` is in every call, or no object.
  py::object snapshot(Var value, const Snapshot& how);
  /// The text of a string, which must be known now.
  std::string string_of(Var value);
  Var class_of(py::handle type) { return trace.class_variable(adapt(type)); }
  /// A module by its name.
  Var imported(const char* name);
  /// Calls a function of `symshape._jit.models.protocols`.
  Var call_model(const char* name, Vars arguments);
  /// A value of the program's under `path`, with a guard on whether there is one.
  Var read(const Source& path);

  [[noreturn]] static void refuse(const std::string& what);
  [[noreturn]] void raise(Var exception);
  [[noreturn]] void raise(py::handle type, const std::string& message);
  /// Runs Python on constants. What that raises, the program raises.
  template <class Body>
  auto as_the_program(Body body) {
    try {
      return body();
    } catch (py::error_already_set& error) {
      raise_again(error);
    }
  }

  Code& code_of(const py::object& code);
  const Meaning& meaning_of(const py::object& callable);
  /// Notes that an operator is called here, whose error a handler might take.
  void note_operator();
  /// Those of the running calls, outermost first.
  std::vector<Place> places() const;

  PythonFrame frame;
  Trace trace;
  const Var none;
  Var builtins;
  std::vector<Activation*> running;
  /// The exception that the innermost handler has.
  Var handled;
  std::size_t steps = 0;
  std::unordered_map<const Variable*, Callee> callees;
  std::vector<Generator*> generators;
  /// The members of sets that are no literals, by the objects that stand for them.
  std::unordered_map<PyObject*, Var> set_members;
  std::unordered_map<const Variable*, py::object> set_keys;
  std::unordered_map<ValueId, Spelling> spellings;
  /// What `set_autocast_dtype` has set, and what it first found.
  std::unordered_map<DeviceType, DType> autocast_dtypes;
  std::unordered_map<DeviceType, DType> first_autocast_dtypes;

  /// Where the last failure arose, and what tells it from a later one.
  std::vector<Place> failed_at;
  std::size_t failed_at_step = -1;
  const Variable* failed_with = nullptr;
  /// Whether a like call may not break.
  bool break_may_pass = false;
  bool has_caught_operator = false;
  /// How many operators may draw random numbers.
  std::size_t draws = 0;

 private:
  [[noreturn]] void raise_again(py::error_already_set& error);
  void check_outcome(const Compiled& compiled);

  std::shared_ptr<TorchDescriber> describer_ = shared_describer();
  const Var true_;
  const Var false_;
  std::unordered_map<PyObject*, Code> codes_;
  std::unordered_map<PyObject*, Meaning> meanings_;
};

inline bool is_literal(Var value) { return value->kind() <= HostKind::constant_like; }
inline bool is_number(Var value) {
  return value->kind() >= HostKind::boolean && value->kind() <= HostKind::floating;
}
inline bool is_class(Var value) {
  return value->kind() == HostKind::type || value->kind() == HostKind::autograd_function;
}
inline CallArguments with_first(Var first, CallArguments arguments) {
  arguments.positional.insert(arguments.positional.begin(), first);
  return arguments;
}

}  // namespace symshape::python::jit

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <symshape/frontend/compiled.hpp>
#include <symshape/frontend/host.hpp>
#include <utility>
#include <vector>

namespace symshape::frontend {

class Trace;
class Variable;
struct TraceState;

enum class BreakReason : std::uint8_t {
  unsupported_value,   ///< The builder has no row for it, or refuses it.
  unsupported_use,     ///< This kind of variable cannot do that.
  unsupported_op,      ///< An operator without a rule.
  unsupported_result,  ///< An operator gave what cannot be wrapped.
  skipped_function,
  custom_derivative,  ///< An autograd function with its own `vjp` or `jvp`.
  side_effect,        ///< One that cannot wait until after the graph.
  not_rebuildable,
  raises,  ///< The program itself fails here, as on a missing key.
};

/// The enumerator's own name.
SYMSHAPE_API std::string_view name(BreakReason reason);

/// A refusal, of kind `graph_break`. The host ends the graph before the step that threw it.
class SYMSHAPE_API Break : public Error {
 public:
  Break(BreakReason reason, Source source, const std::string& message);
  BreakReason reason() const { return reason_; }
  /// Of the value at fault, if it has one.
  const Source& source() const { return source_; }

 private:
  BreakReason reason_;
  Source source_;
};

/// A handle to a variable, valid as long as its trace. Copying or storing it is no use of the
/// value. `->` is: it builds a lazy variable, with its guards.
class SYMSHAPE_API Var {
 public:
  Var() = default;
  explicit Var(Variable* variable) : variable_(variable) {}
  explicit operator bool() const { return variable_ != nullptr; }
  Variable* operator->() const { return &**this; }
  Variable& operator*() const;

 private:
  friend struct TraceState;
  Variable* variable_ = nullptr;
};

using Vars = std::vector<Var>;

/// The errors of a program that the frontend raises or handles itself.
enum class Fault : std::uint8_t { other, attribute, key, index, stop };

/// The program fails here, in every call that the guards accept. A tracer may catch it and go on
/// in the program's handler.
class SYMSHAPE_API Raised : public Break {
 public:
  Raised(Fault fault, Source source, const std::string& message, Var exception = {});
  Fault fault() const { return fault_; }
  /// What the program raised. No variable if the frontend did.
  Var exception() const { return exception_; }

 private:
  Fault fault_;
  Var exception_;
};

struct CallArguments {
  Vars positional;
  std::vector<std::pair<std::string, Var>> named;
};

/// What the trace knows of one value. Each member adds the guards that its answer needs, and
/// throws `Break` where the kind cannot do it. A host's own kinds derive from it.
class SYMSHAPE_API Variable {
 public:
  /// `example` is the host's value, if it has one.
  Variable(Trace& trace, HostKind kind, Source source = {}, HostValue example = nullptr);
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  virtual ~Variable();

  /// A symbolic number has the kind of its type. `unknown` may be any value, even `None`.
  HostKind kind() const { return kind_; }
  /// None for what the trace made.
  const Source& source() const { return source_; }
  /// The host's value in this call, as it was before the trace; null for what the trace made.
  const HostValue& example() const { return example_; }
  /// The host's type, or null if it names none.
  virtual HostValue type();
  /// Whether it is the same in every call that the guards accept.
  virtual bool is_constant();
  /// The host's value of a constant. A symbolic number is guarded to its hint.
  virtual HostValue constant();
  /// As an operator's argument: a meta tensor, a number, a scalar or a list of these.
  virtual Value meta();
  /// The host's `bool(...)`. On a symbolic number this is a branch, which guards.
  virtual bool truth();

  virtual Var attribute(std::string_view name);
  virtual bool has_attribute(std::string_view name);
  /// No variable if it has none. Unlike the two above together, it runs a getter only once.
  virtual Var find_attribute(std::string_view name);
  virtual void set_attribute(std::string_view name, Var value);
  virtual void delete_attribute(std::string_view name);

  virtual std::int64_t length();
  /// What iterating gives: a sequence's items, a dict's keys, all that an iterator has left.
  virtual Vars items();
  virtual Var item(Var key);
  virtual bool contains(Var key);
  virtual void set_item(Var key, Var value);
  virtual void delete_item(Var key);
  /// Advances an iterator. Gives no variable at its end.
  virtual Var next();
  /// For an instance of a subclass of a container, that container, past what the class overrides.
  virtual Var contents();

  virtual Var call(const CallArguments& arguments);
  virtual Var call_method(std::string_view name, const CallArguments& arguments);

  /// As a node's argument.
  virtual Operand operand();
  /// How to make it after the graph, with `recipe_of` for its parts.
  virtual Recipe recipe();

 protected:
  Trace& trace() const { return trace_; }
  Var self() { return Var(this); }
  /// The place in `Compiled::recipes` of the recipe of `part`. Only for `recipe`.
  std::size_t recipe_of(Var part) const;
  /// Tells apart the regions in which variables are made.
  std::size_t region() const;
  /// Breaks unless the running region may change this variable, which was made in `born`.
  void require_writable(std::size_t born) const;
  /// Adds the effect that calls this method of the outside value.
  void write_later(std::string_view method, Vars arguments);
  /// Throws a `Break` that says that this variable does not support `what`.
  [[noreturn]] void refuse(std::string_view what,
                           BreakReason reason = BreakReason::unsupported_use) const;
  /// Throws a `Raised` that says that this variable has no `what`.
  [[noreturn]] void lacks(Fault fault, std::string_view what) const;

 private:
  friend class Var;
  virtual Variable& built() { return *this; }

  Trace& trace_;
  HostKind kind_;
  Source source_;
  HostValue example_;
};

}  // namespace symshape::frontend

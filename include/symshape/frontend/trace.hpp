#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <symshape/arithmetic.hpp>
#include <symshape/frontend/traced_function.hpp>
#include <utility>
#include <vector>

namespace symshape::frontend {

/// What a guard asks of the value at a source: that it is like the one in the traced call.
enum class Check : std::uint8_t {
  type,
  identity,  ///< The object is held weakly, and no call is accepted once it has died.
  equals,    ///< With the type. Floats are compared by their bits.
  length,    ///< With the type.
  keys,      ///< With the type; all of them, in order.
  presence,  ///< The source can be fetched, or cannot, as now.
  ordinary,  ///< It is none of `None`, a boolean and an enum member, whatever it is now.
};

/// One compilation of a function. `frame` must live, unchanged, until `install`.
class SYMSHAPE_API Trace {
 public:
  Trace(TracedFunction& function, const Frame& frame);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  ShapeEnv& env() const;
  /// Runs the operators. It starts in the frame's modes, and each node records the current ones.
  Context& context() const;
  Host& host() const;

  /// The lazy variable of an outside value. It sees `set_global`.
  Var wrap(const Source& source);
  /// The value of `source` in the traced call, or null. Adds no guard.
  HostValue peek(const Source& source) const;
  /// A root that fetches `value` in every call, as long as the value lives.
  Source hold(const HostValue& value);
  /// Adds a guard, unless the source is constant.
  void guard(const Source& source, Check check);
  void set_global(std::string_view name, Var value);

  /// These wrap what the trace itself made, with no guard and no argument. A tensor breaks.
  Var sourceless(const HostValue& value);
  /// A concrete scalar, or a tuple for a list of them.
  Var constant(const Value& value);
  Var list(Vars items);
  /// A named tuple has its `type`.
  Var tuple(Vars items, HostValue type = nullptr);
  Var dict(const std::vector<std::pair<Var, Var>>& items);
  Var slice(Var start, Var stop, Var step);
  Var range(Var start, Var stop, Var step);
  Var iterator(Var iterable);
  /// An instance of the class `type` without attributes, as from `object.__new__`.
  Var instance(Var type);
  /// A cell is read and written as its attribute `cell_contents`.
  Var cell(Var contents = {});
  /// A function with the attributes `__code__` and `__closure__`.
  Var closure(HostValue code, Vars cells);
  Var super(Var type, Var object);
  Var lambda(std::function<Var(const CallArguments&)> callback);
  /// A function whose call runs `callback` now, adds no node and gives `None`.
  Var comptime(std::function<void(const Trace&, const CallArguments&)> callback);
  /// A value that may be passed around, and breaks with `why` when used.
  Var unknown(std::string why);
  /// A variable of a host's own kind, which the trace owns. It is constructed from the trace and
  /// `arguments`.
  template <class Kind, class... Arguments>
  Var make(Arguments&&... arguments) {
    return adopt(std::make_unique<Kind>(*this, std::forward<Arguments>(arguments)...));
  }

  /// Runs an operator on the meta values, adds its node and wraps the result. Several results are
  /// a named tuple. What real execution refuses is an `Error`, and adds nothing.
  Var call(std::string_view op, const CallArguments& arguments);
  /// Adds a `host` node whose result is `meta`, which the host worked out with `context()`.
  Var call_host(std::string target, HostValue callee, const CallArguments& arguments,
                const Value& meta);
  /// Adds a `host` node whose result is a handle of the host's `kind`, such as a stream. It can
  /// only be passed to other such nodes, or returned.
  Var call_for_handle(std::string target, HostValue callee, const CallArguments& arguments,
                      HostKind kind);
  /// Arithmetic on numbers. It folds if the result is concrete.
  Var compute(Arithmetic operation, const Vars& operands);
  /// Whether `type` is among the ancestors of the type of `value`, as for an exception's handler.
  bool is_instance(Var value, Var type);

  /// The nodes and the guards so far.
  const std::vector<Node>& nodes() const;
  std::vector<std::string> guards() const;

  /// Ends the graph. Throws `Break` if a value cannot be rebuilt, and `constraint_violation` if a
  /// dimension that was marked dynamic is not.
  Compiled finish(Var result);
  /// Adds a variant under the guards so far: after `finish`, or after a break, to remember it.
  /// False if the cache is full. `payload` must not be null. `TracedFunction::find` gives the
  /// values of `inputs` with it.
  bool install(std::shared_ptr<void> payload, const std::vector<Source>& inputs = {});

 private:
  friend struct TraceState;
  Var adopt(std::unique_ptr<Variable> variable);

  std::unique_ptr<TraceState> state_;
};

}  // namespace symshape::frontend

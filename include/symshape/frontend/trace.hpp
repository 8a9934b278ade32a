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
  /// For all calls from here on, or to the end of the running region.
  void set_modes(const Modes& modes);

  /// The lazy variable of an outside value. It sees `set_global`.
  Var wrap(const Source& source);
  /// The value of `source` in the traced call, or null. Adds no guard.
  HostValue peek(const Source& source) const;
  /// A root that fetches `value` in every call, as long as the value lives.
  Source hold(const HostValue& value);
  /// Adds a guard, unless the source is constant.
  void guard(const Source& source, Check check);
  void set_global(std::string_view name, Var value);
  /// Says that this outside dict holds the frame's globals. Use it in place of `set_global`.
  void adopt_globals(Var dict);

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
  /// An instance of the class `type` without attributes, as from `object.__new__`. That of a
  /// subclass of a container has its `contents`.
  Var instance(Var type, Var contents = {});
  /// A cell is read and written as its attribute `cell_contents`.
  Var cell(Var contents = {});
  /// A function with the attributes `__code__` and `__closure__`, and any that are set later.
  Var closure(HostValue code, Vars cells);
  Var method(Var function, Var object);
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

  /// The variable of a class. All its instances share its guards.
  Var class_variable(const HostValue& type);
  /// What `type` or its ancestors have under `name`, unbound; or no variable.
  Var member(const HostValue& type, std::string_view name);
  /// A class's `member` as `object` reads it. Without an object it is read from the class `type`.
  Var bind(Var member, Var object, const HostValue& type);
  /// These go past the `__getattribute__`, `__getattr__`, `__setattr__` and `__delattr__` of an
  /// object's class. No variable stands for an attribute that is missing, or to be deleted.
  Var plain_attribute(Var object, std::string_view name);
  void set_plain_attribute(Var object, std::string_view name, Var value);
  /// Runs `__new__` and `__init__`, past the `__call__` of the class's class.
  Var construct(Var type, const CallArguments& arguments);
  /// Runs `body` while `dict` has `value` in place of its item at `key`. That is no write.
  Var with_item(Var dict, Var key, Var value, const std::function<Var()>& body);

  /// Has the host call `function` after the graph.
  void defer(Var function, const CallArguments& arguments);
  /// Says that `value` is shown after the graph. Breaks if it could change until then.
  void show_later(Var value);

  /// Runs an operator on the meta values, adds its node and wraps the result. Several results are
  /// a named tuple. What real execution refuses is an `Error`, and adds nothing.
  Var call(std::string_view op, const CallArguments& arguments);
  /// Also gives the value that its node defines.
  Var call(const Operator& op, const CallArguments& arguments, ValueId& result);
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
  bool is_subclass(const HostValue& type, const HostValue& ancestor);
  /// Whether the two are one object. Breaks where only the host's allocator knows.
  bool is_same(Var a, Var b);

  /// The nodes and the guards so far.
  const std::vector<Node>& nodes() const;
  std::vector<std::string> guards() const;
  /// The text of a source, with a held root under its own name: `<Config>.scale`.
  std::string spell(const Source& source) const;
  /// Whether there is an effect so far, and whether a node writes to an argument.
  bool has_effects() const;
  bool writes_to_inputs() const;
  /// It grows with each change to any variable or tensor, and to the modes.
  std::size_t write_count() const;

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

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/describer.hpp>
#include <symshape/export.hpp>
#include <symshape/graph/parts.hpp>
#include <symshape/source.hpp>
#include <symshape/stack.hpp>
#include <symshape/value.hpp>
#include <vector>

// How the frontend sees a host language's values. See docs/frontend.md.

namespace symshape::frontend {

/// Picks the row of the builder. Names in backquotes are attributes that the frontend reads.
enum class HostKind : std::uint16_t {
  none,
  boolean,
  integer,  ///< Of 64 bits. A larger one is a `literal`.
  floating,
  scalar,           ///< Any other constant that is a `Value`: a string, a dtype, a device.
  literal,          ///< An immutable value that is no `Value`, such as a frozen set.
  constant_like,    ///< A literal whose methods may run while tracing, such as a regex.
  symbolic_number,  ///< Of an outer trace. Its `scalar` is its hint.
  tensor,
  array,  ///< An array library's array or scalar. Its `tensor` is what it converts to.
  list,
  tuple,     ///< Also a size, and a named tuple, which has `_fields`.
  iterator,  ///< Over a tuple. Its `length` is what it has left.
  slice,     ///< `start`, `stop`, `step`
  range,     ///< `start`, `stop`, `step`
  dict,      ///< Perhaps with a `default_factory`.
  enum_member,
  builtin,
  type,  ///< `__dict__`
  namespace_module,
  annotation,
  function,       ///< `__code__`
  method,         ///< `__func__`, `__self__`
  static_method,  ///< `__func__`
  class_method,   ///< `__func__`
  property,       ///< `fget`, `fset`, `fdel`
  cell,
  higher_order,  ///< Its `name` is `grad`, `vmap` or the host's own.
  module,        ///< `training`
  optimizer,
  autograd_function,  ///< The class.
  autograd_apply,     ///< Its bound `apply`, with the class as `__self__`.
  autograd_context,
  array_function,  ///< Looked up by `name` in `Options::array_functions`.
  debugging,       ///< A function such as `print`, whose calls may wait until after the graph.
  logger,
  object,  ///< Perhaps with a `__dict__`, and with `<contents>` if it is also a container.
  unknown,
  first_custom = 256,  ///< A host numbers its own kinds from here.
};

/// What a host says of one value besides its kind. Each is asked only while tracing.
enum class HostTrait : std::uint8_t {
  keep_constant,  ///< A number that never becomes a symbol.
  skipped,        ///< A function that must not be inlined.
  pure,           ///< A builtin that may run while tracing if its arguments are constants.
  specialised,    ///< A module that becomes a part of the graph.
  recurrent,      ///< A module.
  overrides,      ///< A tensor whose `__torch_function__` sees its operators.
  allow_listed,   ///< An autograd function that is one opaque node.
  exception,      ///< A type.
  random,         ///< An array function that must draw from its library's own stream.
  stand_in,       ///< A tensor that stands for a trace's meta tensor, and so is no input.
  immutable,      ///< A type whose members and ancestors never change, and so need no guards.
  unbound,        ///< A builtin that gets no first argument when it is read from an instance.
};

/// What a user has said of one dimension of a tensor.
struct DimMark {
  enum class Kind : std::uint8_t { unbacked, dynamic, maybe_dynamic, fixed };
  std::int64_t dim = 0;
  Kind kind = Kind::dynamic;
  Bounds range;
};

/// What guards read of a tensor on each call.
struct TensorFacts {
  Ints sizes;
  Ints strides;
  std::int64_t storage_offset = 0;
  /// All else that must match but for the type: dtype, device, flags, wrappers, a subclass's inner
  /// names and context. Any encoding will do.
  std::string tag;
  /// A question to the host. If it is false, the offset may be left at 0.
  bool wants_offset = true;
};

class HostObject;
/// Keeps a host's value alive. Null stands for no value, and never for the host's `None`.
using HostValue = std::shared_ptr<const HostObject>;
using HostValues = std::vector<HostValue>;

/// A handle that does not keep its value alive.
class SYMSHAPE_API WeakHostObject {
 public:
  virtual ~WeakHostObject() = default;
  /// The value, or null once it has died.
  virtual HostValue get() const = 0;
  /// Guards ask this on each call. The default asks `get`.
  virtual bool alive() const;
};
using WeakHostValue = std::shared_ptr<const WeakHostObject>;

/// One value of the host. The object may be a short-lived adapter. A member that does not apply to
/// the value's kind is never called.
class SYMSHAPE_API HostObject : public HostConstant {
 public:
  virtual HostKind kind() const = 0;
  /// Two living values are one object just when their addresses are equal.
  virtual const void* address() const = 0;
  virtual HostValue type() const = 0;
  /// Where the host has no weak handle, a strong one will do.
  virtual WeakHostValue weak() const = 0;
  /// Takes the last step of `path` from this value, or gives null if it cannot. The step is an
  /// attribute, index, key, slice, iterator item, ancestor, cell contents or default. It must
  /// change nothing, not even a default dict.
  virtual HostValue follow(const Source& path) const = 0;
  /// For messages, and to find an operator or an array function.
  std::string name() const override = 0;

  /// `type()->address()`, which guards ask on each call.
  virtual const void* type_address() const;
  virtual Value scalar() const;
  /// Whether two literals of one type are equal. By default, whether they are one object.
  virtual bool equals(const HostObject& other) const;
  virtual std::int64_t length() const;
  /// A dict's keys, in order.
  virtual HostValues keys() const;
  /// A dict's item, or null.
  virtual HostValue lookup(const HostObject& key) const;
  /// What a class or its ancestors have under `name`, unbound; or null. A source reads it as an
  /// item of the class. The default looks into each `__dict__`.
  virtual HostValue member(std::string_view name) const;
  virtual bool has(HostTrait trait) const;

  virtual std::shared_ptr<const HostTensor> tensor() const;
  virtual std::vector<DimMark> marks() const;
  /// Fills in `facts`, which starts empty. The default asks `tensor()`; a faster one makes cache
  /// hits faster.
  virtual void read_facts(TensorFacts& facts) const;
};

/// One call of the traced function.
class SYMSHAPE_API Frame {
 public:
  virtual ~Frame() = default;
  /// The value of a local, global, constant or random root, or null. One frame must always give
  /// the same value for a random draw.
  virtual HostValue root(const Source& source) const = 0;
  /// These three are guarded.
  virtual Modes modes() const { return {}; }
  virtual std::vector<LevelState> transforms() const { return {}; }
  /// The host's own number for its other switches, such as the default dtype.
  virtual std::int64_t settings() const { return 0; }
};

}  // namespace symshape::frontend

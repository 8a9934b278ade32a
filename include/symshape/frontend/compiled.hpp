#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/frontend/host.hpp>
#include <symshape/graph.hpp>
#include <vector>

// What a trace leaves, as plain data: a graph, recipes and effects.

namespace symshape::frontend {

/// The host's value that an operand's `host` or a node's `callee` is, in a graph of the frontend.
inline HostValue host_value(const std::shared_ptr<const HostConstant>& constant) {
  return std::dynamic_pointer_cast<const HostObject>(constant);
}

struct GraphArgument {
  ValueId id = -1;
  /// For a size symbol, such as `L['x'].size(0)`.
  Source source;
  /// Null for a size, and after `release_examples`.
  WeakHostValue example;
  Value meta;
  /// A float, which the graph takes as a float64 tensor without dimensions.
  bool as_tensor = false;
  /// An array, which the graph takes as a tensor.
  bool from_array = false;
};

struct GraphConstant {
  ValueId id = -1;
  HostValue tensor;
  Value meta;
};

/// How to make a value after the graph has run. `parts` are places in `Compiled::recipes`, all
/// before this one. Each recipe is made once, so what was one object stays one.
struct Recipe {
  enum class Kind : std::uint8_t {
    output,    ///< The graph's output number `output`.
    source,    ///< What `source` fetched before any effect.
    constant,  ///< `constant`
    host,      ///< `host`
    array,     ///< The one part, a tensor, as an array.
    list,      ///< Of the parts.
    tuple,     ///< Of the parts. `host` is its type if not the plain one, `names` its fields.
    dict,      ///< The parts are key, value, key, value.
    slice,     ///< Three parts.
    range,     ///< Three parts.
    iterator,  ///< A new one over the one part. Effects then advance it.
    object,    ///< A bare instance of the one part. Effects then fill it.
    cell,      ///< An empty one. An effect then sets its `cell_contents`.
    closure,  ///< Of the code `host`. The parts are its cells, then its globals if `names` has any.
    method,   ///< The first part bound to the second.
    attribute,  ///< The attribute `names[0]` of the one part.
    super,      ///< Of a class and an object.
    call,       ///< The first part called on the rest, of which the last have the `names`.
  };
  Kind kind = Kind::constant;
  std::size_t output = 0;
  Source source;
  Value constant;
  HostValue host;
  std::vector<std::size_t> parts;
  std::vector<std::string> names;
};

/// Something to do after the graph. `operands` are places in `Compiled::recipes`.
struct Effect {
  enum class Kind : std::uint8_t {
    /// An object and a value, with `name`. This and the next go past the class's `__setattr__` and
    /// `__delattr__`, which the trace has run. So do the others, past what a subclass overrides.
    set_attribute,
    delete_attribute,  ///< An object, with `name`.
    set_item,          ///< A container, a key and a value.
    delete_item,       ///< A container and a key.
    set_global,        ///< A value, with `name`.
    call_method,       ///< An object and arguments, with `name`: `append`, `save_for_backward`.
    call,              ///< A function and arguments, of which the last have the `keywords`.
  };
  Kind kind = Kind::set_attribute;
  std::string name;
  std::vector<std::size_t> operands;
  std::vector<std::string> keywords;
};

/// To run it: fetch the arguments, run `graph`, make all recipes in order, then do the effects.
struct SYMSHAPE_API Compiled {
  /// Owns the symbols of all meta values, and has the run-time assertions.
  std::shared_ptr<ShapeEnv> env;
  std::vector<GraphArgument> arguments;
  std::vector<GraphConstant> constants;
  /// Its inputs are the `arguments`. docs/frontend.md lists its nodes.
  Graph graph;
  /// The meta value of each value of the graph, by `ValueId`.
  Values values;
  std::vector<Recipe> recipes;
  std::vector<Effect> effects;
  /// The recipe of what the function returns.
  std::size_t result = 0;

  void release_examples();
  /// The graph, with a line for each node.
  std::string str() const;
};

/// Runs the graph on meta values, one for each argument, through the interpreters of `context`.
/// So a `Recorder` sees the plain operators of its transforms and autograd functions. Throws
/// `unsupported` for a node that only the host understands.
SYMSHAPE_API Values evaluate(Context& context, const Compiled& compiled, const Values& arguments);

}  // namespace symshape::frontend

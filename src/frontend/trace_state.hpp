#pragma once

#include <deque>
#include <symshape/converter.hpp>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "frontend/checks.hpp"
#include "frontend/key_names.hpp"
#include "frontend/trace_graph.hpp"

namespace symshape::frontend {

/// An effect whose operands have no recipes yet.
struct PendingEffect {
  Effect::Kind kind;
  std::string name;
  Vars operands;
  std::vector<std::string> keywords;
};

/// A dimension that the user requires to stay dynamic.
struct MarkedSize {
  Source source;
  SymInt size;
  Bounds range;
};

/// A tensor that the host prints or formats after the graph, and the writes seen until then.
struct ShownTensor {
  Tensor tensor;
  std::int64_t version;
  std::int64_t input_writes;
};

/// What `Trace::finish` has made so far.
struct Rebuilding {
  std::vector<Recipe> recipes;
  /// Nothing while a variable's parts are being made.
  std::unordered_map<const Variable*, std::optional<std::size_t>> places;
  std::vector<Operand> outputs;
  /// They fill the new objects, and come before all others.
  std::vector<PendingEffect> effects;
  /// They advance the new iterators, and come last.
  std::vector<PendingEffect> last_effects;
  std::size_t depth = 0;
};

/// A table by name, in which a look-up makes no string.
template <class Item>
class ByName {
 public:
  Item* find(std::string_view name) {
    const auto found = items_.find(name);
    return found == items_.end() ? nullptr : &found->second;
  }
  Item& add(std::string_view name, Item item) {
    return items_.insert_or_assign(std::string(name), std::move(item)).first->second;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, Item, Hash, std::equal_to<>> items_;
};

/// What the trace has read of one class.
struct KnownClass {
  HostValue type;
  /// A constant source if the class cannot change.
  Source source;
  ByName<Var> members;
  /// Without those of its ancestors.
  ByName<Var> own_members;
  /// Empty until they are read. The first is the class itself.
  HostValues ancestors;
};

/// Sets a flag until it ends.
class FlagScope {
 public:
  explicit FlagScope(bool& flag) : flag_(flag), saved_(std::exchange(flag, true)) {}
  FlagScope(const FlagScope&) = delete;
  FlagScope& operator=(const FlagScope&) = delete;
  ~FlagScope() { flag_ = saved_; }

 private:
  bool& flag_;
  bool saved_;
};

/// The inside of a `Trace`, which the builder and the variables share.
struct TraceState {
  TraceState(Trace& owner, std::shared_ptr<FunctionState> its_function, const Frame& its_frame);
  static TraceState& of(const Trace& trace) { return *trace.state_; }
  /// The variable as it is, which may be lazy.
  static Variable& unbuilt(Var value);

  const Options& options() const;
  /// Null for no source, and where a step cannot be taken. A source that is too long breaks.
  HostValue peek(const Source& source);
  /// Guards whether `source` can be fetched, and says so.
  bool exists(const Source& source);
  void guard(ValueCheck::Kind kind, const Source& source, std::string described = {});
  /// The value guards, with those on aliasing.
  TraceGuards all_guards() const;
  /// A constant root for a value that has no source.
  Source constant_source(const HostValue& value);

  /// The builder: the variable of the value at `source`, with its guards.
  Var build(const Source& source);
  /// The same for what is a part of another value, and has no identity of its own.
  Var build_part(const Source& source);
  void guard_same_object(const Source& first, const Source& second);
  KnownClass& known_class(const HostValue& type);
  /// The key that is this string.
  const Key& name_key(std::string_view name);

  /// Breaks unless the running block may change a variable that the block `born` made.
  void require_writable(const Source& source, std::size_t born);
  /// It is `watched` if `reads_of_writes` counts each read that it changes.
  void add_effect(PendingEffect effect, bool watched = false);
  /// Says that the host will show `value` after the graph, so that it must not change until then.
  void show_later(Var value);
  /// Whether the graph may have written to it since.
  bool has_changed(const ShownTensor& earlier) const;
  /// The place of the recipe of `value`, while `Trace::finish` runs.
  std::size_t recipe(Var value);
  /// The recipe of a value of the graph.
  Recipe output(Operand operand);

  /// Adds `node` in the current modes, and wraps its meta value.
  Var add_node(Node node, const Value& meta, bool droppable = false);
  /// The variable of the value `id`, whose meta value may be a list with these `fields`.
  Var wrap_result(ValueId id, const Value& meta, std::vector<std::string> fields = {});
  /// Calls a host's function now, on constants. The result must be a constant too.
  Var fold(const HostValue& callee, const Source& source, const CallArguments& arguments);

  Trace& trace;
  std::shared_ptr<FunctionState> function;
  const Frame& frame;
  std::shared_ptr<ShapeEnv> env;
  Context context;
  Context::ModeScope modes;
  std::deque<Context::ModeScope> later_modes;
  Describer describer;
  Converter converter;
  TraceGraph graph;
  TraceGuards guards;

  std::vector<std::unique_ptr<Variable>> variables;
  std::unordered_map<Source, HostValue> fetched;
  std::unordered_map<Source, std::uint32_t> guarded;  ///< A bit for each kind of check.
  std::unordered_map<Source, Var> wrapped;
  std::unordered_map<const void*, Var> by_identity;
  std::unordered_map<const void*, Source> constant_sources;
  std::unordered_map<const void*, Source> weak_sources;
  std::vector<Source> distinct_tensors;
  std::vector<Source> distinct_objects;
  std::unordered_map<const void*, KnownClass> classes;
  ByName<Key> name_keys;
  KeyNames key_names;
  std::unordered_set<Source> specialised;
  std::unordered_map<std::string, Var> written_globals;
  bool has_adopted_globals = false;
  std::vector<MarkedSize> marked;
  std::vector<PendingEffect> effects;
  /// How often the trace has read what it wrote to an outside value.
  std::size_t reads_of_writes = 0;
  bool has_unwatched_effects = false;
  std::size_t writes = 0;
  /// Each input with its offset as it came in.
  std::vector<std::pair<Source, SymInt>> offsets;
  Tensors inputs;
  std::vector<ShownTensor> shown;
  bool in_override = false;
  /// Whether the running subgraph is one of several that the host chooses from.
  bool in_branch = false;
  std::size_t walk_depth = 0;
  std::size_t walk_steps = 0;
  std::size_t call_depth = 0;
  std::optional<Rebuilding> rebuilding;
};

inline TraceState& state_of(const Trace& trace) { return TraceState::of(trace); }

inline bool is_constant_source(const Source& source) {
  return source && source.source_class() == SourceClass::constant;
}

}  // namespace symshape::frontend

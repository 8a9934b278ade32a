#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <symshape/frontend/screen.hpp>
#include <symshape/frontend/variable.hpp>
#include <symshape/guard_program.hpp>
#include <utility>
#include <vector>

namespace symshape::frontend {

struct FunctionState;

/// What the frontend asks a host to do while tracing. By default the `trace_` members break.
class SYMSHAPE_API Host {
 public:
  virtual ~Host() = default;
  /// The host's value for a concrete scalar, or its tuple for a list.
  virtual HostValue make(const Value& value) = 0;
  /// The type of what a trace makes of this kind, such as a list or a tensor; or null.
  virtual HostValue type_of(HostKind kind) = 0;
  /// The type of a tensor's `shape`. By default null, which stands for the plain tuple.
  virtual HostValue size_type();
  /// A plain tuple of any constants. By default null, and then only `make` makes tuples.
  virtual HostValue make_tuple(const HostValues& items);
  /// By default null, and then guards are checked through each `HostObject`. With a screen, values
  /// of one type must have one kind, unless they are literals, arrays or guarded by identity.
  virtual std::unique_ptr<Screen> make_screen(std::vector<Expectation> expectations);
  /// Calls now. The last arguments have the `keywords`.
  virtual HostValue call(const HostValue& callee, const HostValues& arguments,
                         const std::vector<std::string>& keywords) = 0;
  /// Traces a call of a function, a closure or a builtin.
  virtual Var trace_call(Trace& trace, Var callee, const CallArguments& arguments);
  /// Traces a method of a tensor that is no question about its layout.
  virtual Var trace_method(Trace& trace, Var tensor, std::string_view name,
                           const CallArguments& arguments);
};

/// A row of the builder.
struct BuildRule {
  /// Makes the variable with `Trace::make`, and adds its guards.
  std::function<Var(Trace&, const HostValue&, const Source&)> build;
  /// Whether the same object at a second source must give the same variable.
  bool keeps_identity = false;
};

struct Options {
  /// True makes sizes and numbers symbols at once, false never; else the history decides.
  std::optional<bool> dynamic;
  bool specialize_int = false;
  bool specialize_float = false;
  bool allow_recurrent = false;
  /// Drops debugging and logger calls.
  bool exporting = false;
  std::size_t cache_limit = 64;
  /// The operator of each array function. Those without one break.
  std::vector<std::pair<std::string, std::string>> array_functions;
  /// Rows for the host's own kinds, or in place of built-in ones.
  std::vector<std::pair<HostKind, BuildRule>> rules;
  /// How deeply inlined calls may nest.
  std::size_t inlining_limit = 100;
  /// Outside traced transforms, the node of an autograd function is a call of the class itself.
  bool host_applies = false;
};

/// What lives across the compilations of one function: its history and its variants. It belongs
/// to one thread at a time.
class SYMSHAPE_API TracedFunction {
 public:
  explicit TracedFunction(std::shared_ptr<Host> host, Options options = {});
  TracedFunction(const TracedFunction&) = delete;
  TracedFunction& operator=(const TracedFunction&) = delete;
  ~TracedFunction();

  /// The payload of a variant whose guards accept `frame`, or null. `inputs` gets the values of the
  /// sources that the variant was installed with, as `fetch` would give them.
  std::shared_ptr<void> find(const Frame& frame, HostValues* inputs = nullptr) const;
  /// Why each variant, oldest first, rejects `frame`. Empty if one accepts it.
  std::vector<GuardFailure> explain_miss(const Frame& frame) const;
  std::size_t variant_count() const;
  /// Drops the variants that none of the last `idle` look-ups has found, and gives their payloads.
  /// No trace of this function may be running.
  std::vector<std::shared_ptr<void>> evict(std::uint64_t idle);
  /// The value of `source` in `frame`, or null. It serves graph arguments and recipes.
  HostValue fetch(const Frame& frame, const Source& source) const;

 private:
  friend class Trace;
  std::shared_ptr<FunctionState> state_;
};

}  // namespace symshape::frontend

#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/operator.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/target.hpp>
#include <symshape/value.hpp>
#include <utility>
#include <vector>

namespace symshape {

class BoxedRule;
class Context;
class Registry;

namespace detail {
class RepeatedCalls;
struct TransformState;
}  // namespace detail

/// Sees every call made while it is on top of a context's stack.
class SYMSHAPE_API Interpreter {
 public:
  virtual ~Interpreter() = default;
  /// `vmap`, `grad`, `recorder`, or a host's own word.
  virtual std::string_view kind() const = 0;
  /// Handles a call. Meanwhile this interpreter is off the stack, so `context.call` lowers to the
  /// next one.
  virtual Value call(Context& context, const Operator& op, Arguments arguments) = 0;
};

/// The switches that change what a call does.
struct Modes {
  bool grad = true;
  bool inference = false;
  /// The dtype of lower precision, while autocast is on.
  std::optional<DType> autocast;
  /// Whether rules given to `Context::override_rule` are used.
  bool overrides = true;
  /// The kind of device on which `autocast` holds. None for all.
  std::optional<DeviceType> autocast_device;

  bool operator==(const Modes&) const = default;
};

/// The dispatcher. It owns a host's operators, the interpreter stack and the modes, and uses one
/// environment, which must outlive it. It belongs to one thread at a time.
class SYMSHAPE_API Context {
 public:
  explicit Context(ShapeEnv& env);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  ShapeEnv& env() const { return env_; }
  /// The built-in operators, and those that the host defines in it.
  Registry& registry() const { return *registry_; }

  /// Runs `op` on bound arguments (see `Operator::bind`), through the interpreters. Several results
  /// come as a list. If it throws, the environment is as it was.
  Value call(const Operator& op, Arguments arguments);
  /// Finds, binds and runs: `call("aten.sum.dim_IntList", {x, list({0})}, {{"keepdim", true}})`.
  Value call(std::string_view name, std::span<const Value> positional,
             const std::vector<NamedValue>& named = {});
  /// With braces each item is one argument, even a lone `Values`.
  Value call(std::string_view name, std::initializer_list<Value> positional,
             const std::vector<NamedValue>& named = {});
  /// Runs the rule on tensors without wrappers, past all interpreters.
  Value call_rule(const Operator& op, Arguments arguments);
  /// Makes the calls of the decomposition of `op`, through the interpreters. Throws `misuse` if it
  /// has none.
  Value decompose(const Operator& op, Arguments arguments);
  /// The floating-point operations of the call that gave `result`: the operator's declared cost, or
  /// the sum over its decomposition. A view costs 0. None if some cost is not declared.
  std::optional<SymInt> flops(const Operator& op, Arguments arguments, const Value& result);

  /// Uses `rule` instead of the operator's own, or stops doing so if it is null.
  void override_rule(const Operator& op, std::shared_ptr<const BoxedRule> rule);

  /// Until a host names one, the layouts that differ between back ends are not promised.
  CpuBackend cpu_backend() const { return cpu_backend_; }
  void set_cpu_backend(CpuBackend backend) { cpu_backend_ = backend; }

  const Modes& modes() const { return modes_; }
  /// Sets the modes until it ends.
  class ModeScope {
   public:
    [[nodiscard]] ModeScope(Context& context, const Modes& modes)
        : context_(context), saved_(context.modes_) {
      context.modes_ = modes;
    }
    ModeScope(const ModeScope&) = delete;
    ModeScope& operator=(const ModeScope&) = delete;
    ~ModeScope() { context_.modes_ = saved_; }

   private:
    Context& context_;
    Modes saved_;
  };

  /// Bottom first.
  std::span<const std::shared_ptr<Interpreter>> stack() const { return stack_; }
  void push(std::shared_ptr<Interpreter> interpreter);
  /// Throws `misuse` if the stack is empty.
  std::shared_ptr<Interpreter> pop();

 private:
  friend class detail::RepeatedCalls;
  friend struct detail::TransformState;
  struct Override {
    const Operator* op;
    std::shared_ptr<const BoxedRule> rule;
  };

  ShapeEnv& env_;
  std::unique_ptr<Registry> registry_;
  std::shared_ptr<detail::TransformState> transform_state_;
  std::vector<std::shared_ptr<Interpreter>> stack_;
  std::vector<Override> overrides_;
  Modes modes_;
  CpuBackend cpu_backend_ = CpuBackend::any;
  int open_decompositions_ = 0;
};

/// Takes the top interpreter off, so that calls go to the next. Throws `misuse` if there is none.
class SYMSHAPE_API LowerScope {
 public:
  [[nodiscard]] explicit LowerScope(Context& context) : context_(context), top_(context.pop()) {}
  LowerScope(const LowerScope&) = delete;
  LowerScope& operator=(const LowerScope&) = delete;
  ~LowerScope() { context_.push(std::move(top_)); }

 private:
  friend class Context;
  Context& context_;
  std::shared_ptr<Interpreter> top_;
};

}  // namespace symshape

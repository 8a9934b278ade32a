#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/transforms.hpp>
#include <vector>

// The interpreter stack, for a host that drives it step by step. Scopes end in the reverse order of
// their start, on any exit.
//
// Each transform has a level, counted from 1 at the bottom; other interpreters have none. A wrapped
// tensor from the converter joins the transform of its kind and level. Once a level has ended, its
// grad-tracking tensors stand for their contents, and using its other tensors is `misuse`.

namespace symshape {

namespace transform {
class BatchLevel;
class GradLevel;
class FunctionalLevel;
}  // namespace transform

/// The interpreter that sees the next call, or null.
SYMSHAPE_API Interpreter* peek(const Context& context);
/// The level of the topmost transform, or 0.
SYMSHAPE_API std::int64_t current_level(const Context& context);
/// Whether `tensor` requires grad at any of its levels.
SYMSHAPE_API bool requires_grad_at_any_level(const Tensor& tensor);

/// Keeps an interpreter on the stack.
class SYMSHAPE_API InterpreterScope {
 public:
  [[nodiscard]] InterpreterScope(Context& context, std::shared_ptr<Interpreter> interpreter);
  InterpreterScope(const InterpreterScope&) = delete;
  InterpreterScope& operator=(const InterpreterScope&) = delete;
  ~InterpreterScope();

 private:
  Context& context_;
  std::size_t depth_;
};

/// Saves the stack and clears it. At its end the stack is the saved one again.
class SYMSHAPE_API ClearedStack {
 public:
  [[nodiscard]] explicit ClearedStack(Context& context);
  ClearedStack(const ClearedStack&) = delete;
  ClearedStack& operator=(const ClearedStack&) = delete;
  ~ClearedStack();

 private:
  Context& context_;
  std::vector<std::shared_ptr<Interpreter>> saved_;
};

/// What a trace depends on in one transform. The batch size is not part of it.
struct LevelState {
  std::string kind;  ///< `vmap`, `grad`, `jvp` or `functionalize`.
  std::int64_t level = 0;
  /// The randomness, the removal or `suspended`, or `no_grad` for a `grad` that began in it.
  std::string setting;

  bool operator==(const LevelState&) const = default;
};

/// The guard on the stack: a trace is valid where this equals what it was when the trace was made.
/// Bottom first.
SYMSHAPE_API std::vector<LevelState> stack_state(const Context& context);

/// A level of `vmap`. Its members need it to be on top of the stack.
class SYMSHAPE_API VmapScope {
 public:
  [[nodiscard]] VmapScope(Context& context, SymInt batch_size,
                          Randomness randomness = Randomness::error);
  ~VmapScope();

  /// One example of `batch`, whose dimension `dim` must have the batch size.
  Tensor wrap(const Tensor& batch, std::int64_t dim) const;
  /// All examples stacked along `dim`. A tensor that the examples share is expanded.
  Tensor unwrap(const Tensor& example, std::int64_t dim) const;

 private:
  Context& context_;
  std::shared_ptr<transform::BatchLevel> level_;
  InterpreterScope scope_;
};

/// A level of `grad`, in which grad mode starts out on. Its members need it to be on top.
class SYMSHAPE_API GradScope {
 public:
  [[nodiscard]] explicit GradScope(Context& context);
  ~GradScope();

  /// `tensor` as a leaf of this level.
  Tensor wrap(const Tensor& tensor, bool requires_grad) const;
  Tensor unwrap(const Tensor& tensor) const;
  /// The unwrapped gradients of the leaves `inputs`. An undefined cotangent stands for zeros.
  Tensors gradients(const Tensors& outputs, const Tensors& cotangents, const Tensors& inputs) const;

 private:
  Context& context_;
  std::shared_ptr<transform::GradLevel> level_;
  InterpreterScope scope_;
  Context::ModeScope modes_;
};

/// A level of `jvp`. Its members need it to be on top of the stack.
class SYMSHAPE_API JvpScope {
 public:
  [[nodiscard]] explicit JvpScope(Context& context);
  ~JvpScope();

  /// `primal` with `tangent`, which has its sizes or is undefined.
  Tensor wrap(const Tensor& primal, const Tensor& tangent) const;
  Tensor unwrap(const Tensor& tensor) const;
  /// The unwrapped tangents of `outputs`; zeros where there is none.
  Tensors tangents(const Tensors& outputs) const;

 private:
  Context& context_;
  std::shared_ptr<transform::GradLevel> level_;
  InterpreterScope scope_;
};

/// A level of `functionalize`. Its members need it to be on top of the stack.
class SYMSHAPE_API FunctionalizeScope {
 public:
  [[nodiscard]] explicit FunctionalizeScope(Context& context, Removal removal = Removal::mutations);
  ~FunctionalizeScope();

  Tensor wrap(const Tensor& input) const;
  /// The contents of `tensor`, after all writes to it and to its aliases.
  Tensor unwrap(const Tensor& tensor) const;
  /// What has happened so far to the tensors that were given to `wrap`.
  std::vector<InputChange> changes() const;

 private:
  Context& context_;
  std::shared_ptr<transform::FunctionalLevel> level_;
  InterpreterScope scope_;
};

/// What the topmost `functionalize` that is not suspended removes, if there is one.
SYMSHAPE_API std::optional<Removal> functionalization(const Context& context);

/// Turns each `functionalize` on the stack off: new tensors are not functional. Those that already
/// are stay so.
class SYMSHAPE_API SuspendFunctionalization {
 public:
  [[nodiscard]] explicit SuspendFunctionalization(Context& context);
  SuspendFunctionalization(const SuspendFunctionalization&) = delete;
  SuspendFunctionalization& operator=(const SuspendFunctionalization&) = delete;
  ~SuspendFunctionalization();

 private:
  std::vector<std::shared_ptr<transform::FunctionalLevel>> suspended_;
};

/// Runs each functionalized call a second time, as it is written, on copies of its arguments'
/// contents. Throws `mismatch` if a functional tensor and its contents differ in sizes or strides,
/// or the results differ in number, sizes, dtype or strides that address something.
class SYMSHAPE_API CheckFunctionalization {
 public:
  [[nodiscard]] explicit CheckFunctionalization(Context& context);
  CheckFunctionalization(const CheckFunctionalization&) = delete;
  CheckFunctionalization& operator=(const CheckFunctionalization&) = delete;
  ~CheckFunctionalization();

 private:
  Context& context_;
};

}  // namespace symshape

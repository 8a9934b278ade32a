#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/tensor.hpp>
#include <symshape/value.hpp>

namespace symshape {

class Context;
class Operator;
enum class CpuBackend : std::uint8_t;

/// What a rule works with during one call.
class SYMSHAPE_API OpContext {
 public:
  OpContext(ShapeEnv& env, const Operator& called, Arguments arguments, Device device,
            Context* dispatcher = nullptr)
      : env_(env),
        called_(called),
        dispatcher_(dispatcher),
        arguments_(arguments),
        device_(device) {}

  ShapeEnv& env() const { return env_; }
  const Operator& called() const { return called_; }
  Arguments arguments() const { return arguments_; }
  /// Where new tensors go: the operands' device, or that of a `device` argument.
  Device device() const { return device_; }
  CpuBackend cpu_backend() const;
  /// False when the result is written into an existing tensor, so that its strides do not matter.
  bool layout_matters() const { return layout_matters_; }
  /// A rule may turn it off while it makes a tensor whose strides it will not use.
  void set_layout_matters(bool matters) { layout_matters_ = matters; }

  /// What real execution checks. On symbols it becomes a guard or a run-time assertion. Where it
  /// fails, the error is `invalid_argument`, with each `{}` of `message` filled from `parts`.
  template <class... Parts>
  void require(SymBool condition, std::string_view message, const Parts&... parts) const {
    if (!holds(condition)) fail(message, parts...);
  }
  template <class... Parts>
  [[noreturn, gnu::cold]] void fail(std::string_view message, const Parts&... parts) const {
    raise(ErrorKind::invalid_argument, message, {Value(parts)...});
  }
  /// Refuses a valid call that the rule does not model.
  template <class... Parts>
  [[noreturn, gnu::cold]] void unsupported(std::string_view message, const Parts&... parts) const {
    raise(ErrorKind::unsupported, message, {Value(parts)...});
  }

  /// Branches on `condition`. Call it only if the result depends on the answer.
  bool guard(SymBool condition) const {
    return condition.is_concrete() ? condition.is(true) : env_.guard(condition);
  }
  /// Whether the facts prove `condition`, without Z3. Records nothing.
  bool proves(SymBool condition) const {
    return condition.is_concrete() ? condition.is(true)
                                   : env_.known(condition, Effort::built_in) == Truth::yes;
  }
  /// `dim` in `0 .. rank - 1`, counted from the end if negative. Rank 0 takes 0 and -1.
  std::int64_t axis(std::int64_t dim, std::int64_t rank) const;
  /// A new size that depends on data.
  SymInt unbacked_size(SymInt min, std::optional<SymInt> max) const;

  /// A new tensor on `device()`. The sizes are trusted not to be negative.
  Tensor empty(const Dims& sizes, DType dtype,
               MemoryFormat format = MemoryFormat::contiguous) const;
  Tensor empty_strided(Layout layout, DType dtype) const;

 private:
  friend class FormulaContext;

  bool holds(SymBool condition) const {
    return condition.is_concrete() ? condition.is(true) : env_.try_check(condition);
  }
  [[noreturn]] void raise(ErrorKind kind, std::string_view message,
                          std::initializer_list<Value> parts) const;

  ShapeEnv& env_;
  const Operator& called_;
  Context* dispatcher_;
  Arguments arguments_;
  Device device_;
  bool layout_matters_ = true;
};

}  // namespace symshape

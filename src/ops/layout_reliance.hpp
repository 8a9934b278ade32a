#pragma once

#include <symshape/op_context.hpp>
#include <symshape/rule_parts.hpp>

// A layout guard decides only strides, until some call's success or sizes depend on those strides.
// So each tensor knows the layout guards that chose its layout: those that its rule asked, and
// those of the tensors whose layouts the rule read. A built-in rule says where more than its
// result's layout depends on them. Any other rule is taken to depend on all that it reads.
//
// Strides that are not promised pass from operands to results in the same way. A call whose success
// relies on them is left open: its results `may_fail`. A size or a value must not depend on them.

namespace symshape::detail {

/// Follows one call of a rule. Calls nest.
class LayoutTracker {
 public:
  explicit LayoutTracker(ShapeEnv& env);
  LayoutTracker(const LayoutTracker&) = delete;
  LayoutTracker& operator=(const LayoutTracker&) = delete;
  ~LayoutTracker();

  /// Passes on to `result` what the call has asked and read.
  void finish(const OpContext& op, const Value& result, bool overridden) const;

 private:
  ShapeEnv::LayoutWatch watch_;
  LayoutGuards& read_;
  LayoutGuards outer_read_;
};

/// Whether the running rule has asked a layout guard, or read a layout that one chose.
bool layouts_are_guarded(ShapeEnv& env);
/// Makes ordinary guards of those that chose the layouts which the running rule has read so far.
void rely_on_read_layouts(ShapeEnv& env);
/// And of those that it has asked itself.
void rely_on_layouts(ShapeEnv& env);
/// For a size or a value that depends on the layouts read so far. It refuses the call if one of
/// them is not promised.
void compute_from_layouts(const OpContext& op);
/// Whether the running rule has read strides that need not be those of any back end, so that a
/// requirement on them says nothing. The likely strides of the CPU are those of one.
bool has_read_guessed_layouts(const OpContext& op);
/// Makes ordinary guards of those that chose the layouts of `arguments`, or of what they wrap.
void rely_on_layouts(ShapeEnv& env, Arguments arguments);
/// Makes ordinary guards of those that decide what the operands of a write alias.
void rely_on_aliasing(const OpContext& op);

/// A tensor on a new storage, whose `layout` was worked out from those of `models` outside any
/// rule. It has the first one's dtype and device.
Tensor tensor_derived_from(ShapeEnv& env, Layout layout, Operands models);

/// `like_layout`, which reads the strides of `tensor` only if `format` keeps them.
inline Layout like_layout_of(OpContext& op, const Tensor& tensor, MemoryFormat format) {
  if (format == MemoryFormat::preserve) return like_layout(op, tensor.layout());
  return like_layout(op, {tensor.sizes(), {}}, format);
}

/// `op.require` of a condition on strides or offsets.
template <class... Parts>
void require_of_layouts(const OpContext& op, SymBool condition, std::string_view message,
                        const Parts&... parts) {
  rely_on_layouts(op.env());
  if (!has_read_guessed_layouts(op)) op.require(condition, message, parts...);
}

}  // namespace symshape::detail

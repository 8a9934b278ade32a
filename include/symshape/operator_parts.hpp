#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/registry.hpp>
#include <utility>
#include <vector>

// What the optional parts of a definition work with. A part is a function that takes one of these
// contexts and then the schema's parameters, as a rule does.
//
//   fold           ResultContext      returns the `Values` of the elements of `result()`
//   cost           ResultContext      returns a `SymInt`: the floating-point operations
//   decomposition  FormulaContext     returns the results, made by calls of other operators
//   jvp            JvpContext         returns the tangents of the results
//   vjp            VjpContext         `give`s the gradients of the operands
//   transpose      TransposeContext   `give`s the gradients of the linear operands
//   batch          BatchContext       returns the results for the whole batch
//   inverse        InverseContext     says how a write to a view goes back to its source

namespace symshape {

/// A call whose rule has run.
///
/// A fold is asked for each new result that can carry contents (see `contents.hpp`). It returns the
/// elements in row-major order, with none for an unknown one, or no elements if it knows nothing.
/// They are then converted to the result's dtype, as by `convert_element`. It should add no guard.
class SYMSHAPE_API ResultContext : public OpContext {
 public:
  ResultContext(const OpContext& call, const Value& results, Tensor result, std::size_t index)
      : OpContext(call), results_(results), result_(std::move(result)), index_(index) {}

  /// As `Context::call` returns them.
  const Value& results() const { return results_; }
  /// The result that a fold is asked for, and its place among the tensors of the results. For a
  /// cost, the first.
  const Tensor& result() const { return result_; }
  std::size_t index() const { return index_; }

  /// The elements of a tensor or a number, broadcast to the sizes of `result()`, if it has any.
  std::optional<Values> broadcast_contents(const Value& operand) const;

 private:
  const Value& results_;
  Tensor result_;
  std::size_t index_;
};

/// What a tensor of `dtype` holds after it is given the number `element`: integers wrap, and floats
/// round. None if that has no expression. A symbolic `int64` is taken not to overflow, as a size
/// is, unless it holds a constant of more than 31 bits.
SYMSHAPE_API Value convert_element(const OpContext& op, const Value& element, DType dtype);

/// For a part that is made of calls. It stands for the dispatcher in typed calls, such as
/// `aten::tanh(c, x)`, which go through all interpreters. So formulas nest with every transform.
class SYMSHAPE_API FormulaContext : public OpContext {
 public:
  FormulaContext(Context& context, const Operator& called, Arguments arguments);
  /// The dispatcher that runs the rule of `call`. Throws `misuse` if none does.
  static Context& dispatcher_of(const OpContext& call);

  Context& context() const { return *dispatcher_; }
  operator Context&() const { return context(); }

  /// Runs a part of the called operator on the arguments. Throws `misuse` if it is not declared.
  Value run(OperatorPart part);
  /// `argument` as a tensor. If it is a number, the calls that get that tensor get the number.
  Tensor tensor_for(const Value& argument);
  /// The number that `operand` stands for, or else `operand` itself.
  Value value_of(const Tensor& operand) const;

 private:
  class Numbers;
  std::vector<std::pair<Tensor, Value>> numbers_;
};

/// A `jvp` computes the tangents of the results from those of the operands, linearly. It returns
/// them as the rule returns the results, with none for a tangent of zeros. Each is then broadcast
/// to its result's sizes and converted to its dtype.
class SYMSHAPE_API JvpContext : public FormulaContext {
 public:
  /// `tangents` pairs an operand with its tangent.
  JvpContext(Context& context, const Operator& called, Arguments arguments, Arguments results,
             std::vector<std::pair<Tensor, Tensor>> tangents);

  /// Result `index` of the call. The items of a list count one by one.
  const Tensor& result(std::size_t index = 0) const;
  bool has_tangent(const Tensor& operand) const;
  /// Zeros if it has none.
  Tensor tangent(const Tensor& operand) const;

 private:
  Arguments results_;
  std::vector<std::pair<Tensor, Tensor>> tangents_;
};

/// A `transpose` carries the gradients of the results back to the operands in which the call is
/// linear. Of those it may read only sizes and dtypes. An operator with a `transpose` and neither a
/// `jvp` nor a `vjp` is linear in all its floating operands together.
///
/// As in PyTorch, a complex factor is conjugated on the way back.
class SYMSHAPE_API TransposeContext : public FormulaContext {
 public:
  /// `cotangents` has an item for each of `results`, undefined for a gradient of zeros.
  TransposeContext(Context& context, const Operator& called, Arguments arguments, Arguments results,
                   std::span<const Tensor> linear, std::span<const Tensor> cotangents);

  /// The items of a list count one by one.
  std::size_t result_count() const { return results_.size(); }
  /// At least one result has.
  bool has_cotangent(std::size_t index) const;
  /// The gradient of result `index`. Zeros if it has none.
  Tensor cotangent(std::size_t index = 0) const;
  bool is_linear(const Tensor& operand) const;
  /// Adds to the gradient of `operand`, if it is linear and `gradient` is defined. `gradient` is
  /// summed over the dimensions along which the operand broadcasts to it, and converted to its
  /// dtype. A real operand gets the real part.
  void give(const Tensor& operand, const Tensor& gradient);
  /// What `give` got, in order.
  const std::vector<std::pair<Tensor, Tensor>>& given() const { return given_; }

 protected:
  const Tensor& result(std::size_t index = 0) const;

 private:
  Arguments results_;
  std::span<const Tensor> linear_;
  std::span<const Tensor> cotangents_;
  std::vector<std::pair<Tensor, Tensor>> given_;
};

/// A `vjp` computes the gradients of the operands from those of the results, linearly. It may read
/// all operands and results.
class SYMSHAPE_API VjpContext : public TransposeContext {
 public:
  using TransposeContext::result;
  using TransposeContext::TransposeContext;

  /// Whether the gradient of `operand` is asked for. At least one is.
  bool wants(const Tensor& operand) const { return is_linear(operand); }
};

/// A `batch` part gets the arguments of one example, and makes its calls on the `whole` of each.
/// Each tensor that it returns has the batch in dimension 0, unless it has an example's own rank
/// and so is shared by all. It returns none to decline a call.
class SYMSHAPE_API BatchContext : public FormulaContext {
 public:
  /// `wholes` are the `examples`, with each batched tensor replaced by its batch.
  BatchContext(Context& context, const Operator& called, Arguments examples, Arguments wholes,
               SymInt batch_size, Arguments example_results, bool shares_draws = false);

  SymInt batch_size() const { return batch_size_; }
  bool is_batched(const Tensor& example) const { return whole(example) != example; }
  /// All the examples of a batched operand, along dimension 0. Any other is its own whole.
  Tensor whole(const Tensor& example) const;
  /// The arguments, with the whole of each tensor.
  Arguments wholes() const { return wholes_; }
  /// The sizes and dtype of result `index` for one example. The rule has run on one, so the call is
  /// valid. It has not for a view, or where sizes depend on data or on the storage.
  const Tensor& example_result(std::size_t index = 0) const;
  /// For a call that draws random numbers: whether all examples are to get the same. If they are
  /// not, every operand is batched.
  bool shares_draws() const { return shares_draws_; }

 private:
  Arguments wholes_;
  SymInt batch_size_;
  Arguments example_results_;
  bool shares_draws_;
};

/// An operator with all its arguments but the tensors that lead them.
struct PartialCall {
  const Operator* op = nullptr;
  Values rest;
};

/// One view, which can be taken again of new contents and perhaps undone.
struct ViewStep {
  PartialCall view;
  /// From the view's new contents to its source's. None for a view whose elements may overlap.
  PartialCall inverse;
  /// Whether `inverse` takes the source's old contents first, as `select_scatter` does.
  bool scatters = false;
  /// The strides that the source had, if the step is only valid for some.
  std::optional<Dims> source_strides;
};

/// An `inverse` is asked for each result that is a view. If it declares no step, a write goes back
/// by the view's strides.
class SYMSHAPE_API InverseContext : public ResultContext {
 public:
  InverseContext(Context& context, const Operator& called, Arguments arguments,
                 const Tensor& source, const Value& results, Tensor result, std::size_t index);

  /// The operand that `result()` views.
  const Tensor& source() const { return source_; }
  /// The source's new contents are `name(the view's new contents, rest...)`.
  void undo_with(std::string_view name, Values rest = {});
  /// They are `name(the source's old contents, the view's new contents, rest...)`.
  void scatter_with(std::string_view name, Values rest = {});

  /// Instead of those two: restates the view as other views, which are taken in order.
  void add_step(ViewStep step) { steps_.push_back(std::move(step)); }
  /// `rest` is completed with the operator's defaults. `leading` tensors come before it.
  PartialCall partial(std::string_view name, Values rest = {}, std::size_t leading = 1) const;
  /// Runs the rule on another source, to see what it does.
  Tensor view_of(const Tensor& other) const;
  std::vector<ViewStep> take_steps() { return std::move(steps_); }

 private:
  void add_own_step(PartialCall inverse, bool scatters);

  Context& context_;
  const Tensor& source_;
  std::vector<ViewStep> steps_;
};

namespace detail {
inline Tensor unbox(FormulaContext& formula, const Value& value, As<Tensor>) {
  return formula.tensor_for(value);
}
}  // namespace detail

}  // namespace symshape

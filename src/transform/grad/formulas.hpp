#pragma once

#include <cstdint>
#include <symshape/context.hpp>

// Runs the derivatives that an operator declares. One formula serves both modes: each is linear in
// its derivatives, and is the transpose of the other.

namespace symshape::transform {

enum class Mode : std::uint8_t { reverse, forward };

/// A call to differentiate, in tensors of the level below.
struct FormulaCall {
  const Operator* op = nullptr;
  Values arguments;
  /// The items of a list count one by one.
  Values results;
  /// The operands that have derivatives, each once.
  Tensors active;
  /// How many formulas are being transposed around this one.
  int depth = 0;
};

/// Whether `op` has formulas that serve `mode` better than its decomposition would.
bool has_formula(const Operator& op, Mode mode);
/// Whether the tangent of a view is just that view of its operand's tangent.
bool views_its_tangent(const Operator& op);

/// For each result its tangent, given one for each active operand. Undefined ones are zeros.
Tensors push_forward(Context& context, const FormulaCall& call, const Tensors& tangents);
/// For each active operand its gradient, given one for each result. Undefined ones are zeros.
Tensors pull_back(Context& context, const FormulaCall& call, const Tensors& cotangents);

}  // namespace symshape::transform

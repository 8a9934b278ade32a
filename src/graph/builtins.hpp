#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <symshape/arithmetic.hpp>
#include <symshape/graph/parts.hpp>

namespace symshape::graph {

class Evaluator;

/// What a target that is no operator of the dispatcher does.
struct Builtin {
  std::string_view target;
  /// The least number of arguments.
  std::size_t arity;
  /// The least number of regions.
  std::size_t regions;
  Value (*run)(Evaluator& evaluator, const Node& node, Arguments arguments);
  /// Whether its later regions may use the values of its first, as a backward pass does.
  bool shares_first_region = false;
  std::optional<Arithmetic> arithmetic = std::nullopt;
  /// The argument that is the name of an operator which it calls.
  std::optional<std::size_t> names_operator = std::nullopt;
};

/// It has no schema, and yet may stand where an operator's name does.
inline constexpr std::string_view kPrintTarget = "higher_order.print";

/// Null for any other target.
const Builtin* find_builtin(std::string_view target);

/// `_operator.add`, `math.trunc`, `torch.sym_max` and their kin.
std::span<const Builtin> scalar_builtins();
/// `cond` and the loops.
std::span<const Builtin> control_flow_builtins();
/// The wrappers that set a mode, and what transforms leave in a recording.
std::span<const Builtin> wrapper_builtins();
/// What calls another operator: `auto_functionalized`, `with_effects` and their kin.
std::span<const Builtin> inner_call_builtins();
/// What runs a region once, as `invoke_subgraph` does, and `associative_scan`.
std::span<const Builtin> subgraph_builtins();
/// `flex_attention` and its backward pass.
std::span<const Builtin> flex_attention_builtins();
/// What `torch.vmap` and `torch.func.jvp` inside a model leave in its export.
std::span<const Builtin> predispatch_builtins();
/// ONNX's operators with subgraphs, and the call of a model's own function.
std::span<const Builtin> onnx_builtins();

}  // namespace symshape::graph

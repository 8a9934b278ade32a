#pragma once

#include <span>
#include <string>
#include <vector>

#include "env/env.hpp"

// From what an environment recorded to the lists that it hands out.

namespace symshape::detail {

enum class List : std::uint8_t { guards, asserts, promises };

struct Condition {
  Expr expr;
  std::string_view origin;
  bool layout_only = false;
  NodeId node = NodeId::none;
};
using Conditions = std::vector<Condition>;

/// Accepts what `conditions` do, wherever the bounds and facts of `solver` hold.
Conditions minimised(Solver& solver, const Conditions& conditions);

std::vector<Guard> recorded(Env& env, List list);
const std::vector<Guard>& final_guards(Env& env);
std::vector<Guard> final_size_guards(Env& env);
const std::vector<Guard>& final_asserts(Env& env);
/// `conditions`, minimised against the declared bounds.
std::vector<Guard> minimised(Env& env, const std::vector<Guard>& conditions);
/// The final guards, had the environment also recorded `extra`.
std::vector<Guard> final_guards_with(Env& env, const std::vector<Guard>& extra);

/// A binding in the form that guards use, with no ephemeral or renamed symbol.
struct FinalBinding {
  Source source;
  Expr value;
};
/// Leaves out those that only say where a symbol is read.
std::vector<FinalBinding> final_bindings(Env& env);
std::vector<std::string> source_guards(Env& env);

/// The source that `entry` is read from.
Source input_source(const SymbolEntry& entry);
/// The conditions that the declared bounds of `symbol` state.
std::vector<Expr> declared_bounds(Env& env, Expr symbol);
/// Declares `symbols` in `solver` as they are in `env`.
void copy_declarations(Env& env, std::span<const Expr> symbols, Solver& solver);

}  // namespace symshape::detail

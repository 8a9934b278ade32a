#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "graph/mentions.hpp"

namespace symshape::graph {

/// Reads a graph's formulas into an environment. A graph has its own names for the symbols that its
/// nodes make, and this learns what each stands for from the value in which it first stands alone.
class StatedValues {
 public:
  explicit StatedValues(ShapeEnv& env) : env_(&env) {}

  /// Says that these symbols are the environment's of the same names.
  void adopt(const std::vector<GraphSymbol>& symbols);
  void learn(const ValueInfo& stated, const Value& inferred);
  bool knows_symbols_of(std::string_view formula) const;
  bool knows_symbols_of(const ValueInfo& stated) const;

  /// The value that has the type of `stated`. A symbol that has not been learnt, and whatever is
  /// unknown, becomes a new unbacked symbol.
  Value make(const ValueInfo& stated);
  /// The number that `formula` stands for, which must outlive this. Throws `unsupported` if one of
  /// its symbols has not been learnt.
  Value number(std::string_view formula);

 private:
  const Value& parsed(std::string_view formula);
  Value number_at(const TypePlace& place, Value::Kind kind);
  Tensor make_tensor(const ValueInfo& stated);
  void learn_number(const Formula& formula, const Value& inferred);

  ShapeEnv* env_;
  /// For each symbol of the graph, the expression that it stands for.
  std::map<std::string, std::string, std::less<>> meanings_;
  /// By the address of the text.
  std::unordered_map<const char*, Value> parsed_;
};

}  // namespace symshape::graph

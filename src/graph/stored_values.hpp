#pragma once

#include <map>
#include <optional>
#include <string>

#include "graph/program.hpp"

namespace symshape::graph {

/// Reads the file's metadata into an environment. The file has its own names for unbacked symbols,
/// and this learns what each stands for from the inferred value in which it first stands alone.
class StoredValues {
 public:
  StoredValues(ShapeEnv& env, const Program& program);

  /// The value that the file stores for `slot`, which must have metadata. A symbol that has not
  /// been learnt becomes a new unbacked one.
  Value make(Slot slot);
  void learn(Slot slot, const Value& inferred);
  /// Whether `make` would need no new symbol.
  bool knows_symbols_of(Slot slot) const;

 private:
  const std::string& text_of(StoredInt number) const;
  Value number(StoredInt number, Value::Kind kind, const Source& source, bool is_size);
  Value parse(const std::string& text, Value::Kind kind, const Source& source, bool is_size);
  void learn_number(StoredInt number, const Value& inferred);

  ShapeEnv* env_;
  const Program* program_;
  /// For each symbol of the file, the expression that it stands for.
  std::map<std::string, std::string, std::less<>> meanings_;
  /// By the index of the expression.
  std::map<std::int64_t, Value> parsed_;
};

}  // namespace symshape::graph

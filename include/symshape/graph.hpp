#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

namespace symshape {

class Registry;

namespace graph {
struct Program;
}

/// The bounds of the input symbol of this name.
struct SymbolBounds {
  std::string symbol;
  Bounds bounds;
};

/// A program that `torch.export` saved, decoded and ready to infer. It is immutable, cheap to copy
/// and safe on any thread. Reading one never unpickles anything and never loads weights.
class SYMSHAPE_API Graph {
 public:
  /// Reads a `.pt2` archive, or the `model.json` of one, which may be gzipped. `-` is standard
  /// input. Operators come from `registry`, which must outlive the graph, or else are the built-in
  /// ones. Throws `invalid_file` if the file is cut, foreign, of an unknown schema version, or uses
  /// a value that it does not define, and `limit` for a decompression bomb.
  static Graph load(const std::string& path, const Registry* registry = nullptr);
  /// Like `load`, for the bytes of such a file.
  static Graph parse(std::string_view bytes, const Registry* registry = nullptr);

  /// With the nodes of subgraphs.
  std::size_t node_count() const;
  /// The operators that have no rule, each once, in order of first use.
  const std::vector<std::string>& missing_operators() const SYMSHAPE_BORROWS;
  /// The symbols of the inputs, with the file's ranges.
  std::vector<SymbolBounds> symbols() const;

  /// The bounds of a symbol under which `size` lies within `bounds`. `size` is a symbol's name or
  /// a size of an input, as in `x.size(0)`, which may be derived: `2*s0 + 1`. Gives nothing for a
  /// constant within the bounds. Throws `invalid_argument` if there is no such size, and
  /// `constraint_violation` if it cannot lie within the bounds.
  std::optional<SymbolBounds> resolve(std::string_view size, const Bounds& bounds) const;

 private:
  friend class Inference;
  explicit Graph(std::shared_ptr<const graph::Program> program) : program_(std::move(program)) {}

  std::shared_ptr<const graph::Program> program_;
};

}  // namespace symshape

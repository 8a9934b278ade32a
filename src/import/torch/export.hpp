#pragma once

#include <string>
#include <symshape/graph/parts.hpp>
#include <unordered_map>
#include <vector>

#include "io/json.hpp"

// Reads the JSON that `torch.export.save` writes.

namespace symshape::torch_export {

/// What the file says of an expression besides its text.
struct Expression {
  Formula formula;
  /// None if it depends on data.
  Value hint;
  /// Whether the tracer took it not to be 0 or 1, as it does unless it is size-oblivious.
  bool is_positive = false;
};

/// A graph while it is read, with what only reading needs.
struct Export {
  GraphParts parts;
  /// By the address of the formula's text.
  std::unordered_map<const char*, Expression> expressions;
  std::vector<std::string> float_symbols;
  /// For each input, the parameter of `forward` and the keys under it, joined by `_`. Empty if that
  /// is not known.
  std::vector<std::string> paths;
};

/// Throws `invalid_file` if `root` is no exported program of a known version.
GraphParts read(io::Json root);

/// The steps of `read`, in order.
void decode_body(io::Json graph, Export& program);
void decode_signature(io::Json graph_module, Export& program);
/// The hint of a symbol that never stands alone, as `s0` in `2*s0 + 1`, is solved for.
void decode_symbols(io::Json range_constraints, Export& program);
void decode_guards(io::Json guards_code, Export& program);

}  // namespace symshape::torch_export

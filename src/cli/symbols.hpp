#pragma once

#include <symshape/shape_env.hpp>

#include "io/json.hpp"
#include "io/json_writer.hpp"

// The `symbols` of a record: `{"s0": {"min": 2, "max": null, "hint": 8, "source": "x.size(0)"}}`.

namespace symshape::cli {

void declare_symbol(ShapeEnv& env, std::string_view name, io::Json symbol);
/// Declares each member of `symbols`, which may be missing, in `env`.
void declare_symbols(ShapeEnv& env, io::Json symbols);

struct SymbolListing {
  /// How many symbols to leave out at the start.
  std::size_t skipped = 0;
  /// Whether a bound in terms of other symbols is written, or is null.
  bool symbolic_bounds = false;
};
/// Writes the member `symbols`, with the symbols of `env`.
void write_symbols(io::JsonWriter& out, const ShapeEnv& env, const SymbolListing& listing = {});

}  // namespace symshape::cli

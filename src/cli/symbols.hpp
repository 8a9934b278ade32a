#pragma once

#include <optional>
#include <string>
#include <symshape/shape_env.hpp>

#include "io/json.hpp"
#include "io/json_writer.hpp"

// The `symbols` of a record: `{"s0": {"min": 2, "max": null, "hint": 8, "source": "x.size(0)"}}`.

namespace symshape::cli {

void declare_symbol(ShapeEnv& env, std::string_view name, io::Json symbol);
/// Declares each member of `symbols`, which may be missing, in `env`.
void declare_symbols(ShapeEnv& env, io::Json symbols);

/// A symbol's `min` or `max`; nothing if it is missing or infinite.
std::optional<SymInt> read_bound(ShapeEnv& env, io::Json bound);
/// `error` with the line and the member of `text`, since a column alone does not say which.
Error located(const Error& error, io::Json text, const std::string& member);
/// The condition at `place` of the record's `list`.
SymBool read_listed_condition(ShapeEnv& env, io::Json text, const char* list, std::size_t place);

struct SymbolListing {
  /// How many symbols to leave out at the start.
  std::size_t skipped = 0;
  /// Whether a bound in terms of other symbols is written, or is null.
  bool symbolic_bounds = false;
  /// Whether sources are `plainly_spelt`.
  bool plain_sources = false;
};
/// Writes the member `symbols`, with the symbols of `env`.
void write_symbols(io::JsonWriter& out, const ShapeEnv& env, const SymbolListing& listing = {});

}  // namespace symshape::cli

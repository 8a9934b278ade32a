#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>
#include <vector>

// The stored form of an environment: its symbols, bindings, guards and run-time assertions, as
// versioned JSON. The same calls give the same bytes. See docs/stored-format.md.

namespace symshape {

/// `extra_guards`, such as an exporter's, are stored as if the environment had recorded them.
SYMSHAPE_API std::string to_stored(ShapeEnv& env, const std::vector<Guard>& extra_guards = {});
/// Writes `to_stored` to `path`, whole or not at all.
SYMSHAPE_API void save(ShapeEnv& env, const std::string& path,
                       const std::vector<Guard>& extra_guards = {});
/// A cache key of 32 hexadecimal digits. Hints and origins do not enter it.
SYMSHAPE_API std::string stable_hash(ShapeEnv& env, const std::vector<Guard>& extra_guards = {});

/// These throw `invalid_file` if the form is damaged, foreign or of a newer version.
SYMSHAPE_API std::unique_ptr<ShapeEnv> from_stored(std::string_view text);
SYMSHAPE_API std::unique_ptr<ShapeEnv> load(const std::string& path);

}  // namespace symshape

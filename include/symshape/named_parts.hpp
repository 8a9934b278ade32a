#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/walk.hpp>
#include <unordered_map>
#include <vector>

// Text that names the parts of long expressions, as in `t0 = n - n // 2; t0 - t0 // 2`. A name
// stands for its text in brackets, so a part needs a value only where it is used.

namespace symshape {

struct PartOptions {
  /// An expression of at most this many characters is written as `ShapeEnv::str` writes it.
  std::size_t longest = 120;
  Naming naming = Naming::by_name;
};

/// The parts, and then the values, all joined by `; `. With one value, `parse` reads it back.
SYMSHAPE_API std::string str_with_parts(ShapeEnv& env, std::span<const SymValue> values,
                                        const PartOptions& options = {});
SYMSHAPE_API std::string str_with_parts(ShapeEnv& env, const SymValue& value,
                                        const PartOptions& options = {});
/// Like `parse`, for any number of values.
SYMSHAPE_API std::vector<SymValue> parse_all(ShapeEnv& env, std::string_view text);

struct NamedPart {
  std::string name;
  std::string text;
};

/// Writes the values of a report one by one, and their parts at its end.
class SYMSHAPE_API PartPrinter {
 public:
  /// `env` must outlive the printer.
  explicit PartPrinter(ShapeEnv& env, const PartOptions& options = {})
      : env_(&env), options_(options) {}

  /// The text of a short value, and a name for a long one.
  const std::string& str(const SymValue& value);
  /// What the names so far stand for. Each part uses only those before it.
  std::vector<NamedPart> parts() const;

 private:
  ShapeEnv* env_;
  PartOptions options_;
  std::string prefix_;
  std::unordered_map<SymValue, std::string> texts_;
  std::vector<SymValue> long_values_;
};

}  // namespace symshape

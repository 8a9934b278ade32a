#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace symshape::cli {

inline constexpr int kSuccess = 0;
/// A record, or the one question asked, got an error.
inline constexpr int kFailure = 1;
/// The call or the file is unusable.
inline constexpr int kUnusable = 2;

/// A flag (`--all`), an option (`--at`, with a `value`) or a positional argument (`FILE`).
struct Parameter {
  std::string_view name;
  std::string_view help;
  std::string_view value;  ///< What the help calls an option's value. A flag has none.
  bool required = false;
  bool repeated = false;
};

/// What the user gave, by the parameters' names.
class Arguments {
 public:
  void add(std::string_view name, std::string value);

  bool has(std::string_view name) const { return value(name).has_value(); }
  std::optional<std::string> value(std::string_view name) const;
  std::vector<std::string> values(std::string_view name) const;
  /// Whether some argument is `-`.
  bool names_standard_input() const;

 private:
  std::vector<std::pair<std::string_view, std::string>> given_;
};

/// A subcommand. Every one also takes `--json`.
struct Command {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters;
  std::string_view examples;  ///< Printed at the end of its help.
  /// Returns the exit status. An `Error` that it throws is printed, with status `kUnusable`.
  int (*run)(const Arguments& arguments);
};

}  // namespace symshape::cli

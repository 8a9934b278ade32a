#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

enum class ErrorKind : std::uint8_t {
  invalid_argument,      ///< A call that real execution refuses, or a malformed argument.
  unsupported,           ///< Valid, but not modelled.
  syntax,                ///< Text that is no expression.
  invalid_file,          ///< Missing, cut, foreign, damaged, or of a newer version.
  contradiction,         ///< Facts or bounds that no assignment meets.
  data_dependent,        ///< A branch that unbacked symbols leave open.
  constraint_violation,  ///< A guard that narrows what the user declared.
  arithmetic,            ///< A division by zero, or a number that does not fit where it must.
  limit,                 ///< Input past a stated limit of size or nesting.
  misuse,                ///< The API was used against its contract.
  cancelled,             ///< Another thread cancelled the call.
  mismatch,              ///< A rule or an answer disagrees with its reference.
  graph_break,           ///< The frontend cannot model a value; the host ends the graph here.
  internal,              ///< A bug in symshape.
};

/// The enumerator's own name, as in `invalid_argument`.
SYMSHAPE_API std::string_view name(ErrorKind kind);

/// The base of everything that the library throws. A call that throws leaves its environment as
/// it was.
class SYMSHAPE_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message);
  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace symshape

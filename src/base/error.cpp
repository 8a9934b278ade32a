#include <array>
#include <symshape/error.hpp>

namespace symshape {

std::string_view name(ErrorKind kind) {
  static constexpr std::array<std::string_view, 14> kNames = {"invalid_argument",
                                                              "unsupported",
                                                              "syntax",
                                                              "invalid_file",
                                                              "contradiction",
                                                              "data_dependent",
                                                              "constraint_violation",
                                                              "arithmetic",
                                                              "limit",
                                                              "misuse",
                                                              "cancelled",
                                                              "mismatch",
                                                              "graph_break",
                                                              "internal"};
  return kNames.at(static_cast<std::size_t>(kind));
}

Error::Error(ErrorKind kind, const std::string& message)
    : std::runtime_error(message), kind_(kind) {}

}  // namespace symshape

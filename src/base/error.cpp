#include <array>
#include <symshape/error.hpp>

namespace symshape {
namespace {

/// Messages quote users' text. A zero would cut one short, and an escape would command a terminal.
std::string without_control_characters(std::string message) {
  for (char& c : message) {
    if ((static_cast<unsigned char>(c) < ' ' && c != '\n' && c != '\t') || c == '\x7F') c = '?';
  }
  return message;
}

}  // namespace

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
    : std::runtime_error(without_control_characters(message)), kind_(kind) {}

}  // namespace symshape

#pragma once

#include <doctest/doctest.h>
#include <mlir/IR/BuiltinOps.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace symshape::test {

struct Optimised {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// Each as `line: message`, with its notes after it.
  std::vector<std::string> diagnostics;
  bool succeeded = false;

  std::string text() const;
  std::size_t count(std::string_view part) const;
  bool has(std::string_view part) const { return count(part) != 0; }
  /// The messages of the assertions that are left, in order.
  std::vector<std::string> assertions() const;
};

/// Parses `text`, and runs a textual pipeline on the module.
Optimised optimise(const std::string& text, const std::string& pipeline);

}  // namespace symshape::test

template <>
struct doctest::StringMaker<std::vector<std::string>> {
  static String convert(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += "[" + line + "]";
    return text.c_str();
  }
};

#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <symshape/registry.hpp>

namespace symshape::onnx {

/// A set of operators, and the newest version of it that the rules follow.
struct Domain {
  /// As a file names it.
  std::string_view name;
  /// The first word of its operators' names in the registry.
  std::string_view space;
  std::int64_t newest;
};

/// `ai.onnx` comes first.
std::span<const Domain> domains();

/// ONNX's operators, such as `onnx.Conv`. The first call builds it.
const Registry& registry();
/// Null if `name` is none of them. It builds the registry only for a name in one of their spaces.
const Operator* find_operator(std::string_view name);

}  // namespace symshape::onnx

#pragma once

#include <filesystem>
#include <symshape/graph/parts.hpp>

#include "io/input.hpp"

namespace symshape::onnx {

/// `folder` is the canonical path of the model's folder, or empty. Throws `invalid_file`, `limit`,
/// or `unsupported` for an opset or a type that is not known.
GraphParts read_model(io::Input& input, const std::filesystem::path& folder);

}  // namespace symshape::onnx

#pragma once

#include <string>

#include "io/input.hpp"

namespace symshape::onnx {

/// The model that `input` holds, without the data of its large tensors, which is skipped unread
/// where the input can seek. Throws `invalid_file` or `limit`.
std::string without_weights(io::Input& input);

}  // namespace symshape::onnx

#pragma once

#include <filesystem>
#include <symshape/graph/type.hpp>

#include "import/onnx/model.hpp"

namespace symshape::onnx {

/// The type of a stored tensor, with its elements if a shape could be computed from them. Those in
/// an external file are read only if that lies in `folder`, which is empty if there is none.
ValueType type_of_tensor(const TensorProto& tensor, const std::filesystem::path& folder);
/// The same for a number, a string or a list of them, such as `value_ints`.
ValueType type_of_plain(const Value& plain, DType dtype);

}  // namespace symshape::onnx

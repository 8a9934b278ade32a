#pragma once

#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/inference.hpp>

// `Graph::load` and `Graph::parse` read ONNX models. These write back what was found.

namespace symshape {

/// Whether its inputs or its operators are ONNX's.
SYMSHAPE_API bool is_onnx(const Graph& graph);

/// A value of one of ONNX's kinds, of which nothing more is known.
SYMSHAPE_API Tensor onnx_tensor(const Dims& sizes, DType dtype,
                                TensorKind kind = TensorKind::sizes_only);

/// A size of an input as ONNX's users write it, with the name unquoted whatever it holds:
/// `past.0.key.size(2)`. Any other source is as it prints.
SYMSHAPE_API std::string plainly_spelt(const Source& source);

/// The bytes of `model`, with a `value_info` for each tensor that a node of its main graph gives.
/// A symbolic size becomes a `dim_param` that holds its expression. An output without a shape gets
/// its own. All else stays as it is, but that gzip is undone.
/// `inference` must be of the graph that was read from `model`.
SYMSHAPE_API std::string annotate_onnx(std::string_view model, const Inference& inference);

/// The same from one file to another, which may be the same, and is written whole or not at all.
SYMSHAPE_API void write_onnx(const std::string& model_path, const Inference& inference,
                             const std::string& path);

}  // namespace symshape

#pragma once

#include <symshape/export.hpp>
#include <symshape/graph.hpp>

namespace symshape {

/// What a report on a graph must know of the kind of program that it is.
struct Conventions {
  /// How its users know its symbols: an ONNX model names them itself.
  Naming naming = Naming::by_source;
  /// False for ONNX, whose tensors have only sizes.
  bool has_strides = true;
  /// Whether its symbols' ranges and its constant sizes can be a tracer's choices.
  bool may_be_traced = true;
};

SYMSHAPE_API Conventions conventions(const Graph& graph);

}  // namespace symshape

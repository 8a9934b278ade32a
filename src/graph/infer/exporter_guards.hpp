#pragma once

#include <symshape/inference.hpp>

namespace symshape::graph {

/// The graph's traced guards as conditions, not minimised. Where the options replace a symbol's
/// bounds, its own are among them.
ExporterGuards read_exporter_guards(const Evaluator& evaluator);

}  // namespace symshape::graph

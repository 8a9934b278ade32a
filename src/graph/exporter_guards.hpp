#pragma once

#include <symshape/inference.hpp>

namespace symshape::graph {

class Runner;

/// The file's `guards_code`, and those of its ranges that are not the bounds of a symbol, as
/// conditions on the runner's inputs. They are not minimised, and have no `text`.
ExporterGuards read_exporter_guards(const Runner& runner);

}  // namespace symshape::graph

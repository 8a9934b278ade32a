#pragma once

#include <optional>
#include <string>
#include <symshape/constraints.hpp>
#include <symshape/inference.hpp>
#include <symshape/inspect.hpp>
#include <vector>

namespace symshape::cli {

/// The answer to `--at`.
struct AtAnswer {
  Assignment sizes;
  std::vector<Guard> rejected_by;
  std::vector<Guard> exporter_rejected_by;
};

/// The answer to `--range`.
struct RangeAnswer {
  ConstraintReport graph;
  ConstraintReport exporter;
};

/// All that `symshape infer` has found.
struct InferReport {
  ShapeEnv& env;
  const Graph& graph;
  const Inference& inference;
  std::vector<Guard> guards;
  std::vector<Guard> asserts;
  double read_seconds = 0;
  double infer_seconds = 0;
  ExporterGuards exporter;
  std::optional<AtAnswer> at;
  std::optional<RangeAnswer> range;
  std::optional<Verification> verification;
  bool all = false;
  bool why = false;
};

/// `value` with the numbers of `sizes` put in.
Value value_at(const ShapeEnv& env, const Value& value, const Assignment& sizes);
/// The guards or the run-time assertions as they were recorded, sorted by origin.
std::vector<Guard> recorded_by_origin(ShapeEnv& env, bool at_run_time);
/// Those of such a list that the node which added `guard` recorded, on any of its symbols.
std::vector<Guard> recorded_as(const std::vector<Guard>& recorded, const Guard& guard);

std::string to_json(const InferReport& report);
std::string to_text(const InferReport& report);

}  // namespace symshape::cli

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <symshape/constraints.hpp>
#include <symshape/costs.hpp>
#include <symshape/graph/conventions.hpp>
#include <symshape/inference.hpp>
#include <symshape/inspect.hpp>
#include <vector>

namespace symshape::cli {

/// One inference, with all that it lives in.
struct InferRun {
  InferRun(const Graph& graph, const InferOptions& options) : inference(context, graph, options) {}

  ShapeEnv env;
  Context context{env};
  Inference inference;
};

/// The answer to `--at`.
struct AtAnswer {
  Assignment sizes;
  /// Empty if the graph runs at these sizes.
  std::vector<Guard> rejected_by;
  /// What goes wrong there, if it was tried.
  std::string failure;
  /// The guards that fail though the graph runs. Then `rerun` has its values.
  std::vector<Guard> beyond;
  std::unique_ptr<InferRun> rerun;
  std::vector<Guard> exporter_rejected_by;
  /// Guards of either kind that speak of a size which was not given, and has no traced value.
  std::vector<Guard> unchecked;

  bool accepted() const { return rejected_by.empty() && exporter_rejected_by.empty(); }
};

/// The answer to `--range`.
struct RangeAnswer {
  ConstraintReport graph;
  ConstraintReport exporter;
  /// Whether the violations of `graph` change only layouts.
  bool sizes_hold = false;

  bool holds() const { return graph.violations.empty() && exporter.violations.empty(); }
};

/// The answer to `--costs`.
struct CostAnswer {
  Costs costs;
  double seconds = 0;
};

/// The answer to `--fit`.
struct FitAnswer {
  std::string over;
  std::int64_t bytes = 0;
  /// The inference that `fit` is of, if the other sizes needed one of their own.
  std::unique_ptr<InferRun> rerun;
  Fit fit;
  /// Whether the guard that limits it is the exporter's.
  bool by_exporter = false;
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
  std::optional<CostAnswer> costs;
  std::optional<FitAnswer> fit;
  bool all = false;
  bool why = false;
  bool sizes_only = false;
  Conventions conventions;
  /// Whether `--at` and `--range` are about the model, and not about the graph alone.
  bool asks_exporter = true;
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

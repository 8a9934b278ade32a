#pragma once

#include <vector>

#include "cli/command.hpp"
#include "cli/infer_report.hpp"

namespace symshape::cli {

/// What `--at`, `--range` and `--fit` ask, in terms of the graph's symbols.
class SizeQuestions {
 public:
  /// Throws `invalid_argument` for a malformed option, and `constraint_violation` for a size that
  /// the inputs cannot have.
  SizeQuestions(const Arguments& arguments, const Graph& graph);

  /// The bounds to infer under. The exporter starts a range at 2 only because it treats 0 and 1
  /// apart, and does not enforce that, so a question may reach below it.
  std::vector<SymbolBounds> widened_bounds() const;
  /// `options` are those under which the report was inferred.
  void answer(InferReport& report, const InferOptions& options) const;

 private:
  AtAnswer answer_at(const InferReport& report, const InferOptions& options,
                     const std::vector<SymbolBounds>& given) const;
  void answer_fit(InferReport& report, const InferOptions& options) const;
  void try_at_sizes(AtAnswer& answer, InferOptions options) const;
  RangeAnswer answer_range(const InferReport& report) const;

  const Graph& graph_;
  bool asks_at_;
  bool asks_range_;
  bool as_json_;
  std::vector<SymbolBounds> at_;
  std::vector<SymbolBounds> ranges_;
  std::optional<FitQuestion> fit_;
};

}  // namespace symshape::cli

#include "graph/infer/exporter_guards.hpp"

#include <fmt/format.h>

#include <symshape/graph/conventions.hpp>

#include "graph/infer/evaluator.hpp"

namespace symshape::graph {
namespace {

std::optional<SymBool> try_parse(ShapeEnv& env, const std::string& text) {
  try {
    return env.parse_bool(text);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    return std::nullopt;
  }
}

}  // namespace

ExporterGuards read_exporter_guards(const Evaluator& evaluator) {
  ShapeEnv& env = evaluator.env();
  const GraphParts& parts = evaluator.parts();
  ExporterGuards result{.recorded = parts.guards_recorded};
  for (const TracedGuard& guard : parts.traced_guards) {
    const std::optional<SymBool> condition =
        guard.condition.empty() ? std::nullopt : try_parse(env, guard.condition);
    // Each guard held while tracing, so one that fails at the graph's hints has been misread.
    if (condition && (!evaluator.options().hints.empty() || env.hint(*condition) != false)) {
      result.guards.push_back(
          {.condition = *condition, .origin = guard.is_range ? guard.original : "the exporter"});
    } else if (!guard.is_range) {
      result.unread.push_back(guard.original);
    }
  }
  // The least size of an ONNX input is our own default, which other bounds may go below.
  if (evaluator.options().bounds.empty() || !conventions(evaluator.graph()).may_be_traced)
    return result;
  for (const GraphSymbol& symbol : parts.symbols) {
    for (const auto& [bound, relation] :
         {std::pair(symbol.bounds.min, ">="), std::pair(symbol.bounds.max, "<=")}) {
      if (!bound) continue;
      const std::string text = fmt::format("{} {} {}", symbol.name, relation, *bound);
      result.guards.push_back({.condition = env.parse_bool(text), .origin = "the file's ranges"});
    }
  }
  return result;
}

}  // namespace symshape::graph

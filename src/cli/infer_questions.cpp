#include "cli/infer_questions.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "cli/byte_counts.hpp"

namespace symshape::cli {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

[[noreturn]] void malformed(std::string_view item, bool is_range) {
  throw Error(ErrorKind::invalid_argument,
              "cannot read `" + std::string(item) + "`; write it as " +
                  (is_range ? "--range 'x.size(0)=1..64'" : "--at 'x.size(0)=8'"));
}

Bounds parse_bounds(std::string_view item, std::string_view text, bool is_range) {
  const auto number = [&](std::string_view digits) -> std::optional<std::int64_t> {
    digits = trimmed(digits);
    if (digits.empty() && is_range) return std::nullopt;
    std::int64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto result = std::from_chars(digits.data(), end, value);
    if (result.ec != std::errc() || result.ptr != end) malformed(item, is_range);
    return value;
  };
  const std::size_t dots = is_range ? text.find("..") : std::string_view::npos;
  if (dots == std::string_view::npos) {
    if (!number(text)) malformed(item, is_range);
    return {number(text), number(text)};
  }
  const Bounds bounds{number(text.substr(0, dots)), number(text.substr(dots + 2))};
  if (bounds.min && bounds.max && *bounds.min > *bounds.max) malformed(item, is_range);
  return bounds;
}

/// Two sizes may share a symbol, which must then meet both.
void add(std::vector<SymbolBounds>& all, SymbolBounds asked, std::string_view item) {
  const auto same = std::find_if(all.begin(), all.end(), [&](const SymbolBounds& earlier) {
    return earlier.symbol == asked.symbol;
  });
  if (same == all.end()) return all.push_back(std::move(asked));
  Bounds& bounds = same->bounds;
  bounds.min = std::max(bounds.min, asked.bounds.min);
  if (!bounds.max || (asked.bounds.max && *asked.bounds.max < *bounds.max)) {
    bounds.max = asked.bounds.max;
  }
  if (bounds.min && bounds.max && *bounds.min > *bounds.max) {
    throw Error(ErrorKind::constraint_violation,
                "`" + std::string(item) +
                    "` contradicts an earlier size: the program ties both to " + asked.symbol);
  }
}

std::vector<SymbolBounds> parse_option(const Arguments& arguments, bool is_range,
                                       const Graph& graph) {
  std::vector<SymbolBounds> all;
  for (const std::string& list : arguments.values(is_range ? "--range" : "--at")) {
    for (std::string_view rest = list; !rest.empty();) {
      const std::string_view item = rest.substr(0, rest.find(','));
      rest.remove_prefix(std::min(item.size() + 1, rest.size()));
      const std::size_t equals = item.find('=');
      if (equals == std::string_view::npos) malformed(item, is_range);
      const Bounds bounds = parse_bounds(item, item.substr(equals + 1), is_range);
      if (auto asked = graph.resolve(trimmed(item.substr(0, equals)), bounds)) {
        add(all, std::move(*asked), trimmed(item));
      }
    }
  }
  return all;
}

/// Those that fail at `sizes`. One that speaks of other symbols too goes to `open`.
std::vector<Guard> rejecting(const std::vector<Guard>& guards, const Assignment& sizes,
                             std::vector<Guard>* open = nullptr) {
  const auto is_given = [&](const std::string& name) {
    return std::any_of(sizes.begin(), sizes.end(),
                       [&](const SymbolValue& size) { return size.name == name; });
  };
  std::vector<Guard> failing;
  for (const Guard& guard : guards) {
    const std::vector<std::string> names = free_symbols(guard.condition);
    if (std::all_of(names.begin(), names.end(), is_given)) {
      if (!accepts(guard.condition, sizes)) failing.push_back(guard);
    } else if (open != nullptr) {
      open->push_back(guard);
    }
  }
  return failing;
}

}  // namespace

SizeQuestions::SizeQuestions(const Arguments& arguments, const Graph& graph)
    : graph_(graph),
      asks_at_(arguments.has("--at")),
      asks_range_(arguments.has("--range")),
      as_json_(arguments.has("--json")),
      at_(parse_option(arguments, false, graph)),
      ranges_(parse_option(arguments, true, graph)) {
  if (arguments.has("--fit") != arguments.has("--over")) {
    throw Error(ErrorKind::invalid_argument,
                "--fit and --over go together, as in --fit 24GB --over 'x.size(0)'");
  }
  if (!arguments.has("--fit")) return;
  fit_ = {parse_bytes(*arguments.value("--fit")), std::string(trimmed(*arguments.value("--over")))};
  for (const SymbolBounds& asked : at_)
    fit_->at.push_back({asked.symbol, asked.bounds.min.value_or(0)});
  if (arguments.has("--vmap")) return;
  const std::optional<SymbolBounds> over = graph.resolve(fit_->over, {.min = 0});
  std::erase_if(at_,
                [&](const SymbolBounds& asked) { return over && asked.symbol == over->symbol; });
}

std::vector<SymbolBounds> SizeQuestions::widened_bounds() const {
  std::vector<SymbolBounds> widened;
  for (SymbolBounds declared : graph_.symbols()) {
    const std::optional<std::int64_t> min = declared.bounds.min;
    if (!min || *min > 2 || *min <= 0) continue;
    for (const std::vector<SymbolBounds>* questions : {&at_, &ranges_}) {
      for (const SymbolBounds& asked : *questions) {
        if (asked.symbol != declared.symbol || !asked.bounds.min) continue;
        declared.bounds.min = std::clamp<std::int64_t>(*asked.bounds.min, 0, *declared.bounds.min);
      }
    }
    if (declared.bounds.min != min) widened.push_back(std::move(declared));
  }
  return widened;
}

// A guard may stand for a choice that goes the other way at these sizes, and not for a failure.
void SizeQuestions::try_at_sizes(AtAnswer& answer, InferOptions options) const {
  for (const SymbolBounds& symbol : graph_.symbols()) {
    for (const SymbolValue& size : answer.sizes) {
      if (size.name == symbol.symbol) options.hints.push_back(size);
    }
  }
  try {
    answer.rerun = std::make_unique<InferRun>(graph_, options);
    answer.beyond = std::exchange(answer.rejected_by, {});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::internal) throw;
    answer.failure = error.what();
    const auto is_for_layout = [](const Guard& guard) { return guard.layout_only; };
    if (!std::all_of(answer.rejected_by.begin(), answer.rejected_by.end(), is_for_layout)) {
      std::erase_if(answer.rejected_by, is_for_layout);
    }
  }
}

AtAnswer SizeQuestions::answer_at(const InferReport& report, const InferOptions& options,
                                  const std::vector<SymbolBounds>& given) const {
  AtAnswer answer;
  std::vector<Guard> guards;
  for (const SymbolInfo& symbol : report.env.symbols()) {
    std::optional<std::int64_t> size = symbol.spec.hint;
    for (const SymbolBounds& asked : given) {
      if (asked.symbol == symbol.name) size = asked.bounds.min;
    }
    if (symbol.is_float || !size) continue;
    answer.sizes.push_back({symbol.name, *size});
    const auto add_bound = [&](const std::string& relation, const std::optional<SymInt>& bound) {
      if (!bound) return;
      const std::string text = symbol.name + relation + bound->str();
      guards.push_back({report.env.parse_bool(text), text, "the file's ranges"});
    };
    add_bound(" >= ", symbol.spec.min);
    add_bound(" <= ", symbol.spec.max);
  }
  // The guards are read against the bounds, so outside those they say nothing.
  answer.rejected_by = rejecting(guards, answer.sizes);
  if (answer.rejected_by.empty()) {
    answer.rejected_by = rejecting(report.guards, answer.sizes, &answer.unchecked);
    if (!answer.rejected_by.empty()) try_at_sizes(answer, options);
  }
  if (answer.rejected_by.empty() && !answer.rerun) {
    answer.rejected_by = rejecting(report.asserts, answer.sizes);
  }
  if (report.asks_exporter) {
    answer.exporter_rejected_by =
        rejecting(report.exporter.guards, answer.sizes, &answer.unchecked);
  }
  return answer;
}

RangeAnswer SizeQuestions::answer_range(const InferReport& report) const {
  Constraints constraints;
  for (const SymbolBounds& asked : ranges_) {
    constraints.ranges.push_back({report.env.find_symbol(asked.symbol)->value, asked.bounds});
  }
  const Naming naming = as_json_ ? Naming::by_name : report.conventions.naming;
  const auto check = [&](const std::vector<Guard>& guards) {
    return check_constraints(report.env, constraints, guards, naming);
  };
  RangeAnswer answer{check(report.guards)};
  if (report.asks_exporter) answer.exporter = check(report.exporter.guards);
  answer.sizes_hold = answer.graph.violations.empty() ||
                      (!report.sizes_only && check(report.env.size_guards()).violations.empty());
  return answer;
}

void SizeQuestions::answer_fit(InferReport& report, const InferOptions& options) const {
  FitAnswer answer{fit_->over, fit_->bytes, answer_at(report, options, at_).rerun};
  const Inference& inference = answer.rerun ? answer.rerun->inference : report.inference;
  FitQuestion question = *fit_;
  if (report.asks_exporter) question.guards = inference.exporter_guards().guards;
  answer.fit = (answer.rerun ? Costs(inference) : report.costs->costs).fit(question);
  answer.by_exporter = std::ranges::any_of(question.guards, [&](const Guard& guard) {
    return answer.fit.limited_by && answer.fit.limited_by->condition.identical(guard.condition);
  });
  std::vector<SymbolBounds> found;
  for (const SymbolValue& size : answer.fit.at) {
    if (const auto* number = std::get_if<std::int64_t>(&size.value))
      found.push_back({size.name, {*number, *number}});
  }
  if (answer.fit.size) report.at = answer_at(report, options, found);
  report.fit = std::move(answer);
}

void SizeQuestions::answer(InferReport& report, const InferOptions& options) const {
  if (fit_) {
    answer_fit(report, options);
  } else if (asks_at_) {
    report.at = answer_at(report, options, at_);
  }
  if (asks_range_) report.range = answer_range(report);
}

}  // namespace symshape::cli

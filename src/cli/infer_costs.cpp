#include "cli/infer_costs.hpp"

#include <algorithm>
#include <span>
#include <symshape/named_parts.hpp>

#include "cli/byte_counts.hpp"

namespace symshape::cli {
namespace {

using Figure = std::optional<SymInt>;

constexpr const char* kNotCounted = "the allocator's and the kernels' own overhead is not counted";

/// The costs as formulas, or with the sizes of `--at` put in.
class CostView {
 public:
  CostView(const InferReport& report, ShowValue show, bool at_sizes)
      : report_(report),
        show_(std::move(show)),
        sizes_(at_sizes ? &report.at->sizes : nullptr),
        rerun_(at_sizes ? report.at->rerun.get() : nullptr),
        costs_(rerun_ != nullptr ? Costs(rerun_->inference) : report.costs->costs) {}

  const Costs& costs() const { return costs_; }

  Figure value(const Figure& figure) const {
    if (!figure || sizes_ == nullptr) return figure;
    return value_at(rerun_ != nullptr ? rerun_->env : report_.env, *figure, *sizes_).as_int();
  }

  std::string text(SymInt value) const {
    return rerun_ != nullptr ? str_with_parts(rerun_->env, value) : show_(value);
  }

  /// Where the peak is a number, just the first that reaches it.
  std::vector<MemoryPeak> peaks() const {
    const Figure highest = value(costs_.total().peak_bytes);
    for (const MemoryPeak& peak : costs_.peaks()) {
      if (highest && highest->identical(value(peak.bytes).value_or(0))) return {peak};
    }
    return costs_.peaks();
  }

 private:
  const InferReport& report_;
  ShowValue show_;
  const Assignment* sizes_;
  InferRun* rerun_;
  Costs costs_;
};

bool runs_at_sizes(const InferReport& report) {
  return report.at && report.at->rejected_by.empty();
}

class CostText {
 public:
  CostText(TextSections& out, const InferReport& report, const ShowValue& show)
      : out_(out), report_(report), view_(report, show, runs_at_sizes(report)) {}

  void write() {
    const Costs& costs = view_.costs();
    const auto doubt = [](const Figure& figure, const std::vector<std::string>& notes) {
      return std::string(figure && !notes.empty() ? "at most " : "");
    };
    const Figure& flops = costs.total().flops;
    const Figure& peak = costs.total().peak_bytes;
    const std::vector<MemoryPeak> terms = view_.peaks();
    const std::string highest =
        terms.size() > 1 ? "the greatest of those below" : exactly(peak, "B");
    out_.section(runs_at_sizes(report_) ? "costs at these sizes" : "costs",
                 {{"flops", doubt(flops, costs.flops_notes()) + exactly(flops, "FLOP")},
                  {"peak bytes", doubt(peak, costs.memory_notes()) + highest},
                  {"weight bytes", exactly(costs.total().weight_bytes, "B")},
                  {"input bytes", exactly(costs.input_bytes(), "B")}});
    for (const std::string& note : costs.flops_notes()) out_.lines("note on flops: " + note, 2);
    for (const std::string& note : costs.memory_notes()) out_.lines("note on bytes: " + note, 2);
    peaks(terms);
    if (report_.all) parts();
  }

 private:
  std::string exactly(const Figure& figure, std::string_view unit) const {
    const Figure value = view_.value(figure);
    if (!value) return "not known";
    const bool is_large = value->kind() == SymKind::constant && value->str().size() > 3;
    return view_.text(*value) + (is_large ? " (" + with_unit(*value, unit) + ")" : "");
  }

  std::string roughly(const Figure& figure, std::string_view unit) const {
    const Figure value = view_.value(figure);
    if (!value) return "not known";
    return value->kind() == SymKind::constant ? with_unit(*value, unit) : view_.text(*value);
  }

  void peaks(const std::vector<MemoryPeak>& terms) {
    constexpr std::size_t kMostNames = 8;
    const Graph& graph = report_.graph;
    if (!terms.empty()) out_.heading(terms.size() == 1 ? "the peak" : "the peak is one of");
    for (const MemoryPeak& peak : terms) {
      const std::size_t count = peak.tensors.size();
      const std::size_t shown = report_.all ? count : std::min(count, kMostNames);
      const std::string names = joined(std::span(peak.tensors).first(shown),
                                       [&](ValueId id) { return graph.value(id).name; });
      const std::string more =
          shown < count ? " and " + std::to_string(count - shown) + " more" : "";
      if (terms.size() > 1) out_.lines(exactly(peak.bytes, "B"), 2);
      out_.lines("at node " + graph.node(peak.node)->location.name + ", holding " + names + more,
                 terms.size() > 1 ? 4 : 2);
    }
  }

  std::string summary(const CostFigures& figures) const {
    return "flops " + roughly(figures.flops, "FLOP") + "; peak " +
           roughly(figures.peak_bytes, "B") + "; weights " + roughly(figures.weight_bytes, "B");
  }

  void parts() {
    std::vector<Row> rows;
    for (const ModuleCosts& module : view_.costs().by_module())
      rows.emplace_back(module.module, summary(module.figures));
    if (!rows.empty()) out_.section("costs by module", rows);
    rows.clear();
    for (const NodeCosts& node : view_.costs().by_node())
      rows.emplace_back(report_.graph.node(node.node)->location.name, summary(node.figures));
    out_.section("costs by node", rows);
  }

  TextSections& out_;
  const InferReport& report_;
  CostView view_;
};

class CostJson {
 public:
  CostJson(io::JsonWriter& out, const InferReport& report, const ShowValue& show, bool at_sizes)
      : out_(out), report_(report), view_(report, show, at_sizes) {}

  void write_members() {
    const Costs& costs = view_.costs();
    figures(costs.total());
    figure("input_bytes", costs.input_bytes());
    out_.key("flops_notes").array(costs.flops_notes());
    out_.key("memory_notes").array(costs.memory_notes());
    out_.key("peaks").begin_array();
    for (const MemoryPeak& peak : view_.peaks()) {
      begin_node(peak.node);
      figure("bytes", peak.bytes);
      out_.key("tensors").begin_array();
      for (const ValueId id : peak.tensors) out_.value(report_.graph.value(id).name);
      out_.end_array().end_object();
    }
    out_.end_array();
    if (report_.all) parts();
  }

 private:
  void figure(std::string_view key, const Figure& figure) {
    const Figure value = view_.value(figure);
    out_.key(key);
    if (!value) {
      out_.null();
    } else if (value->kind() == SymKind::constant) {
      out_.raw(value->str());
    } else {
      out_.value(view_.text(*value));
    }
  }

  void figures(const CostFigures& all) {
    figure("flops", all.flops);
    figure("peak_bytes", all.peak_bytes);
    figure("weight_bytes", all.weight_bytes);
  }

  void begin_node(NodeId id) {
    out_.begin_object().field("node", report_.graph.node(id)->location.name);
  }

  void parts() {
    out_.key("modules").begin_array();
    for (const ModuleCosts& module : view_.costs().by_module()) {
      out_.begin_object().field("module", module.module);
      figures(module.figures);
      out_.end_object();
    }
    out_.end_array().key("nodes").begin_array();
    for (const NodeCosts& node : view_.costs().by_node()) {
      begin_node(node.node);
      out_.field("module", node.module);
      figures(node.figures);
      out_.end_object();
    }
    out_.end_array();
  }

  io::JsonWriter& out_;
  const InferReport& report_;
  CostView view_;
};

void write_fit(io::JsonWriter& out, const FitAnswer& answer) {
  const Fit& fit = answer.fit;
  out.key("fit").begin_object().field("over", answer.over).field("limit_bytes", answer.bytes);
  out.field("size", fit.size).field("bytes", fit.size ? std::optional(fit.bytes) : std::nullopt);
  out.field("limited_by_memory", fit.limited_by_memory);
  if (fit.limited_by) {
    out.key("limited_by").begin_object().field("guard", fit.limited_by->condition.str());
    out.field("origin", fit.limited_by->origin).end_object();
  }
  out.field("note", kNotCounted).end_object();
}

}  // namespace

void write_costs(TextSections& out, const InferReport& report, const ShowValue& show) {
  CostText(out, report, show).write();
}

void write_fit(TextSections& out, const InferReport& report) {
  const FitAnswer& answer = *report.fit;
  const Fit& fit = answer.fit;
  const std::string memory = with_unit(answer.bytes, "B");
  if (fit.size) {
    out.heading("the largest " + answer.over + " that fits " + memory + " is " +
                std::to_string(*fit.size));
    out.lines("weights, inputs and peak take " + with_unit(fit.bytes, "B"), 2);
  } else {
    out.heading("no " + answer.over +
                (fit.limited_by_memory ? " that the guards accept fits " + memory
                                       : " is accepted at the other sizes"));
  }
  if (fit.limited_by) {
    ShapeEnv& env = answer.rerun ? answer.rerun->env : report.env;
    out.lines((fit.size ? "what limits it is " : "the guard in the way is ") +
                  env.str(fit.limited_by->condition, report.conventions.naming) + ", from " +
                  fit.limited_by->origin,
              2);
    if (answer.by_exporter) out.lines("--no-exporter-guards asks about the graph alone", 2);
  } else if (fit.size && !fit.limited_by_memory) {
    out.lines("nothing limits it, and the search ends there", 2);
  }
  out.lines(kNotCounted, 2);
}

void write_costs(io::JsonWriter& out, const InferReport& report, const ShowValue& show) {
  out.key("costs").begin_object();
  CostJson(out, report, show, false).write_members();
  if (runs_at_sizes(report)) {
    out.key("at").begin_object();
    CostJson(out, report, show, true).write_members();
    out.end_object();
  }
  out.end_object();
  if (report.fit) write_fit(out, *report.fit);
}

}  // namespace symshape::cli

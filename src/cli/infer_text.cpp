#include <symshape/named_parts.hpp>
#include <symshape/onnx.hpp>
#include <utility>

#include "cli/infer_costs.hpp"
#include "cli/infer_report.hpp"
#include "cli/targets.hpp"
#include "cli/text_sections.hpp"

namespace symshape::cli {
namespace {

PartOptions text_parts(const InferReport& report) {
  return {.longest = 400, .naming = report.conventions.naming};
}

class TextReport : TextSections {
 public:
  explicit TextReport(const InferReport& report)
      : report_(report), env_(&report.env), parts_(report.env, text_parts(report)) {}

  std::string write() {
    const Inference& inference = report_.inference;
    if (report_.fit) write_fit(*this, report_);
    if (report_.at) {
      at(*report_.at);
    } else {
      symbols();
      shapes(inference, nullptr);
    }
    guards("guards", report_.guards, false);
    if (!report_.asserts.empty()) guards("run-time assertions", report_.asserts, true);
    if (report_.conventions.may_be_traced) exporter_guards();
    warn_of(inference.assumed(),
            "without a rule, these took their results from the file's metadata" + doubt(true));
    warn_of(inference.unchecked(),
            "an input of these has an unknown rank, so they may fail where the guards accept");
    open_calls(inference);
    if (report_.costs) write_costs(*this, report_, [&](const SymValue& v) { return show(v); });
    if (report_.range) range(*report_.range);
    if (report_.verification) verification(*report_.verification);
    named_parts();
    return take();
  }

 private:
  std::string show(const SymValue& value) {
    return env_ == &report_.env ? parts_.str(value)
                                : str_with_parts(*env_, value, text_parts(report_));
  }

  void named_parts() {
    std::vector<Row> rows;
    for (const NamedPart& part : parts_.parts())
      rows.emplace_back(part.name + " = " + part.text, "");
    if (!rows.empty()) section("where", rows);
  }

  std::string show_dims(const Dims& dims) {
    return "[" + joined(dims, [&](SymInt entry) { return show(entry); }) + "]";
  }

  std::string show_value(const Value& value, bool with_strides) {
    if (value.kind() == Value::Kind::boolean) return show(value.as_bool());
    if (value.kind() == Value::Kind::integer) return show(value.as_int());
    if (value.kind() == Value::Kind::floating) return show(value.as_float());
    if (value.is_list()) {
      const auto item = [&](const Value& entry) { return show_value(entry, with_strides); };
      return "[" + joined(value.as_list(), item) + "]";
    }
    if (!value.is_tensor()) return value.str();
    const Tensor& tensor = value.as_tensor();
    if (tensor.kind() > TensorKind::sizes_only) return tensor.str();
    std::string text = std::string(name(tensor.dtype())) + show_dims(tensor.sizes());
    if (!with_strides || report_.sizes_only) return text;
    if (!tensor.layout().promised ||
        env_->known(is_contiguous(tensor.layout()), Effort::built_in) != Truth::yes) {
      text += " strides " + show_dims(tensor.strides());
    }
    if (!tensor.storage_offset().is(0)) text += " offset " + show(tensor.storage_offset());
    return text + caveats(tensor);
  }

  void warn_of(const std::vector<NodeReport>& nodes, const std::string& why) {
    std::vector<Row> rows;
    for (const NodeReport& node : nodes) rows.emplace_back(node.name, node.target);
    if (!rows.empty()) section("warning: " + why, rows);
  }

  void open_calls(const Inference& inference) {
    std::vector<Row> rows;
    for (const auto& [name, value] : inference.values()) {
      if (value.is_tensor() && may_fail(value.as_tensor()))
        rows.emplace_back(name, show_value(value, false));
    }
    if (rows.empty()) return;
    section("warning: these need certain strides where a back end chooses them, and may fail",
            rows);
  }

  void symbols() {
    std::vector<Row> rows;
    for (const SymbolInfo& symbol : env_->symbols()) {
      const SymbolSpec& spec = symbol.spec;
      const Source& source = symbol.is_float ? symbol.float_spec.source : spec.source;
      std::string text = symbol.is_float ? "any float" : "any integer";
      if (spec.min && spec.max) {
        text = show(*spec.min) + " to " + show(*spec.max);
      } else if (spec.min || spec.max) {
        text = spec.min ? "at least " + show(*spec.min) : "at most " + show(*spec.max);
      }
      if (spec.hint) {
        text += ", traced at " + std::to_string(*spec.hint);
      } else if (!symbol.origin.empty()) {
        text += ", from the data of " + symbol.origin;
      }
      const bool by_name = report_.conventions.naming == Naming::by_name;
      if (by_name && source && !symbol.depends_on_data) text += ", from " + plainly_spelt(source);
      rows.emplace_back(source && !by_name ? source.str() : symbol.name, text);
    }
    section("symbols", rows);
  }

  void values(const std::string& title, const std::vector<NamedValue>& all, const Assignment* at) {
    std::vector<Row> rows;
    for (const auto& [name, value] : all) {
      rows.emplace_back(
          name.empty() ? "(constant)" : name,
          show_value(at != nullptr ? value_at(*env_, value, *at) : value, report_.all));
    }
    section(title, rows);
  }

  void shapes(const Inference& inference, const Assignment* at) {
    values("inputs", inference.inputs(), at);
    if (report_.all) values("values", inference.values(), at);
    values("outputs", inference.outputs(), at);
    for (const auto& [title, role] :
         {std::pair("mutations", Role::mutation), std::pair("gradients", Role::gradient)}) {
      std::vector<NamedValue> owned;
      for (const OwnedOutput& output : inference.outputs(role))
        owned.push_back({output.owner, output.value});
      if (!owned.empty()) values(title, owned, at);
    }
    std::vector<Row> written;
    for (const std::string& name : inference.written_inputs()) written.emplace_back(name, "");
    if (!written.empty())
      section("written inputs (each must share memory with no other input)", written);
  }

  std::vector<Row> rows_of(const std::vector<Guard>& guards, bool with_origins) {
    std::vector<Row> rows;
    for (const Guard& guard : guards) {
      const std::string start = guard.layout_only ? "for a layout only, from " : "from ";
      rows.emplace_back(show(guard.condition), with_origins ? start + guard.origin : "");
    }
    return rows;
  }

  void explain(const NodeReport& node, bool innermost) {
    const auto argument = [&](const NamedValue& entry) {
      return (entry.name.empty() ? "" : entry.name + "=") + show_value(entry.value, true);
    };
    const std::string call = node.target + "(" + joined(node.arguments, argument) + ")";
    lines((innermost ? "added by  " : "inside    ") + node.name + " = " + call, 4);
    if (!innermost) return;
    if (!node.module.empty()) lines("module    " + node.module, 4);
    lines(node.stack_trace, 6);
  }

  void guards(const std::string& title, const std::vector<Guard>& guards, bool at_run_time) {
    if (!report_.why || guards.empty()) return section(title, rows_of(guards, true));
    heading(title);
    const std::vector<Guard> recorded = recorded_by_origin(*env_, at_run_time);
    for (const Guard& guard : guards) {
      lines(show(guard.condition) + (guard.layout_only ? "  (for a layout only)" : ""), 2);
      for (const Guard& raw : recorded_as(recorded, guard)) {
        if (raw.text != guard.text) lines("asked as  " + show(raw.condition), 4);
      }
      const std::vector<NodeReport> nodes = report_.inference.nodes_of(guard.node);
      if (nodes.empty()) lines("added by  " + guard.origin, 4);
      for (const NodeReport& node : nodes) explain(node, &node == &nodes.front());
    }
  }

  void exporter_guards() {
    std::vector<Row> rows = rows_of(report_.exporter.guards, false);
    for (const std::string& code : report_.exporter.unread)
      rows.emplace_back(code, "(not checked)");
    if (!report_.exporter.recorded) rows.emplace_back("not recorded in this file", "");
    section("the exporter's guards (outside them the graph may not be the model)", rows);
  }

  /// What to add to an answer that takes the exporter's guards to hold.
  std::string doubt(bool leans_on_them) const {
    if (!leans_on_them) return "";
    if (!report_.exporter.recorded)
      return " (the exporter's guards are not recorded, and may reject)";
    return report_.exporter.unread.empty() ? ""
                                           : " (some of the exporter's guards are not checked)";
  }

  void at(const AtAnswer& answer) {
    const std::string sizes = joined(answer.sizes, [&](const SymbolValue& size) {
      return show(env_->find_symbol(size.name)->value) + " = " +
             std::to_string(std::get<std::int64_t>(size.value));
    });
    const std::string place = sizes.empty() ? "at the traced sizes" : "at " + sizes;
    if (!answer.rejected_by.empty()) {
      return section("rejected " + place + " by", rows_of(answer.rejected_by, true));
    }
    heading(place + doubt(report_.asks_exporter));
    if (answer.rerun) env_ = &answer.rerun->env;
    shapes(answer.rerun ? answer.rerun->inference : report_.inference, &answer.sizes);
    env_ = &report_.env;
    if (!answer.beyond.empty()) {
      section("the graph runs here, though in another way than under",
              rows_of(answer.beyond, true));
    }
    if (!answer.unchecked.empty()) {
      section("not checked, for want of a size", rows_of(answer.unchecked, false));
    }
    if (!answer.exporter_rejected_by.empty()) {
      section("rejected: the graph runs here, but may not be the model; the exporter needs",
              rows_of(answer.exporter_rejected_by, false));
    }
  }

  void range(const RangeAnswer& answer) {
    if (!answer.graph.violations.empty()) {
      heading(
          answer.sizes_hold
              ? "the graph runs on the whole range, but its layouts do not hold; see --sizes-only"
              : "the graph does not hold on the whole range");
      lines(answer.graph.text, 2);
    } else if (!answer.exporter.violations.empty()) {
      heading("the graph runs on the whole range, but the exporter's guards do not hold on it");
      lines(answer.exporter.text, 2);
    } else {
      heading("the graph holds on the whole range" + doubt(report_.asks_exporter));
    }
  }

  void differences(const std::string& title, const std::vector<Verification::Difference>& all) {
    std::vector<Row> rows;
    for (const Verification::Difference& one : all) {
      rows.emplace_back(one.value, one.part + " is " + one.inferred + ", stored as " + one.stored);
    }
    if (!rows.empty()) section(title, rows);
  }

  void verification(const Verification& result) {
    if (result.compared == 0) return heading("the file stores no metadata to verify against");
    heading("compared " + counted(result.compared, "value") + " with the file's metadata: " +
            counted(result.differences.size(), "difference") + doubt(true));
    differences("differences", result.differences);
    differences("neither proved equal nor shown to differ", result.undecided);
  }

  const InferReport& report_;
  /// Of the values that are being shown.
  ShapeEnv* env_;
  PartPrinter parts_;
};

}  // namespace

std::string to_text(const InferReport& report) { return TextReport(report).write(); }

}  // namespace symshape::cli

#include <symshape/named_parts.hpp>

#include "cli/infer_costs.hpp"
#include "cli/infer_report.hpp"
#include "cli/symbols.hpp"
#include "io/json_writer.hpp"
#include "tensor/tensor_json.hpp"

namespace symshape::cli {
namespace {

// Far above what real models need, so that a reader of theirs can do without `parts`.
constexpr PartOptions kJsonParts{.longest = 2000};

class JsonReport {
 public:
  JsonReport(const InferReport& report, std::string& text) : report_(report), out_(text) {}

  void write() {
    const Inference& inference = report_.inference;
    out_.begin_object();
    write_symbols(out_, report_.env,
                  {.plain_sources = report_.conventions.naming == Naming::by_name});
    values("inputs", inference.inputs());
    values("values", inference.values());
    out_.key("outputs").begin_array();
    for (const NamedValue& output : inference.outputs()) {
      out_.value(output.name.empty() ? std::nullopt : std::optional(output.name));
    }
    out_.end_array();
    owned_outputs("mutations", Role::mutation);
    owned_outputs("gradients", Role::gradient);
    if (const std::vector<std::string> written = inference.written_inputs(); !written.empty()) {
      out_.key("written_inputs").array(written);
    }
    conditions("guards", report_.guards);
    out_.key("layout_only_guards").begin_array();
    for (const Guard& guard : report_.guards) {
      if (guard.layout_only) out_.value(show(guard));
    }
    out_.end_array();
    if (report_.exporter.recorded) {
      conditions("exporter_guards", report_.exporter.guards);
    } else {
      out_.key("exporter_guards").null();
    }
    if (!report_.exporter.unread.empty()) {
      out_.key("unread_exporter_guards").array(report_.exporter.unread);
    }
    conditions("asserts", report_.asserts);
    if (const std::vector<NodeReport> assumed = inference.assumed(); !assumed.empty()) {
      nodes("assumed", assumed);
    }
    if (const std::vector<NodeReport> unchecked = inference.unchecked(); !unchecked.empty()) {
      nodes("unchecked", unchecked);
    }
    if (report_.why) why();
    if (report_.at) at(*report_.at);
    if (report_.range) range(*report_.range);
    if (report_.verification) verification(*report_.verification);
    if (report_.costs) write_costs(out_, report_, [&](const SymValue& v) { return show(v); });
    named_parts();
    out_.field("nodes", report_.graph.node_count());
    out_.key("seconds").begin_object();
    out_.field("read", report_.read_seconds).field("infer", report_.infer_seconds);
    if (report_.costs) out_.field("costs", report_.costs->seconds);
    out_.end_object().end_object();
  }

 private:
  std::string show(const SymValue& value) {
    return env_ == &report_.env ? parts_.str(value) : str_with_parts(*env_, value, kJsonParts);
  }

  std::string show(const Guard& guard) {
    const bool is_plain =
        guard.text.size() <= kJsonParts.longest && guard.text.find(';') == std::string::npos;
    return is_plain ? guard.text : show(guard.condition);
  }

  void named_parts() {
    const std::vector<NamedPart> parts = parts_.parts();
    if (parts.empty()) return;
    out_.key("parts").begin_object();
    for (const NamedPart& part : parts) out_.field(part.name, part.text);
    out_.end_object();
  }

  void scalar(const Value& value) {
    if (value.kind() == Value::Kind::integer) {
      tensors_.integer(value.as_int());
    } else if (value.kind() == Value::Kind::floating && value.as_float().is_concrete()) {
      out_.value(value.as_float().concrete());
    } else if (value.kind() == Value::Kind::boolean && value.as_bool().is_concrete()) {
      out_.value(value.as_bool().is(true));
    } else if (value.kind() == Value::Kind::floating) {
      out_.value(show(value.as_float()));
    } else if (value.kind() == Value::Kind::boolean) {
      out_.value(show(value.as_bool()));
    } else if (value.is_none()) {
      out_.null();
    } else {
      out_.value(value.str());
    }
  }

  void sizes_and_dtype(const Tensor& tensor) {
    if (tensor.kind() == TensorKind::unranked) {
      out_.key("sizes").null();
    } else if (tensor.kind() == TensorKind::sequence) {
      out_.field("container", "sequence").key("length");
      tensors_.integer(tensor.size(0));
    } else if (tensor.kind() == TensorKind::optional) {
      out_.field("container", "optional");
    } else {
      tensors_.integers("sizes", tensor.sizes());
    }
    out_.field("dtype", name(tensor.dtype()));
  }

  void describe(const Value& value) {
    out_.begin_object();
    if (value.is_tensor() && report_.sizes_only) {
      sizes_and_dtype(value.as_tensor());
    } else if (value.is_tensor()) {
      tensors_.members(value.as_tensor());
    } else if (value.is_list()) {
      out_.key("items").begin_array();
      for (const Value& item : value.as_list()) describe(item);
      out_.end_array();
    } else {
      out_.key("value");
      scalar(value);
    }
    out_.end_object();
  }

  void values(std::string_view key, const std::vector<NamedValue>& values) {
    out_.key(key).begin_object();
    for (const auto& [name, value] : values) {
      out_.key(name);
      describe(value);
    }
    out_.end_object();
  }

  void owned_outputs(std::string_view key, Role role) {
    const std::vector<OwnedOutput> outputs = report_.inference.outputs(role);
    if (outputs.empty()) return;
    out_.key(key).begin_object();
    for (const OwnedOutput& output : outputs) out_.field(output.owner, output.name);
    out_.end_object();
  }

  void conditions(std::string_view key, const std::vector<Guard>& guards) {
    out_.key(key).begin_array();
    for (const Guard& guard : guards) out_.value(show(guard));
    out_.end_array();
  }

  void with_origins(std::string_view key, const std::vector<Guard>& guards) {
    out_.key(key).begin_array();
    for (const Guard& guard : guards) {
      out_.begin_object().field("guard", show(guard)).field("origin", guard.origin).end_object();
    }
    out_.end_array();
  }

  void assignment(std::string_view key, const Assignment& sizes) {
    out_.key(key).begin_object();
    for (const SymbolValue& size : sizes) {
      std::visit([&](auto number) { out_.field(size.name, number); }, size.value);
    }
    out_.end_object();
  }

  void nodes(std::string_view key, const std::vector<NodeReport>& nodes) {
    out_.key(key).begin_array();
    for (const NodeReport& node : nodes) {
      out_.begin_object().field("node", node.name).field("target", node.target);
      if (!node.module.empty()) out_.field("module", node.module);
      if (!node.stack_trace.empty()) out_.field("stack_trace", node.stack_trace);
      out_.end_object();
    }
    out_.end_array();
  }

  void why() {
    out_.key("why").begin_array();
    for (const bool at_run_time : {false, true}) {
      const std::vector<Guard> recorded = recorded_by_origin(report_.env, at_run_time);
      for (const Guard& guard : at_run_time ? report_.asserts : report_.guards) {
        out_.begin_object().field("guard", show(guard)).field("origin", guard.origin);
        out_.field("layout_only", guard.layout_only);
        conditions("recorded", recorded_as(recorded, guard));
        nodes("nodes", report_.inference.nodes_of(guard.node));
        out_.end_object();
      }
    }
    out_.end_array();
  }

  void leans_on_exporter(bool leans) {
    if (leans && !report_.exporter.recorded) out_.field("exporter_guards", "not recorded");
  }

  void at(const AtAnswer& answer) {
    out_.key("at").begin_object();
    assignment("sizes", answer.sizes);
    out_.field("accepted", answer.accepted());
    with_origins("rejected_by", answer.rejected_by);
    if (!answer.failure.empty()) out_.field("failure", answer.failure);
    if (!answer.beyond.empty()) with_origins("beyond", answer.beyond);
    if (!answer.unchecked.empty()) conditions("unchecked", answer.unchecked);
    leans_on_exporter(report_.asks_exporter);
    conditions("exporter_rejected_by", answer.exporter_rejected_by);
    if (answer.rejected_by.empty()) {
      std::vector<NamedValue> all =
          (answer.rerun ? answer.rerun->inference : report_.inference).values();
      if (answer.rerun) env_ = &answer.rerun->env;
      for (NamedValue& entry : all) entry.value = value_at(*env_, entry.value, answer.sizes);
      values("values", all);
      env_ = &report_.env;
    }
    out_.end_object();
  }

  void constraints(const ConstraintReport& report, bool holds) {
    out_.field("holds", holds).key("violations").begin_array();
    for (const Violation& violation : report.violations) {
      out_.begin_object().field("guard", violation.guard).field("origin", violation.origin);
      if (violation.input) assignment("at", *violation.input);
      out_.end_object();
    }
    out_.end_array().key("fix").array(report.fix);
  }

  void range(const RangeAnswer& answer) {
    out_.key("range").begin_object();
    constraints(answer.graph, answer.holds());
    out_.field("sizes_hold", answer.sizes_hold);
    leans_on_exporter(report_.asks_exporter);
    out_.key("exporter").begin_object();
    constraints(answer.exporter, answer.exporter.violations.empty());
    out_.end_object().end_object();
  }

  void differences(std::string_view key, const std::vector<Verification::Difference>& all) {
    out_.key(key).begin_array();
    for (const Verification::Difference& one : all) {
      out_.begin_object().field("value", one.value).field("part", one.part);
      out_.field("inferred", one.inferred).field("stored", one.stored).end_object();
    }
    out_.end_array();
  }

  void verification(const Verification& result) {
    out_.key("verify").begin_object().field("compared", result.compared);
    leans_on_exporter(true);
    differences("differences", result.differences);
    differences("undecided", result.undecided);
    out_.end_object();
  }

  const InferReport& report_;
  io::JsonWriter out_;
  /// Of the values that are being written.
  ShapeEnv* env_ = &report_.env;
  PartPrinter parts_{report_.env, kJsonParts};
  detail::TensorWriter tensors_{out_, [this](SymInt value) { return show(value); }};
};

}  // namespace

std::string to_json(const InferReport& report) {
  std::string text;
  JsonReport(report, text).write();
  text += '\n';
  return text;
}

}  // namespace symshape::cli

#include "cli/infer_report.hpp"
#include "cli/output.hpp"
#include "cli/symbols.hpp"
#include "io/json_writer.hpp"

namespace symshape::cli {
namespace {

class JsonReport {
 public:
  JsonReport(const InferReport& report, std::string& text) : report_(report), out_(text) {}

  void write() {
    const Inference& inference = report_.inference;
    out_.begin_object();
    write_symbols(out_, report_.env);
    values("inputs", inference.inputs());
    values("values", inference.values());
    out_.key("outputs").begin_array();
    for (const NamedValue& output : inference.outputs()) {
      out_.value(output.name.empty() ? std::nullopt : std::optional(output.name));
    }
    out_.end_array();
    conditions("guards", report_.guards);
    conditions("exporter_guards", report_.exporter.guards);
    if (!report_.exporter.unread.empty()) {
      out_.key("unread_exporter_guards").array(report_.exporter.unread);
    }
    conditions("asserts", report_.asserts);
    if (const std::vector<NodeReport> assumed = inference.assumed(); !assumed.empty()) {
      nodes("assumed", assumed);
    }
    if (report_.why) why();
    if (report_.at) at(*report_.at);
    if (report_.range) range(*report_.range);
    if (report_.verification) verification(*report_.verification);
    out_.field("nodes", report_.graph.node_count());
    out_.key("seconds").begin_object();
    out_.field("read", report_.read_seconds).field("infer", report_.infer_seconds);
    out_.end_object().end_object();
  }

 private:
  // A few expressions make up most of a graph's layouts, and printing one is slow.
  void integer(SymInt value) {
    constexpr std::size_t kRemembered = 64;
    if (value.is_concrete()) return write_int(out_, value);
    for (const auto& [known, text] : printed_) {
      if (known.identical(value)) return void(out_.value(text));
    }
    if (printed_.size() == kRemembered) printed_.clear();
    out_.value(printed_.emplace_back(value, value.str()).second);
  }

  void dims(std::string_view key, const Dims& dims) {
    out_.key(key).begin_array();
    for (const SymInt entry : dims) integer(entry);
    out_.end_array();
  }

  void scalar(const Value& value) {
    if (value.kind() == Value::Kind::integer) {
      integer(value.as_int());
    } else if (value.kind() == Value::Kind::floating && value.as_float().is_concrete()) {
      out_.value(value.as_float().concrete());
    } else if (value.kind() == Value::Kind::boolean && value.as_bool().is_concrete()) {
      out_.value(value.as_bool().is(true));
    } else if (value.is_none()) {
      out_.null();
    } else {
      out_.value(value.str());
    }
  }

  void values(std::string_view key, const std::vector<NamedValue>& values) {
    out_.key(key).begin_object();
    for (const auto& [name, value] : values) {
      out_.key(name).begin_object();
      if (value.is_tensor()) {
        const Tensor& tensor = value.as_tensor();
        dims("sizes", tensor.sizes());
        dims("strides", tensor.strides());
        out_.key("storage_offset");
        integer(tensor.storage_offset());
        out_.field("dtype", symshape::name(tensor.dtype()));
      } else {
        out_.key("value");
        scalar(value);
      }
      out_.end_object();
    }
    out_.end_object();
  }

  void conditions(std::string_view key, const std::vector<Guard>& guards) {
    out_.key(key).begin_array();
    for (const Guard& guard : guards) out_.value(guard.text);
    out_.end_array();
  }

  void with_origins(std::string_view key, const std::vector<Guard>& guards) {
    out_.key(key).begin_array();
    for (const Guard& guard : guards) {
      out_.begin_object().field("guard", guard.text).field("origin", guard.origin).end_object();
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
        out_.begin_object().field("guard", guard.text).field("origin", guard.origin);
        conditions("recorded", recorded_as(recorded, guard));
        nodes("nodes", report_.inference.nodes_of(guard.origin));
        out_.end_object();
      }
    }
    out_.end_array();
  }

  void at(const AtAnswer& answer) {
    out_.key("at").begin_object();
    assignment("sizes", answer.sizes);
    out_.field("accepted", answer.rejected_by.empty());
    with_origins("rejected_by", answer.rejected_by);
    conditions("exporter_rejected_by", answer.exporter_rejected_by);
    if (answer.rejected_by.empty()) {
      std::vector<NamedValue> all = report_.inference.values();
      for (NamedValue& entry : all) entry.value = value_at(report_.env, entry.value, answer.sizes);
      values("values", all);
    }
    out_.end_object();
  }

  void constraints(const ConstraintReport& report) {
    out_.field("holds", report.violations.empty()).key("violations").begin_array();
    for (const Violation& violation : report.violations) {
      out_.begin_object().field("guard", violation.guard).field("origin", violation.origin);
      if (violation.input) assignment("at", *violation.input);
      out_.end_object();
    }
    out_.end_array().key("fix").array(report.fix);
  }

  void range(const RangeAnswer& answer) {
    out_.key("range").begin_object();
    constraints(answer.graph);
    out_.key("exporter").begin_object();
    constraints(answer.exporter);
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
    differences("differences", result.differences);
    differences("undecided", result.undecided);
    out_.end_object();
  }

  const InferReport& report_;
  io::JsonWriter out_;
  std::vector<std::pair<SymInt, std::string>> printed_;
};

}  // namespace

std::string to_json(const InferReport& report) {
  std::string text;
  JsonReport(report, text).write();
  text += '\n';
  return text;
}

}  // namespace symshape::cli

#include "analysis/page/page_data.hpp"

#include <array>
#include <symshape/graph/conventions.hpp>
#include <symshape/named_parts.hpp>
#include <unordered_map>

#include "analysis/fit.hpp"
#include "analysis/module_paths.hpp"
#include "env/access.hpp"
#include "graph/infer/evaluator.hpp"
#include "graph/infer/located.hpp"
#include "graph/mentions.hpp"
#include "io/json_writer.hpp"

namespace symshape::analysis {
namespace {

// A formula is written as its place in the list `formulas`, and an integer as a string, which
// JavaScript does not round.
class PageWriter {
 public:
  PageWriter(const Inference& inference, const PageOptions& options, std::string& text)
      : inference_(inference),
        evaluator_(graph::Evaluator::of(inference)),
        env_(evaluator_.env()),
        graph_(inference.graph()),
        options_(options),
        naming_(conventions(graph_).naming),
        out_(text) {}

  void write() {
    const Costs costs(inference_);
    out_.begin_object().field("title", options_.title);
    if (options_.memory_bytes) out_.field("memory", std::to_string(*options_.memory_bytes));
    symbols();
    fixed_sizes();
    values("inputs", inference_.inputs());
    values("outputs", inference_.outputs());
    guards();
    totals(costs);
    nodes(costs);
    formulas();
    out_.end_object();
  }

 private:
  std::size_t place_of(const SymValue& value) {
    const auto [entry, is_new] = places_.try_emplace(value, formulas_.size());
    if (is_new) formulas_.push_back({value});
    return entry->second;
  }

  /// Of a formula that the page also prints.
  std::size_t printed(const SymValue& value) {
    const std::size_t place = place_of(value);
    formulas_[place].is_printed = true;
    return place;
  }

  void amount(const Amount& value) { value ? out_.value(place_of(*value)) : out_.null(); }

  std::string label_of(const SymbolInfo& symbol) {
    return symbol.is_float ? env_.str(symbol.float_value, naming_)
                           : env_.str(symbol.value, naming_);
  }

  std::string first_value(const SymbolInfo& symbol) {
    if (symbol.is_float) return SymFloat(symbol.float_spec.hint.value_or(0)).str();
    const auto given = std::ranges::find(options_.at, symbol.name, &SymbolValue::name);
    if (given != options_.at.end() && std::holds_alternative<std::int64_t>(given->value))
      return std::to_string(std::get<std::int64_t>(given->value));
    if (symbol.spec.hint) return std::to_string(*symbol.spec.hint);
    detail::Env& env = detail::SymAccess::env(env_);
    return env.solver().example(detail::SymAccess::node(env, symbol.value)).value_or(1).str();
  }

  void symbols() {
    out_.key("symbols").begin_array();
    for (const SymbolInfo& symbol : env_.symbols()) {
      out_.begin_object().field("name", symbol.name).field("label", label_of(symbol));
      out_.field("isFloat", symbol.is_float);
      if (symbol.depends_on_data) {
        out_.field("origin", symbol.origin);
      } else {
        out_.field("value", first_value(symbol));
      }
      if (symbol.spec.min) out_.field("min", printed(*symbol.spec.min));
      if (symbol.spec.max) out_.field("max", printed(*symbol.spec.max));
      out_.end_object();
    }
    out_.end_array();
  }

  void fixed_sizes() {
    const GraphParts& parts = graph_.parts();
    out_.key("fixed").begin_array();
    for (std::size_t i = 0; conventions(graph_).may_be_traced && i < parts.body.inputs.size();
         ++i) {
      if (parts.input_ports[i].role != Role::user) continue;
      for_each_value(parts.body.inputs[i], [&](ValueId id) {
        graph::for_each_place(parts.values[id], [&](const graph::TypePlace& place) {
          if (place.is_size() && place.formula.number())
            out_.value(place.source().str() + " = " + place.formula.str());
        });
      });
    }
    out_.end_array();
  }

  void type_of(const Value& value) {
    out_.begin_object();
    if (value.is_tensor() && value.as_tensor().kind() <= TensorKind::sizes_only) {
      out_.field("dtype", name(value.as_tensor().dtype())).key("sizes").begin_array();
      for (const SymInt size : value.as_tensor().sizes()) out_.value(printed(size));
      out_.end_array();
    } else if (value.is_list()) {
      out_.key("items").begin_array();
      for (const Value& item : value.as_list()) type_of(item);
      out_.end_array();
    } else if (value.kind() == Value::Kind::integer) {
      out_.field("number", printed(value.as_int()));
    } else if (value.kind() == Value::Kind::boolean) {
      out_.field("number", printed(value.as_bool()));
    } else if (value.kind() == Value::Kind::floating) {
      out_.field("number", printed(value.as_float()));
    } else {
      out_.field("text", value.str());
    }
    out_.end_object();
  }

  void values(std::string_view key, const std::vector<NamedValue>& all) {
    out_.key(key).begin_array();
    for (const NamedValue& entry : all) {
      out_.begin_object().field("name", entry.name).key("type");
      type_of(entry.value);
      out_.end_object();
    }
    out_.end_array();
  }

  void guards_of_kind(std::string_view kind, const std::vector<Guard>& all) {
    for (const Guard& guard : all) {
      out_.begin_object().field("kind", guard.layout_only ? "layout" : kind);
      out_.field("formula", printed(guard.condition)).field("origin", guard.origin);
      if (const Node* node = graph_.node(guard.node)) {
        out_.field("node", node->location.name).field("target", node->target);
        out_.field("module", module_path(node->location));
        out_.field("source", graph::innermost_line(node->location.stack_trace));
      }
      out_.end_object();
    }
  }

  void guards() {
    const ExporterGuards exporter = inference_.exporter_guards();
    out_.key("guards").begin_array();
    guards_of_kind("graph", env_.guards());
    guards_of_kind("exporter", exporter.guards);
    guards_of_kind("assertion", env_.asserts());
    guards_of_kind("range", bounds_as_guards(env_));
    out_.end_array();
    out_.field("exporterRecorded", exporter.recorded).key("unread").array(exporter.unread);
  }

  void totals(const Costs& costs) {
    out_.key("costs").begin_object();
    for (const auto& [key, value] :
         {std::pair("flops", costs.total().flops), std::pair("peak", costs.total().peak_bytes),
          std::pair("weights", costs.total().weight_bytes),
          std::pair("inputs", costs.input_bytes())}) {
      out_.field(key, value ? std::optional(printed(*value)) : std::nullopt);
    }
    out_.key("flopsNotes").array(costs.flops_notes());
    out_.key("memoryNotes").array(costs.memory_notes());
    out_.key("peaks").begin_array();
    for (const MemoryPeak& peak : costs.peaks()) {
      out_.begin_object().field("bytes", place_of(peak.bytes));
      out_.field("node", graph_.node(peak.node)->location.name).key("tensors").begin_array();
      for (const ValueId id : peak.tensors) out_.value(graph_.value(id).name);
      out_.end_array().end_object();
    }
    out_.end_array().end_object();
  }

  SymBool where_it_runs(const Node& node) const {
    const Node* parent = graph_.parent(node);
    if (parent == nullptr) return true;
    for (const Region& region : parent->regions) {
      const auto is_it = [&](const Node& other) { return &other == &node; };
      const graph::RegionRuns* runs = evaluator_.runs_of(region);
      if (runs != nullptr && !runs->condition.is(true) && std::ranges::any_of(region.nodes, is_it))
        return where_it_runs(*parent) && runs->condition;
    }
    return where_it_runs(*parent);
  }

  void nodes(const Costs& costs) {
    out_.key("nodes").begin_array();
    for (const NodeCosts& entry : costs.by_node()) {
      const Node& node = *graph_.node(entry.node);
      out_.begin_array().value(node.location.name).value(node.target).value(entry.module);
      amount(entry.figures.flops);
      amount(entry.figures.peak_bytes);
      amount(entry.figures.weight_bytes);
      out_.value(place_of(where_it_runs(node))).begin_array();
      for_each_value(node.result, [&](ValueId id) { type_of(inference_.value(id)); });
      out_.end_array().end_array();
    }
    out_.end_array();
  }

  void part(const Part& part) {
    out_.begin_array();
    if (part.kind == SymKind::constant || part.kind == SymKind::symbol) {
      constexpr std::array kTypes = {"boolean", "integer", "float"};
      out_.value(part.kind == SymKind::symbol ? "symbol" : kTypes[part.value.index()]);
      const auto* real = std::get_if<SymFloat>(&part.value);
      std::string text = std::visit([](const auto& sym) { return sym.str(); }, part.value);
      if (real != nullptr && real->is_concrete()) {
        text.clear();
        io::JsonWriter(text).value(*real->concrete());
      }
      out_.value(text);
    } else {
      out_.value(name(part.kind));
      for (const std::size_t operand : part.operands) out_.value(operand);
    }
    out_.end_array();
  }

  void formulas() {
    std::vector<SymValue> roots;
    for (const Listed& formula : formulas_) roots.push_back(formula.value);
    const Walk walked = walk(roots);
    out_.key("parts").begin_array();
    for (const Part& one : walked.parts) part(one);

    PartPrinter printer(env_, {.longest = 600, .naming = naming_});
    out_.end_array().key("formulas").begin_array();
    for (std::size_t i = 0; i < formulas_.size(); ++i) {
      out_.begin_array().value(walked.roots[i]);
      if (formulas_[i].is_printed) out_.value(printer.str(roots[i]));
      out_.end_array();
    }
    out_.end_array().key("where").begin_array();
    for (const NamedPart& named : printer.parts()) out_.value(named.name + " = " + named.text);
    out_.end_array();
  }

  struct Listed {
    SymValue value;
    bool is_printed = false;
  };

  const Inference& inference_;
  const graph::Evaluator& evaluator_;
  ShapeEnv& env_;
  const Graph& graph_;
  const PageOptions& options_;
  Naming naming_;
  io::JsonWriter out_;
  std::vector<Listed> formulas_;
  std::unordered_map<SymValue, std::size_t> places_;
};

}  // namespace

std::string page_data(const Inference& inference, const PageOptions& options) {
  std::string text;
  PageWriter(inference, options, text).write();
  return text;
}

}  // namespace symshape::analysis

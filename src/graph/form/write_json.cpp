#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "graph/bind.hpp"
#include "graph/form/forms.hpp"
#include "io/atomic_file.hpp"
#include "io/json_writer.hpp"

namespace symshape {
namespace graph {
namespace {

void write_real(io::JsonWriter& out, double number) {
  if (std::isfinite(number)) return void(out.value(number));
  out.begin_object().field("float", std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
  out.end_object();
}

void write_constant(io::JsonWriter& out, const Value& value) {
  const auto tagged = [&](std::string_view tag, const auto& content) {
    out.begin_object().field(tag, content).end_object();
  };
  switch (value.kind()) {
    case Value::Kind::boolean:
      if (!value.as_bool().is_concrete()) return tagged("sym", value.str());
      return void(out.value(value.as_bool().is(true)));
    case Value::Kind::integer:
      if (!value.as_int().is_concrete()) return tagged("sym", value.str());
      return void(out.value(value.as_int().concrete()));
    case Value::Kind::floating:
      if (!value.as_float().is_concrete()) return tagged("sym", value.str());
      return write_real(out, *value.as_float().concrete());
    case Value::Kind::complex:
      out.begin_object().key("complex").begin_array();
      write_real(out, value.as_complex().real);
      write_real(out, value.as_complex().imag);
      return void(out.end_array().end_object());
    case Value::Kind::string:
      return void(out.value(value.as_string()));
    case Value::Kind::dtype:
      return tagged("dtype", name(value.as_dtype()));
    case Value::Kind::device:
      return tagged("device", name(value.as_device()));
    case Value::Kind::memory_format:
      return tagged("memory_format", name(value.as_memory_format()));
    case Value::Kind::tensor_kind:
      return tagged("layout", name(value.as_tensor_kind()));
    case Value::Kind::list:
      out.begin_array();
      for (const Value& item : value.as_list()) write_constant(out, item);
      return void(out.end_array());
    default:
      out.null();
  }
}

class FormWriter {
 public:
  FormWriter(const Graph& graph, Arguments found)
      : parts_(graph.parts()),
        found_(found),
        formulas_(parts_),
        numbers_(parts_.values.size(), -1) {}

  std::string write() {
    out_.begin_object().field("version", kFormVersion);
    write_symbols();
    write_region(parts_.body);
    if (found_.empty()) {
      out_.key("constants").begin_array();
      for (const ValueId id : parts_.constants) write_reference(id);
      out_.end_array();
    }
    write_ports("input_ports", parts_.input_ports);
    write_ports("output_ports", parts_.output_ports);
    write_traced_guards();
    out_.key("tensors").begin_array();
    for (const ValueId id : tensors_) write_tensor(id);
    out_.end_array();
    if (!others_.empty()) {
      out_.key("values").begin_array();
      for (const ValueId id : others_) write_other(parts_.values[id]);
      out_.end_array();
    }
    out_.end_object();
    return std::move(text_);
  }

 private:
  void write_formula(const Formula& formula) {
    if (formula.text().empty()) return void(out_.value(formula.number()));
    out_.value(formulas_.print(formula.text()));
  }

  void write_formulas(std::string_view key, const Formulas& formulas) {
    out_.key(key).begin_array();
    for (const Formula& formula : formulas) write_formula(formula);
    out_.end_array();
  }

  void write_tensor(ValueId id) {
    const ValueInfo& value = parts_.values[id];
    out_.begin_object();
    if (found_.empty()) out_.field("name", value.name);
    if (value.type || !found_.empty()) {
      const ValueType type = value.type ? *value.type : ValueType::of(found_[id]);
      write_formulas("sizes", type.sizes);
      if (type.strides.size() == type.sizes.size()) write_formulas("strides", type.strides);
      out_.key("storage_offset");
      write_formula(type.offset);
      if (!type.strides_promised) out_.field("strides_promised", false);
      out_.field("dtype", name(type.dtype)).field("device", name(type.device));
      if (type.kind != TensorKind::strided) out_.field("layout", name(type.kind));
      if (type.requires_grad) out_.field("requires_grad", true);
      if (!type.contents.empty()) write_formulas("contents", type.contents);
    }
    out_.end_object();
  }

  void write_other(const ValueInfo& value) {
    out_.begin_object().field("name", value.name);
    for (const auto& [kind, word] : kKindWords) {
      if (kind == value.kind) out_.field("type", word);
    }
    if (value.type) {
      out_.key("value");
      write_formula(value.type->contents[0]);
    }
    out_.end_object();
  }

  void write_reference(ValueId id) {
    const bool is_tensor = parts_.values[id].kind == Value::Kind::tensor;
    if (!is_tensor && !found_.empty()) return write_constant(out_, found_[id]);
    std::vector<ValueId>& table = is_tensor ? tensors_ : others_;
    std::int64_t& number =
        found_.empty()
            ? numbers_[id]
            : by_tensor_.try_emplace(found_[id].as_tensor().identity(), -1).first->second;
    if (number < 0) {
      number = std::ssize(table);
      table.push_back(id);
    }
    out_.begin_object().field(is_tensor ? "ref" : "value", number).end_object();
  }

  void write_operands(std::span<const Operand> operands) {
    out_.begin_array();
    for (const Operand& operand : operands) write_operand(operand);
    out_.end_array();
  }

  void write_operand(const Operand& operand) {
    switch (operand.kind) {
      case Operand::Kind::value:
        return write_reference(operand.id);
      case Operand::Kind::constant:
        return write_constant(out_, operand.constant);
      case Operand::Kind::list:
        return write_operands(operand.items);
      case Operand::Kind::formula:
        out_.begin_object().field("sym", formulas_.print(operand.constant.as_string()));
        break;
      case Operand::Kind::host:
        out_.begin_object().field("host", operand.host->name());
        break;
      default:
        out_.begin_object().key(operand.kind == Operand::Kind::tuple ? "tuple" : "slice");
        write_operands(operand.items);
    }
    out_.end_object();
  }

  void write_arguments(const Node& node) {
    std::size_t positional = node.arguments.size();
    if (node.op != nullptr) positional = std::min(positional, positional_count(*node.op));
    out_.key("args");
    write_operands(std::span(node.arguments).first(positional));
    out_.key("kwargs").begin_object();
    for (std::size_t n = positional; n < node.arguments.size(); ++n) {
      out_.key(node.op->parameters()[n].name);
      write_operand(node.arguments[n]);
    }
    for (const auto& [name, argument] : node.named) {
      out_.key(name);
      write_operand(argument);
    }
    out_.end_object();
  }

  void write_node(const Node& node) {
    out_.begin_object().field("op", node.target);
    write_arguments(node);
    if (!node.regions.empty()) {
      out_.key("programs").begin_array();
      for (const Region& region : node.regions) {
        out_.begin_object();
        write_region(region);
        out_.end_object();
      }
      out_.end_array();
    }
    out_.key("result");
    write_operand(node.result);
    if (node.modes) {
      out_.field("grad", node.modes->grad);
      if (node.modes->inference) out_.field("inference", true);
      if (node.modes->autocast) out_.field("autocast", name(*node.modes->autocast));
      if (node.modes->autocast && node.modes->autocast_device) {
        out_.field("autocast_device", name(Device{*node.modes->autocast_device}));
      }
    }
    if (node.callee) out_.field("callee", node.callee->name());
    const Location& location = node.location;
    if (found_.empty()) out_.field("name", location.name);
    if (!location.module.empty()) out_.field("module", location.module);
    if (!location.stack_trace.empty()) out_.field("stack_trace", location.stack_trace);
    out_.end_object();
  }

  void write_region(const Region& region) {
    out_.key("inputs");
    write_operands(region.inputs);
    out_.key("calls").begin_array();
    for (const Node& node : region.nodes) write_node(node);
    out_.end_array().key("outputs");
    write_operands(region.outputs);
  }

  void write_symbols() {
    out_.key("symbols").begin_object();
    for (const GraphSymbol& symbol : parts_.symbols) {
      out_.key(symbol.name).begin_object();
      if (symbol.is_float) out_.field("type", "float");
      out_.field("min", symbol.bounds.min).field("max", symbol.bounds.max).key("hint");
      write_constant(out_, symbol.hint);
      if (symbol.source) out_.field("source", symbol.source.str());
      out_.end_object();
    }
    out_.end_object();
  }

  void write_ports(std::string_view key, const std::vector<Port>& ports) {
    const auto is_plain = [](const Port& port) {
      return port.role == Role::user && port.owner.empty();
    };
    if (std::all_of(ports.begin(), ports.end(), is_plain)) return;
    out_.key(key).begin_array();
    for (const Port& port : ports) {
      out_.begin_object().field("role", name(port.role));
      if (!port.owner.empty()) out_.field("owner", port.owner);
      out_.end_object();
    }
    out_.end_array();
  }

  void write_traced_guards() {
    if (parts_.guards_recorded) out_.field("guards_recorded", true);
    if (parts_.traced_guards.empty()) return;
    out_.key("traced_guards").begin_array();
    for (const TracedGuard& guard : parts_.traced_guards) {
      out_.begin_object().field("condition", guard.condition).field("original", guard.original);
      if (guard.is_range) out_.field("is_range", true);
      out_.end_object();
    }
    out_.end_array();
  }

  const GraphParts& parts_;
  Arguments found_;
  FormulaPrinter formulas_;
  std::string text_;
  io::JsonWriter out_{text_};
  /// The place of each value in its table, by its id or else by its tensor.
  std::vector<std::int64_t> numbers_;
  std::unordered_map<const void*, std::int64_t> by_tensor_;
  std::vector<ValueId> tensors_;
  std::vector<ValueId> others_;
};

}  // namespace

std::string write_json(const Graph& graph, Arguments found) {
  return FormWriter(graph, found).write();
}

}  // namespace graph

std::string to_json(const Graph& graph) { return graph::write_json(graph, {}); }

void save(const Graph& graph, const std::string& path) {
  io::write_file_atomically(path, to_json(graph) + "\n");
}

}  // namespace symshape

#include "capi/graph_handle.hpp"

using namespace symshape;
using namespace symshape::capi;

template <class Item>
const Item* GraphMirror::keep(std::vector<Item> items) {
  const auto kept = std::make_shared<const std::vector<Item>>(std::move(items));
  arrays_.push_back(kept);
  return kept->data();
}

symshape_operand GraphMirror::list(std::vector<symshape_operand> items,
                                   symshape_operand_kind kind) {
  const std::size_t count = items.size();
  return {.kind = kind, .items = keep(std::move(items)), .count = count};
}

symshape_operand GraphMirror::constant(const Value& value) {
  const auto named = [&](symshape_operand_kind kind, std::string_view text) {
    return symshape_operand{.kind = kind, .text = keep(std::string(text))};
  };
  switch (value.kind()) {
    case Value::Kind::boolean:
      return {.kind = SYMSHAPE_OPERAND_BOOL, .integer = value.as_int().concrete().value()};
    case Value::Kind::integer:
      return {.kind = SYMSHAPE_OPERAND_INT, .integer = value.as_int().concrete().value()};
    case Value::Kind::floating:
      return {.kind = SYMSHAPE_OPERAND_FLOAT, .real = value.as_float().concrete().value()};
    case Value::Kind::complex:
      return list({constant(value.as_complex().real), constant(value.as_complex().imag)},
                  SYMSHAPE_OPERAND_COMPLEX);
    case Value::Kind::string:
      return named(SYMSHAPE_OPERAND_STRING, value.as_string());
    case Value::Kind::dtype:
      return named(SYMSHAPE_OPERAND_DTYPE, name(value.as_dtype()));
    case Value::Kind::device:
      return named(SYMSHAPE_OPERAND_DEVICE, name(value.as_device()));
    case Value::Kind::memory_format:
      return named(SYMSHAPE_OPERAND_MEMORY_FORMAT, name(value.as_memory_format()));
    case Value::Kind::tensor_kind:
      return named(SYMSHAPE_OPERAND_LAYOUT, name(value.as_tensor_kind()));
    case Value::Kind::list: {
      std::vector<symshape_operand> items;
      for (const Value& item : value.as_list()) items.push_back(constant(item));
      return list(std::move(items), SYMSHAPE_OPERAND_LIST);
    }
    default:
      return {.kind = SYMSHAPE_OPERAND_NONE};
  }
}

symshape_operand GraphMirror::operand(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::value:
      return {.kind = SYMSHAPE_OPERAND_VALUE, .integer = operand.id};
    case Operand::Kind::constant:
      return constant(operand.constant);
    case Operand::Kind::formula:
      return {.kind = SYMSHAPE_OPERAND_FORMULA,
              .text = keep(std::string(operand.constant.as_string()))};
    case Operand::Kind::host:
      return {.kind = SYMSHAPE_OPERAND_OPAQUE, .text = keep(operand.host->name())};
    default:
      return list(operands(operand.items), SYMSHAPE_OPERAND_LIST);
  }
}

std::vector<symshape_operand> GraphMirror::operands(const OperandList& operands) {
  std::vector<symshape_operand> all;
  for (const Operand& each : operands) all.push_back(operand(each));
  return all;
}

symshape_node GraphMirror::node(const Node& node) {
  std::vector<symshape_operand> arguments = operands(node.arguments);
  for (std::size_t i = 0; node.op != nullptr && i < arguments.size(); ++i) {
    arguments[i].name = node.op->parameters()[i].name.c_str();
  }
  for (const auto& [name, argument] : node.named) {
    arguments.emplace_back(operand(argument)).name = name.c_str();
  }
  std::vector<std::int32_t> results;
  for_each_value(node.result, [&](ValueId id) { results.push_back(id); });
  std::vector<symshape_region> regions;
  for (const Region& inner : node.regions) regions.push_back(region(inner));
  return {node.target.c_str(),
          keep(arguments),
          arguments.size(),
          keep(results),
          results.size(),
          keep(regions),
          regions.size(),
          node.location.name.c_str(),
          node.location.module.c_str(),
          node.location.stack_trace.c_str()};
}

symshape_region GraphMirror::region(const Region& region) {
  std::vector<symshape_node> nodes;
  for (const Node& each : region.nodes) nodes.push_back(node(each));
  const symshape_node* kept = keep(std::move(nodes));
  for (std::size_t i = 0; i < region.nodes.size(); ++i) twins_.emplace(&region.nodes[i], kept + i);
  return {keep(operands(region.inputs)), region.inputs.size(),           kept,
          region.nodes.size(),           keep(operands(region.outputs)), region.outputs.size()};
}

namespace {

const GraphMirror& mirror_of(const symshape_graph* graph) {
  std::call_once(need(graph).mirrored, [&] { graph->mirror.emplace(graph->graph); });
  return *graph->mirror;
}

}  // namespace

symshape_status symshape_graph_load(symshape_env* env, const char* path, symshape_graph** graph) {
  return give(graph, [&] {
    if (env == nullptr) return new symshape_graph{nullptr, Graph::load(&need(path))};
    return new symshape_graph{env->shared_from_this(),
                              Graph::load(&need(path), &env->context.registry())};
  });
}

symshape_status symshape_graph_save(const symshape_graph* graph, const char* path) {
  return guarded([&] { save(need(graph).graph, &need(path)); });
}

symshape_status symshape_graph_text(const symshape_graph* graph, char** text) {
  return give(text, [&] { return new_text(str(need(graph).graph)); });
}

symshape_status symshape_graph_body(const symshape_graph* graph, const symshape_region** body) {
  return give(body, [&] { return &mirror_of(graph).body(); });
}

symshape_status symshape_graph_value_name(const symshape_graph* graph, int32_t id,
                                          const char** name) {
  return give(name, [&] { return need(graph).graph.value(id).name.c_str(); });
}

symshape_status symshape_graph_definition(const symshape_graph* graph, int32_t id,
                                          const symshape_node** node) {
  return give(node, [&] { return mirror_of(graph).twin(graph->graph.definition(id)); });
}

symshape_status symshape_graph_use(const symshape_graph* graph, int32_t id, size_t index,
                                   const symshape_node** node) {
  return give(node,
              [&] { return mirror_of(graph).twin(item_at(graph->graph.uses(id), index).node); });
}

symshape_status symshape_graph_use_count(const symshape_graph* graph, int32_t id, size_t* count) {
  return give(count, [&] { return need(graph).graph.uses(id).size(); });
}

void symshape_graph_free(symshape_graph* graph) { delete graph; }

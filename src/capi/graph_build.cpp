#include <symshape/graph/builder.hpp>
#include <utility>

#include "capi/graph_handle.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_builder {
  std::shared_ptr<symshape_env> env;
  GraphBuilder builder;
};

namespace {

constexpr int kMaxOperandNesting = 32;

Formulas formulas_at(const char* const* texts, std::size_t count) {
  Formulas formulas;
  for (const char* text : items_of(texts, count)) formulas.emplace_back(text_of(text));
  return formulas;
}

OperandList values_at(const int32_t* ids, std::size_t count) {
  OperandList values;
  for (const int32_t id : items_of(ids, count)) values.push_back(Operand::of_value(id));
  return values;
}

Operand operand_of(const symshape_operand& given, int depth) {
  if (depth > kMaxOperandNesting) throw Error(ErrorKind::limit, "lists nest at most 32 deep");
  switch (given.kind) {
    case SYMSHAPE_OPERAND_NONE:
      return {};
    case SYMSHAPE_OPERAND_VALUE:
      return Operand::of_value(
          std::in_range<ValueId>(given.integer) ? static_cast<ValueId>(given.integer) : -1);
    case SYMSHAPE_OPERAND_BOOL:
      return {.constant = given.integer != 0};
    case SYMSHAPE_OPERAND_INT:
      return {.constant = given.integer};
    case SYMSHAPE_OPERAND_FLOAT:
      return {.constant = given.real};
    case SYMSHAPE_OPERAND_COMPLEX: {
      const auto parts = items_of(given.items, given.count);
      return {.constant = Complex{item_at(parts, 0).real, item_at(parts, 1).real}};
    }
    case SYMSHAPE_OPERAND_STRING:
      return {.constant = text_of(given.text)};
    case SYMSHAPE_OPERAND_DTYPE:
      return {.constant = parse_name(parse_dtype, given.text, "dtype")};
    case SYMSHAPE_OPERAND_DEVICE:
      return {.constant = parse_name(parse_device, given.text, "device")};
    case SYMSHAPE_OPERAND_MEMORY_FORMAT:
      return {.constant = parse_name(parse_memory_format, given.text, "memory format")};
    case SYMSHAPE_OPERAND_LAYOUT:
      return {.constant = parse_name(parse_tensor_kind, given.text, "layout")};
    case SYMSHAPE_OPERAND_FORMULA:
      return GraphBuilder::formula(text_of(given.text));
    case SYMSHAPE_OPERAND_OPAQUE:
      return Operand::of_opaque(std::string(text_of(given.text)));
    case SYMSHAPE_OPERAND_LIST:
      break;
    default:
      throw Error(ErrorKind::invalid_argument, "that is no kind of operand");
  }
  OperandList items;
  for (const symshape_operand& item : items_of(given.items, given.count)) {
    items.push_back(operand_of(item, depth + 1));
  }
  return Operand::of_list(std::move(items));
}

Region region_of(symshape_builder& builder, const symshape_region_plan& plan) {
  if (plan.build == nullptr) throw_null();
  return builder.builder.region(plan.input_count, [&](const OperandList& inputs) {
    std::vector<int32_t> ids;
    for (const Operand& input : inputs) ids.push_back(input.id);
    std::vector<int32_t> outputs(plan.output_count, -1);
    throw_status(plan.build(&builder, ids.data(), outputs.data(), plan.data));
    return values_at(outputs.data(), outputs.size());
  });
}

}  // namespace

symshape_status symshape_builder_new(symshape_env* env, symshape_builder** builder) {
  return give(builder, [&] {
    if (env == nullptr) return new symshape_builder{nullptr, GraphBuilder()};
    return new symshape_builder{env->shared_from_this(), GraphBuilder(&env->context.registry())};
  });
}

symshape_status symshape_builder_symbol(symshape_builder* builder, const char* name,
                                        const int64_t* min, const int64_t* max,
                                        const int64_t* hint) {
  return guarded([&] {
    need(builder).builder.symbol({.name = std::string(text_of(name)),
                                  .bounds = {maybe(min), maybe(max)},
                                  .hint = hint != nullptr ? Value(*hint) : Value()});
  });
}

symshape_status symshape_builder_input(symshape_builder* builder, const char* name, size_t rank,
                                       const char* const* sizes, const char* const* strides,
                                       const char* dtype, const char* device, int32_t* id) {
  return give(id, [&] {
    ValueType type{parse_name(parse_dtype, dtype, "dtype"), formulas_at(sizes, rank)};
    if (strides != nullptr) type.strides = formulas_at(strides, rank);
    if (device != nullptr) type.device = parse_name(parse_device, device, "device");
    return need(builder).builder.input(std::string(text_of(name)), std::move(type)).id;
  });
}

symshape_status symshape_builder_add(symshape_builder* builder, const char* name,
                                     const char* target, const symshape_operand* arguments,
                                     size_t argument_count, const symshape_region_plan* regions,
                                     size_t region_count, int32_t* results, size_t result_count) {
  return guarded([&] {
    need(builder);
    const std::span<int32_t> ids = items_of(results, result_count);
    Node node{.target = std::string(text_of(target)), .location = {name != nullptr ? name : ""}};
    for (const symshape_operand& argument : items_of(arguments, argument_count)) {
      if (argument.name == nullptr) {
        node.arguments.push_back(operand_of(argument, 0));
      } else {
        node.named.push_back({argument.name, operand_of(argument, 0)});
      }
    }
    for (const symshape_region_plan& plan : items_of(regions, region_count)) {
      node.regions.push_back(region_of(*builder, plan));
    }
    const bool is_one = result_count == 1 && region_count == 0;
    auto next = ids.begin();
    for_each_value(
        builder->builder.add(std::move(node), is_one ? std::nullopt : std::optional(result_count)),
        [&](ValueId id) { *next++ = id; });
  });
}

symshape_status symshape_builder_finish(const symshape_builder* builder, const int32_t* outputs,
                                        size_t count, symshape_graph** graph) {
  return give(graph, [&] {
    return new symshape_graph{need(builder).env,
                              builder->builder.finish(values_at(outputs, count))};
  });
}

void symshape_builder_free(symshape_builder* builder) { delete builder; }

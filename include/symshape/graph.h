#ifndef SYMSHAPE_GRAPH_H
#define SYMSHAPE_GRAPH_H

/* Graphs in the C API: building, walking, printing and inferring them. See docs/graph.md. The rules
 * at the top of symshape.h hold here too. */

#include <symshape/symshape.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef enum symshape_operand_kind {
  SYMSHAPE_OPERAND_NONE = 0,
  SYMSHAPE_OPERAND_VALUE = 1,         /* `integer` is the id of a value. */
  SYMSHAPE_OPERAND_BOOL = 2,          /* `integer` */
  SYMSHAPE_OPERAND_INT = 3,           /* `integer` */
  SYMSHAPE_OPERAND_FLOAT = 4,         /* `real` */
  SYMSHAPE_OPERAND_COMPLEX = 5,       /* Two floats as `items`. */
  SYMSHAPE_OPERAND_STRING = 6,        /* `text` */
  SYMSHAPE_OPERAND_DTYPE = 7,         /* `text`, by PyTorch's name, as for the next three. */
  SYMSHAPE_OPERAND_DEVICE = 8,        /* `text` */
  SYMSHAPE_OPERAND_MEMORY_FORMAT = 9, /* `text` */
  SYMSHAPE_OPERAND_LAYOUT = 10,       /* `text` */
  SYMSHAPE_OPERAND_LIST = 11,         /* `items` */
  SYMSHAPE_OPERAND_FORMULA = 12,      /* `text`, an expression over the graph's symbols. */
  SYMSHAPE_OPERAND_OPAQUE = 13        /* `text` names a constant that only its host knows. */
} symshape_operand_kind;

/* What a node or a region takes or gives. */
typedef struct symshape_operand {
  symshape_operand_kind kind;
  int64_t integer;
  double real;
  const char* text;
  const struct symshape_operand* items;
  size_t count;
  /* Of an argument, its parameter. Null for one that is given by its position. */
  const char* name;
} symshape_operand;

struct symshape_node;

typedef struct symshape_region {
  const symshape_operand* inputs;
  size_t input_count;
  const struct symshape_node* nodes;
  size_t node_count;
  const symshape_operand* outputs;
  size_t output_count;
} symshape_region;

typedef struct symshape_node {
  const char* target;
  const symshape_operand* arguments;
  size_t argument_count;
  /* The ids of the values that it defines. */
  const int32_t* results;
  size_t result_count;
  const symshape_region* regions;
  size_t region_count;
  const char* name;
  const char* module;
  const char* stack_trace;
} symshape_node;

/* ---- Graphs ---- */

/* Immutable, and safe on any thread. What it hands out is valid until it is freed. */
typedef struct symshape_graph symshape_graph;

/* Defines in `env` the operators of a rule file; see docs/rule-files.md. */
symshape_status symshape_env_load_rules(symshape_env* env, const char* path);
/* Reads any file that `symshape_infer` reads. `env` has the host's operators, or is null. */
symshape_status symshape_graph_load(symshape_env* env, const char* path, symshape_graph** graph);
/* Writes the JSON form, whole or not at all. */
symshape_status symshape_graph_save(const symshape_graph* graph, const char* path);
symshape_status symshape_graph_text(const symshape_graph* graph, char** text);
symshape_status symshape_graph_body(const symshape_graph* graph, const symshape_region** body);
symshape_status symshape_graph_value_name(const symshape_graph* graph, int32_t id,
                                          const char** name);
/* Null for an input and a constant. */
symshape_status symshape_graph_definition(const symshape_graph* graph, int32_t id,
                                          const symshape_node** node);
/* The node of use number `index`, which is null if it is an output of a region. */
symshape_status symshape_graph_use(const symshape_graph* graph, int32_t id, size_t index,
                                   const symshape_node** node);
symshape_status symshape_graph_use_count(const symshape_graph* graph, int32_t id, size_t* count);
void symshape_graph_free(symshape_graph* graph);

/* Like `symshape_infer`, for a graph that is at hand. */
symshape_status symshape_graph_infer(symshape_env* env, const symshape_graph* graph,
                                     symshape_inference** inference);
symshape_status symshape_inference_value_by_id(const symshape_inference* inference, int32_t id,
                                               symshape_value** value);

/* ---- Building ---- */

typedef struct symshape_builder symshape_builder;

/* A region to be built. `build` gets the ids of its inputs, adds its nodes, and gives the ids of
 * its outputs. */
typedef struct symshape_region_plan {
  size_t input_count;
  size_t output_count;
  symshape_status (*build)(symshape_builder* builder, const int32_t* inputs, int32_t* outputs,
                           void* data);
  void* data;
} symshape_region_plan;

/* `env` has the host's operators, or is null. */
symshape_status symshape_builder_new(symshape_env* env, symshape_builder** builder);
/* A null bound is infinite, and the hint may be null. */
symshape_status symshape_builder_symbol(symshape_builder* builder, const char* name,
                                        const int64_t* min, const int64_t* max,
                                        const int64_t* hint);
/* Each size and stride is an expression: `"n"`, `"3"`. Null strides are contiguous ones, and a null
 * device is the CPU. */
symshape_status symshape_builder_input(symshape_builder* builder, const char* name, size_t rank,
                                       const char* const* sizes, const char* const* strides,
                                       const char* dtype, const char* device, int32_t* id);
/* Adds a node, and gives the ids of its `result_count` results. `name` may be null. */
symshape_status symshape_builder_add(symshape_builder* builder, const char* name,
                                     const char* target, const symshape_operand* arguments,
                                     size_t argument_count, const symshape_region_plan* regions,
                                     size_t region_count, int32_t* results, size_t result_count);
/* Makes and verifies the graph. */
symshape_status symshape_builder_finish(const symshape_builder* builder, const int32_t* outputs,
                                        size_t count, symshape_graph** graph);
void symshape_builder_free(symshape_builder* builder);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

/* The twin of graph_host.cpp: builds a graph with a branch and an operator of the host's own,
 * infers it, and prints the sizes of every value. */

#include <stdio.h>
#include <stdlib.h>
#include <symshape/graph.h>

static void ok(symshape_status status) {
  if (status == SYMSHAPE_OK) return;
  fprintf(stderr, "%s\n", symshape_last_error());
  exit(1);
}

static symshape_value* compute(symshape_env* env, const char* operation, symshape_value* a,
                               int64_t b) {
  symshape_value *operands[2] = {a, NULL}, *result;
  ok(symshape_int(env, b, &operands[1]));
  ok(symshape_compute(env, operation, operands, 2, &result));
  symshape_value_free(operands[1]);
  return result;
}

/* The rule of the mean of each two rows of a matrix. */
static symshape_status halve(symshape_env* env, const symshape_value* inputs,
                             symshape_value** output, void* data) {
  (void)data;
  symshape_value *self, *rows, *sizes[2];
  ok(symshape_list_item(inputs, 0, &self));
  ok(symshape_tensor_size(self, 0, &rows));
  ok(symshape_tensor_size(self, 1, &sizes[1]));
  sizes[0] = compute(env, "floordiv", rows, 2);
  symshape_value* rest = compute(env, "mod", rows, 2);
  symshape_value* even = compute(env, "eq", rest, 0);

  symshape_status status = symshape_check(env, even);
  if (status == SYMSHAPE_OK)
    status = symshape_tensor(env, 2, sizes, NULL, NULL, "float32", NULL, output);
  symshape_value* made[] = {self, rows, sizes[0], sizes[1], rest, even};
  for (size_t i = 0; i < sizeof made / sizeof *made; ++i) symshape_value_free(made[i]);
  return status;
}

/* A branch that calls one operator on a value from around it. */
typedef struct {
  const char* target;
  int32_t operand;
} branch;

static symshape_status call(symshape_builder* builder, const char* target, int32_t operand,
                            int32_t* result) {
  const symshape_operand argument = {.kind = SYMSHAPE_OPERAND_VALUE, .integer = operand};
  return symshape_builder_add(builder, NULL, target, &argument, 1, NULL, 0, result, 1);
}

static symshape_status build_branch(symshape_builder* builder, const int32_t* inputs,
                                    int32_t* outputs, void* data) {
  (void)inputs;
  const branch* plan = data;
  return call(builder, plan->target, plan->operand, &outputs[0]);
}

/* `relu(x)`, halved if it has more than 64 rows. */
static symshape_graph* build(symshape_env* env) {
  symshape_builder* builder;
  const int64_t min = 1;
  const char* sizes[] = {"n", "8"};
  int32_t x, y, result;
  ok(symshape_builder_new(env, &builder));
  ok(symshape_builder_symbol(builder, "n", &min, NULL, NULL));
  ok(symshape_builder_input(builder, "x", 2, sizes, NULL, "float32", NULL, &x));
  ok(call(builder, "aten.relu.default", x, &y));

  branch then = {"host.halve.default", y}, otherwise = {"aten.clone.default", y};
  const symshape_region_plan regions[] = {{0, 1, build_branch, &then},
                                          {0, 1, build_branch, &otherwise}};
  const symshape_operand predicate = {.kind = SYMSHAPE_OPERAND_FORMULA, .text = "n > 64"};
  ok(symshape_builder_add(builder, NULL, "higher_order.cond", &predicate, 1, regions, 2, &result,
                          1));

  symshape_graph* graph;
  ok(symshape_builder_finish(builder, &result, 1, &graph));
  symshape_builder_free(builder);
  return graph;
}

static void show(const symshape_graph* graph, const symshape_inference* inference,
                 const symshape_region* region) {
  for (const symshape_node* node = region->nodes; node != region->nodes + region->node_count;
       ++node) {
    for (size_t i = 0; i < node->result_count; ++i) {
      const char* name;
      symshape_value* value;
      char* text;
      size_t uses;
      ok(symshape_graph_value_name(graph, node->results[i], &name));
      ok(symshape_graph_use_count(graph, node->results[i], &uses));
      ok(symshape_inference_value_by_id(inference, node->results[i], &value));
      ok(symshape_value_text(value, &text));
      printf("%s = %s: %s, used %zu times\n", name, node->target, text, uses);
      symshape_text_free(text);
      symshape_value_free(value);
    }
    for (size_t i = 0; i < node->region_count; ++i) show(graph, inference, &node->regions[i]);
  }
}

int main(void) {
  symshape_env* env;
  ok(symshape_env_new(0, &env));
  ok(symshape_define(env, "host", "halve(Tensor self) -> Tensor", halve, NULL));
  symshape_graph* graph = build(env);

  symshape_inference* inference;
  const symshape_region* body;
  ok(symshape_graph_infer(env, graph, &inference));
  ok(symshape_graph_body(graph, &body));
  show(graph, inference, body);

  symshape_guards* guards;
  size_t count;
  ok(symshape_env_guards(env, &guards));
  ok(symshape_guards_size(guards, &count));
  for (size_t i = 0; i < count; ++i) {
    const char *text, *origin;
    ok(symshape_guards_item(guards, i, &text, &origin));
    printf("%s needs %s\n", origin, text);
  }

  symshape_guards_free(guards);
  symshape_inference_free(inference);
  symshape_graph_free(graph);
  symshape_env_free(env);
  return count == 1 ? 0 : 1;
}

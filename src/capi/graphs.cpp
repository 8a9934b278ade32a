#include <symshape/graph.hpp>
#include <symshape/inference.hpp>
#include <symshape/rule_file.hpp>

#include "capi/graph_handle.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_inference {
  std::shared_ptr<symshape_env> env;
  /// Has the graph's operators, which may be those of another environment.
  std::shared_ptr<symshape_env> operators;
  Inference inference;
  std::vector<NamedValue> values = inference.values();
};

namespace {

Values without_names(const std::vector<NamedValue>& named) {
  Values values;
  for (const NamedValue& entry : named) values.push_back(entry.value);
  return values;
}

}  // namespace

symshape_status symshape_env_load_rules(symshape_env* env, const char* path) {
  return guarded([&] { load_rules(need(env).context.registry(), &need(path)); });
}

symshape_status symshape_infer(symshape_env* env, const char* path,
                               symshape_inference** inference) {
  return give(inference, [&] {
    const Graph graph = Graph::load(&need(path), &need(env).context.registry());
    return new symshape_inference{env->shared_from_this(), nullptr, Inference(env->context, graph)};
  });
}

symshape_status symshape_graph_infer(symshape_env* env, const symshape_graph* graph,
                                     symshape_inference** inference) {
  return give(inference, [&] {
    return new symshape_inference{need(env).shared_from_this(), need(graph).env,
                                  Inference(env->context, graph->graph)};
  });
}

symshape_status symshape_inference_value_by_id(const symshape_inference* inference, int32_t id,
                                               symshape_value** value) {
  return give_value(env_of(inference), value, [&] { return inference->inference.value(id); });
}

symshape_status symshape_inference_inputs(const symshape_inference* inference,
                                          symshape_value** list) {
  return give_value(env_of(inference), list,
                    [&] { return without_names(inference->inference.inputs()); });
}

symshape_status symshape_inference_outputs(const symshape_inference* inference,
                                           symshape_value** list) {
  return give_value(env_of(inference), list,
                    [&] { return without_names(inference->inference.outputs()); });
}

symshape_status symshape_inference_value(const symshape_inference* inference, const char* name,
                                         symshape_value** value) {
  return give_value(env_of(inference), value, [&] {
    const std::string_view wanted = text_of(name);
    for (const NamedValue& entry : inference->values) {
      if (entry.name == wanted) return entry.value;
    }
    throw Error(ErrorKind::invalid_argument, "the graph has no value " + std::string(wanted));
  });
}

symshape_status symshape_inference_exporter_guards(const symshape_inference* inference,
                                                   symshape_guards** guards) {
  return give(guards, [&] {
    return new symshape_guards{need(inference).inference.exporter_guards().guards, inference->env};
  });
}

void symshape_inference_free(symshape_inference* inference) { delete inference; }

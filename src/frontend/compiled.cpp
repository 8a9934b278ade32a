#include <fmt/format.h>

#include <symshape/frontend/compiled.hpp>

#include "graph/form/forms.hpp"
#include "graph/infer/evaluator.hpp"

namespace symshape::frontend {

void Compiled::release_examples() {
  for (GraphArgument& argument : arguments) argument.example = nullptr;
}

std::string Compiled::str() const {
  std::string out;
  const auto declare = [&](ValueId id, const std::string& origin) {
    out += fmt::format("{}: {} = {}\n", graph.value(id).name, values[id].str(), origin);
  };
  for (const GraphArgument& argument : arguments) declare(argument.id, argument.source.str());
  for (const GraphConstant& constant : constants) declare(constant.id, "constant");
  return out + graph::nodes_text(graph);
}

Values evaluate(Context& context, const Compiled& compiled, const Values& arguments) {
  // The graph outlives its trace, so it has only the built-in operators; a host's are the
  // context's.
  const bool is_complete = compiled.graph.missing_operators().empty();
  graph::Evaluator evaluator(
      context, is_complete ? compiled.graph : Graph(compiled.graph.parts(), &context.registry()),
      {});
  for (const GraphConstant& constant : compiled.constants) {
    evaluator.store(Operand::of_value(constant.id), constant.meta);
  }
  return evaluator.evaluate(arguments);
}

}  // namespace symshape::frontend

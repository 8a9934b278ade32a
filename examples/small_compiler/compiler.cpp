// The compiler of docs/tutorial.md. It turns a program such as `pool relu pool` into one C function
// for matrices of any number of rows. The build compiles what it prints together with check.c.

#include <cstdio>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <symshape/build.hpp>
#include <symshape/graph/builder.hpp>
#include <symshape/inference.hpp>
#include <symshape/loops.hpp>
#include <variant>
#include <vector>

using namespace symshape;

namespace {

using Position = std::vector<SymInt>;

Graph build_graph(const std::string& program) {
  GraphBuilder builder;
  builder.symbol({.name = "n", .bounds = {.min = 1}});
  Operand value = builder.input("x", {DType::float32, {"n", 8}});

  std::istringstream words(program);
  for (std::string word; words >> word;) {
    if (word == "relu") {
      value = builder.call("aten.relu", {value});
    } else if (word == "pool") {
      const Operand pairs = builder.call("aten.reshape", {value, {-1, 2, 8}});
      const Operand upper = builder.call("aten.select.int", {pairs, 1, 0});
      const Operand lower = builder.call("aten.select.int", {pairs, 1, 1});
      value = builder.call("aten.add.Tensor", {upper, lower});
    } else {
      throw std::runtime_error("`" + word + "` is neither `relu` nor `pool`");
    }
  }
  return builder.finish({value});
}

/// The place of `position` in a contiguous tensor.
SymInt flatten(const Position& position, const Dims& sizes) {
  SymInt place = 0;
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    place = place * sizes[axis] + position[axis];
  }
  return place;
}

Position unflatten(SymInt place, const Dims& sizes) {
  Position position(sizes.size());
  for (std::size_t axis = sizes.size(); axis-- > 1;) {
    position[axis] = unchecked::mod(place, sizes[axis]);
    place = unchecked::floordiv(place, sizes[axis]);
  }
  position[0] = place;
  return position;
}

struct Lowering {
  const Graph& graph;
  const Inference& inference;
  LoopNest nest;

  Dims sizes(const Operand& value) const { return inference.value(value.id).as_tensor().sizes(); }
  std::string to_c(const SymValue& expression) const;
  std::string element(const Operand& value, Position position) const;
};

std::string Lowering::to_c(const SymValue& expression) const {
  static const std::map<SymKind, std::string> signs = {
      {SymKind::add, " + "},      {SymKind::sub, " - "}, {SymKind::mul, " * "},
      {SymKind::floordiv, " / "}, {SymKind::mod, " % "}, {SymKind::eq, " == "},
      {SymKind::le, " <= "},      {SymKind::lt, " < "}};

  const auto lower = [&](const auto& part) {
    if (part.operands().empty()) return part.str();
    if (!signs.contains(part.kind())) throw std::runtime_error("cannot lower " + part.str());
    const bool divides = part.kind() == SymKind::floordiv || part.kind() == SymKind::mod;
    std::string text;
    for (const SymValue& operand : part.operands()) {
      // C rounds towards zero, which is the same as rounding down only without negative numbers.
      if (divides && nest.known(std::get<SymInt>(operand) >= 0) != Truth::yes) {
        throw std::runtime_error("an operand of " + part.str() + " may be negative");
      }
      text += text.empty() ? "(" : signs.at(part.kind());
      text += to_c(operand);
    }
    return text + ")";
  };
  return std::visit(lower, expression);
}

std::string Lowering::element(const Operand& value, Position position) const {
  const Node* node = graph.definition(value.id);
  if (node == nullptr) return "x[" + to_c(nest.simplify(flatten(position, sizes(value)))) + "]";

  const OperandList& in = node->arguments;
  if (node->target == "aten.relu.default") return "relu(" + element(in[0], position) + ")";
  if (node->target == "aten.add.Tensor") {
    return "(" + element(in[0], position) + " + " + element(in[1], position) + ")";
  }
  if (node->target == "aten.reshape.default") {
    return element(in[0], unflatten(flatten(position, sizes(value)), sizes(in[0])));
  }
  // What is left is `select(tensor, 1, index)`.
  position.insert(position.begin() + 1, in[2].constant.as_int());
  return element(in[0], position);
}

void compile(const std::string& program) {
  const Graph graph = build_graph(program);

  ShapeEnv env;
  Context context(env);
  const Inference inference(context, graph);

  Lowering lowering{graph, inference, LoopNest(env)};
  std::puts("static float relu(float v) { return v > 0 ? v : 0; }");
  std::puts("int kernel(const float* x, float* y, long n) {");
  std::puts("  if (n < 1) return 0;");
  for (const Guard& guard : env.guards()) {
    std::printf("  if (!%s) return 0;\n", lowering.to_c(guard.condition).c_str());
  }

  const Operand& result = graph.body().outputs[0];
  const Dims sizes = lowering.sizes(result);
  const Position position = {lowering.nest.loop("i", sizes[0]), lowering.nest.loop("j", sizes[1])};
  std::printf("  for (long i = 0; i < %s; ++i)\n", lowering.to_c(sizes[0]).c_str());
  std::printf("    for (long j = 0; j < %s; ++j)\n", lowering.to_c(sizes[1]).c_str());
  std::printf("      y[%s] = %s;\n", lowering.to_c(flatten(position, sizes)).c_str(),
              lowering.element(result, position).c_str());
  std::puts("  return 1;\n}");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    compile(argc > 1 ? argv[1] : "pool relu pool");
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

// The small languages. An input is a word that picks one, a space, and the text.

#include <symshape/context.hpp>
#include <symshape/registry.hpp>

#include "fuzz/subcommand.hpp"
#include "fuzz/target.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace symshape::fuzz {
namespace {

void read_source(std::string_view text) {
  const Source source = Source::parse(text);
  require(Source::parse(source.str()) == source, "a source reads back", source.str());
  const Source keyed = Source::local(text).attribute(text).item(text);
  require(Source::parse(keyed.str()) == keyed, "any name stays data", keyed.str());
}

void read_names(std::string_view text) {
  if (const auto dtype = parse_dtype(text)) {
    require(parse_dtype(name(*dtype)) == dtype, "a dtype reads back", text);
  }
  if (const auto device = parse_device(text)) {
    require(parse_device(Value(*device).str()) == device, "a device reads back", text);
  }
  parse_memory_format(text);
  parse_tensor_kind(text);
  Registry::aten().find(text);
  ShapeEnv env;
  const SymInt symbol = env.symbol(text);
  try {
    require(env.parse_int(symbol.str()).identical(symbol), "a symbol's name reads back", text);
  } catch (const Error& error) {
    require(false, "a symbol's name parses", error.what());
  }
}

struct FirstArgument final : BoxedRule {
  Value operator()(OpContext&, Arguments arguments) const override {
    return arguments.empty() ? Value() : arguments[0];
  }
};

void read_schema(std::string_view text) {
  ShapeEnv env;
  Context context(env);
  Registry registry;
  Definition definition = Family(registry, "host").def(text, std::make_shared<FirstArgument>());
  succeeds([&] { definition.in_place(); });
  succeeds([&] { definition.out(); });
  succeeds([&] { definition.copy(); });
  const Value tensor = Tensor(dense_layout({2, 3}), DType::float32);
  for (const Operator* op : registry.operators()) {
    succeeds([&] {
      std::vector<NamedValue> arguments;
      for (const Parameter& parameter : op->parameters()) {
        if (parameter.default_value) continue;
        arguments.push_back({parameter.name, parameter.type == "Tensor" ? tensor : Value(1)});
      }
      context.call(*op, op->bind({}, arguments));
    });
  }
}

void read_equation(std::string_view text) {
  ShapeEnv env;
  Context context(env);
  // Each operand has a dimension for each of its letters, and one for an ellipsis.
  std::vector<Dims> shapes(1);
  for (const char c : text.substr(0, text.find('-'))) {
    if (c == ',') shapes.emplace_back();
    if (c >= 'A') shapes.back().push_back(2);
  }
  Tensors operands;
  for (Dims& sizes : shapes) {
    if (text.find('.') != std::string_view::npos) sizes.push_back(2);
    operands.emplace_back(dense_layout(sizes), DType::float32);
  }
  context.call("aten.einsum", {text, operands});
}

void read_option(const cli::Command& command, const std::string& file, std::string_view option,
                 std::string_view text) {
  cli::Arguments arguments = some_flags(text, {"--json"});
  arguments.add(option, std::string(text));
  run_subcommand(command, test::read_file(test::project_file(file)), arguments);
}

}  // namespace

void fuzz_words(std::string_view input) {
  const std::string_view word = input.substr(0, input.find(' '));
  const std::string_view text = input.substr(std::min(word.size() + 1, input.size()));
  const std::string graph = "test/data/graphs/mutation.json.gz";
  succeeds([&] {
    if (word == "source") read_source(text);
    if (word == "name") read_names(text);
    if (word == "schema") read_schema(text);
    if (word == "einsum") read_equation(text);
    if (word == "--at" || word == "--range") read_option(cli::infer_command(), graph, word, text);
    if (word == "check") {
      read_option(cli::check_command(), "test/data/stored/version1.json", "--at", text);
    }
  });
}

}  // namespace symshape::fuzz

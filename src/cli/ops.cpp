#include <fnmatch.h>

#include <array>
#include <symshape/registry.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"

namespace symshape::cli {
namespace {

constexpr std::array kBatchingNames = {"general", "pointwise", "along_dims", "leading", "view"};

constexpr auto kPartNames = std::to_array<std::pair<OperatorPart, std::string_view>>({
    {OperatorPart::decomposition, "decomposition"},
    {OperatorPart::jvp, "jvp"},
    {OperatorPart::vjp, "vjp"},
    {OperatorPart::transpose, "transpose"},
    {OperatorPart::batch, "batch"},
    {OperatorPart::inverse, "inverse"},
    {OperatorPart::fold, "fold"},
    {OperatorPart::cost, "cost"},
});

bool matches(const std::string& pattern, const std::string& name) {
  if (pattern.find_first_of("*?[") == std::string::npos) {
    return name.find(pattern) != std::string::npos;
  }
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

void write_operator(std::string& line, const Operator& op) {
  const Traits& traits = op.traits();
  io::JsonWriter out(line);
  out.begin_object().field("name", op.name()).field("schema", op.schema());
  out.field("batching", kBatchingNames.at(static_cast<std::size_t>(traits.batching)));
  out.field("random", traits.random).field("data_dependent", traits.data_dependent);
  out.field("differentiable", traits.differentiable != 0).key("parts").begin_array();
  for (const auto& [part, word] : kPartNames) {
    if (op.has(part)) out.value(word);
  }
  out.end_array();
  if (const Operator* twin = op.functional_twin()) out.field("functional_twin", twin->name());
  out.end_object();
}

/// `aten::add.Tensor(...)`, or just the name.
std::string describe(const Arguments& arguments, const std::string& name,
                     const std::string& schema) {
  return arguments.has("--schemas") ? name.substr(0, name.find('.')) + "::" + schema : name;
}

int list_missing(const Arguments& arguments, const std::string& pattern) {
  std::string text;
  for (const auto& [name, schema] : Registry::aten().missing()) {
    if (!matches(pattern, name)) continue;
    if (arguments.has("--json")) {
      io::JsonWriter(text).begin_object().field("name", name).field("schema", schema).end_object();
    } else {
      text += describe(arguments, name, schema);
    }
    text += '\n';
  }
  print(text);
  return kSuccess;
}

int run_ops(const Arguments& arguments) {
  const std::string pattern = arguments.value("PATTERN").value_or("");
  if (arguments.has("--missing")) return list_missing(arguments, pattern);
  std::string text;
  for (const Operator* op : Registry::aten().operators()) {
    if (!matches(pattern, op->name())) continue;
    if (arguments.has("--json")) {
      write_operator(text, *op);
    } else {
      text += describe(arguments, op->name(), op->schema());
    }
    text += '\n';
  }
  if (text.empty()) {
    print_error(Error(ErrorKind::unsupported, "no overload matches " + pattern));
    return kFailure;
  }
  print(text);
  return kSuccess;
}

}  // namespace

Command ops_command() {
  return {
      .name = "ops",
      .summary = "List the operator overloads that have a rule",
      .parameters = {{.name = "PATTERN", .help = "A part of the name, or a pattern with * and ?"},
                     {.name = "--schemas", .help = "Show each overload's schema"},
                     {.name = "--missing", .help = "List PyTorch's overloads that have no rule"}},
      .examples = "symshape ops 'aten.conv*' --schemas",
      .run = run_ops,
  };
}

}  // namespace symshape::cli

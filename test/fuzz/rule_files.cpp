// Reads a rule file, and calls each of its operators.

#include <symshape/context.hpp>
#include <symshape/registry.hpp>
#include <symshape/rule_file.hpp>

#include "fuzz/oracles.hpp"
#include "fuzz/target.hpp"

namespace symshape::fuzz {
namespace {

Value argument_for(const Parameter& parameter, SymInt size) {
  Value item = size;
  if (parameter.type == "Tensor") item = Tensor(dense_layout({size, 4}), DType::float32);
  if (parameter.type == "ScalarType") item = DType::int8;
  return parameter.is_list ? list({item, item}) : parameter.default_value.value_or(item);
}

/// The names that stand before the brackets of the text's schemas.
std::vector<std::string> operator_names(std::string_view text) {
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = text.find("::", at)) != text.npos; at += 2) {
    const std::size_t begin = text.find_last_of(" \t\n", at) + 1;
    std::string name(text.substr(begin, text.find('(', at) - begin));
    names.push_back(name.replace(at - begin, 2, "."));
  }
  return names;
}

}  // namespace

void fuzz_rules(std::string_view input) {
  ShapeEnv env({.use_smt = false});
  Context context(env);
  const bool loads = succeeds([&] { parse_rules(context.registry(), input); });
  const SymInt size = input.size() % 3 == 0 ? env.unbacked("n", {.min = 0})
                                            : env.symbol("n", {.min = 0, .hint = 6});
  for (const std::string& name : operator_names(input)) {
    const Operator* op = context.registry().find(name);
    if (op == nullptr || Registry::aten().find(name) != nullptr) continue;
    require(loads, "a file that is refused defines nothing", name);
    std::vector<NamedValue> named;
    for (const Parameter& parameter : op->parameters()) {
      named.push_back({parameter.name, argument_for(parameter, size)});
    }
    Values arguments;
    Value result;
    const auto call = [&] {
      arguments = op->bind({}, named);
      result = context.call(*op, arguments);
    };
    if (succeeds_or_leaves_no_trace(env, call)) {
      succeeds([&] { context.flops(*op, arguments, result); });
    }
  }
  require_guards_hold_at_hints(env);
}

}  // namespace symshape::fuzz

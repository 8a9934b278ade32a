#include "cli/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <symshape/rule_file.hpp>

namespace symshape::cli {
namespace {

/// Whether it has the form `space.name.overload`, and takes no regions.
bool can_have_written_rule(const std::string& target) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  };
  return std::ranges::count(target, '.') == 2 && std::ranges::all_of(target, is_plain) &&
         !target.starts_with("torch.");
}

/// `mylib::halve` or `mylib::halve.out`.
std::string schema_name_of(std::string target) {
  if (target.ends_with(".default")) target.resize(target.rfind('.'));
  return target.replace(target.find('.'), 1, "::");
}

}  // namespace

void read_rules(const Arguments& arguments, Registry& registry) {
  for (const std::string& path : arguments.values(kRulesParameter.name)) load_rules(registry, path);
}

std::string how_to_write_rule(const Graph& graph) {
  const std::vector<std::string>& missing = graph.missing_operators();
  const auto target = std::ranges::find_if(missing, can_have_written_rule);
  if (target == missing.end()) return "";
  return fmt::format(
      "\n  Write a rule in a file such as this, and give that with --rules. The schema is what"
      "\n  PyTorch prints for torch.ops.{}._schema."
      "\n"
      "\n    version 1"
      "\n    {}(Tensor x, ...) -> Tensor"
      "\n        require x.size(0) > 0"
      "\n        return empty([x.size(0), ...], x.dtype)",
      *target, schema_name_of(*target));
}

}  // namespace symshape::cli

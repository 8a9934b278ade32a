#include <set>
#include <symshape/operator_parts.hpp>
#include <symshape/rule_file.hpp>

#include "io/input.hpp"
#include "ops/operator_impl.hpp"
#include "ops/rule_file/syntax.hpp"

namespace symshape {
namespace rule_file {
namespace {

constexpr std::size_t kLargestRuleFile = std::size_t{1} << 20;

struct BoxedWrittenRule final : BoxedRule {
  explicit BoxedWrittenRule(WrittenRule written) : rule(std::move(written)) {}
  Value operator()(OpContext& op, Arguments) const override { return run_written(rule, op); }

  WrittenRule rule;
};

SymInt written_cost(ResultContext& call) {
  const BoxedRule& boxed = *detail::OperatorImpl::of(call.called()).boxed;
  return count_flops(static_cast<const BoxedWrittenRule&>(boxed).rule, call, call.results());
}

std::string full_name(const WrittenRule& rule) {
  const std::string overload(detail::schema_name(rule.schema));
  return rule.space + "." + overload + (overload.find('.') == overload.npos ? ".default" : "");
}

void define_all(Registry& registry, io::Input input, std::string_view name) {
  const auto file = std::make_shared<const File>(
      File{std::string(name), std::string(input.peek(kLargestRuleFile + 1))});
  if (file->text.size() > kLargestRuleFile) {
    throw Error(ErrorKind::limit, file->name + ": a rule file has at most 1 MB");
  }
  std::vector<WrittenRule> rules = parse_file(file);
  // A file must go on working when one of its operators gets a built-in rule.
  std::erase_if(rules, [](const WrittenRule& rule) {
    return Registry::aten().find(full_name(rule)) != nullptr;
  });
  std::set<std::string> names;
  for (const WrittenRule& rule : rules) {
    if (!names.insert(full_name(rule)).second || registry.find(full_name(rule)) != nullptr) {
      file->fail(rule.offset, full_name(rule) + " has a rule already");
    }
  }
  for (WrittenRule& each : rules) {
    const auto boxed = std::make_shared<const BoxedWrittenRule>(std::move(each));
    const WrittenRule& rule = boxed->rule;
    Definition definition = Family(registry, rule.space).def(rule.schema, boxed);
    if (rule.depends_on_data) definition.data_dependent();
    if (rule.flops) definition.cost(written_cost);
  }
}

}  // namespace
}  // namespace rule_file

void load_rules(Registry& registry, const std::string& path) {
  rule_file::define_all(registry, io::Input(path), path);
}

void parse_rules(Registry& registry, std::string_view text, std::string_view name) {
  rule_file::define_all(registry, io::Input(io::open_memory(text)), name);
}

}  // namespace symshape

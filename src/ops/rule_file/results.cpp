#include "ops/rule_file/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <symshape/operator.hpp>

#include "ops/layout_reliance.hpp"

namespace symshape::rule_file {
namespace {

[[noreturn]] void refuse_result(const OpContext& op, const Value& returned, std::string_view why) {
  throw Error(ErrorKind::misuse, fmt::format("the rule of {} returns {}, {}", op.called().name(),
                                             returned.str(), why));
}

bool has_type(std::string_view type, const Value& value) {
  if (type == "Tensor") return value.is_tensor();
  if (type == "int" || type == "SymInt") return value.kind() == Value::Kind::integer;
  if (type == "float" || type == "SymFloat") return value.kind() == Value::Kind::floating;
  if (type == "bool" || type == "SymBool") return value.kind() == Value::Kind::boolean;
  return !value.is_tensor() && !value.is_list();
}

Tensor as_result_tensor(const OpContext& op, const Parameter& result, const Tensor& tensor) {
  bool is_alias = false;
  for (std::size_t i = 0; i < op.arguments().size(); ++i) {
    const Parameter& parameter = op.called().parameters()[i];
    for_each_tensor(op.arguments()[i], [&](const Tensor& argument) {
      if (!tensor.may_share_storage(argument)) return;
      is_alias = true;
      if (result.alias != 0) return;
      refuse_result(op, tensor,
                    fmt::format("which shares its memory with `{}` though the schema has a new "
                                "tensor; make one with `empty` or `empty_like`",
                                parameter.name));
    });
  }
  if (is_alias) return tensor;
  if (result.alias != 0) refuse_result(op, tensor, "which is new though the schema has an alias");
  // One tensor may stand for several results, and its contents are not the kernel's.
  return detail::tensor_derived_from(op.env(), tensor.layout(), {tensor});
}

Value as_result(const OpContext& op, const Parameter& result, const Value& value) {
  if (value.is_none() && result.optional) return value;
  const auto fits = [&](const Value& item) { return has_type(result.type, item); };
  if (result.is_list ? !value.is_list() || !std::ranges::all_of(value.as_list(), fits)
                     : !fits(value)) {
    refuse_result(op, value, "where the schema has " + result.type + (result.is_list ? "[]" : ""));
  }
  return map_tensors(value, [&](const Tensor& t) { return as_result_tensor(op, result, t); });
}

}  // namespace

Value as_results(const OpContext& op, const Value& returned) {
  const std::vector<Parameter>& results = op.called().results();
  if (results.size() == 1) return as_result(op, results[0], returned);
  if (!returned.is_list() || returned.as_list().size() != results.size()) {
    refuse_result(op, returned, fmt::format("but the schema has {} results", results.size()));
  }
  Values all;
  for (std::size_t i = 0; i < results.size(); ++i) {
    all.push_back(as_result(op, results[i], returned.as_list()[i]));
  }
  return all;
}

}  // namespace symshape::rule_file

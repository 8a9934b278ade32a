#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <symshape/op_context.hpp>
#include <symshape/operator.hpp>

namespace symshape::rule_file {

/// Something that a rule file may call. The tensor before the dot is the first argument.
struct RuleFunction {
  enum class Written : std::uint8_t { as_function, as_method, as_attribute };

  std::string_view name;
  Written written;
  /// Those that a call leaves out are none. With `"*"` it takes any number, by position.
  ParameterNames parameters;
  std::size_t required;
  Value (*run)(OpContext& op, Arguments arguments);
  bool depends_on_data = false;
};

/// Null if there is none.
const RuleFunction* find_function(std::string_view name, RuleFunction::Written written);
/// Those that are written so, for a message.
std::string function_names(RuleFunction::Written written);

}  // namespace symshape::rule_file

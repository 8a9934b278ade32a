#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/arithmetic.hpp>
#include <symshape/operator.hpp>
#include <vector>

#include "ops/rule_file/tokens.hpp"

// What a rule file says, and the steps from its text to a call.

namespace symshape {
class OpContext;
}

namespace symshape::rule_file {

struct RuleFunction;

/// An expression.
struct Term {
  enum class Kind : std::uint8_t {
    constant,       ///< `constant`
    variable,       ///< `words[0]`
    list,           ///< Its items.
    starred,        ///< An item that stands for the items of a list.
    comprehension,  ///< The list that `words[0]` goes through, and what is made of each item.
    index,          ///< A list and an index.
    slice,          ///< A list and two ends.
    arithmetic,     ///< The operands of `operation`, which evaluates `and` and `or` lazily.
    comparison,     ///< A chain; `words` stand between the operands.
    conditional,    ///< The condition, then the two results.
    function,       ///< The arguments of `function`.
    call,           ///< The arguments of `op`; `words` name the last ones.
  };

  Kind kind = Kind::constant;
  std::size_t offset = 0;
  std::vector<Term> operands;
  std::vector<std::string> words;
  Value constant;
  Arithmetic operation = Arithmetic::add;
  const RuleFunction* function = nullptr;
  const Operator* op = nullptr;
  int depth = 1;
};

struct Statement {
  enum class Kind : std::uint8_t {
    assign,    ///< `names[0] = value`
    unpack,    ///< `names = value`
    set_item,  ///< `names[0][index] = value`
    require,
  };

  Kind kind = Kind::assign;
  std::size_t offset = 0;
  std::vector<std::string> names;
  Term index;
  Term value;
  /// What a `require` says when it fails.
  std::string message;
  bool depends_on_data = false;
};

struct WrittenRule {
  std::shared_ptr<const File> file;
  std::size_t offset = 0;
  std::string space;
  /// Without the namespace.
  std::string schema;
  std::vector<Parameter> parameters;
  std::vector<Parameter> results;
  std::vector<Statement> statements;
  std::optional<Term> returned;
  std::optional<Term> flops;
  bool depends_on_data = false;
};

/// The name by which `flops` knows what the call returned.
inline constexpr std::string_view kResultName = "result";

std::vector<WrittenRule> parse_file(const std::shared_ptr<const File>& file);
/// Checks that each name has a meaning, and notes what depends on data.
void resolve_names(WrittenRule& rule);

Value run_written(const WrittenRule& rule, OpContext& op);
SymInt count_flops(const WrittenRule& rule, OpContext& op, const Value& result);

}  // namespace symshape::rule_file

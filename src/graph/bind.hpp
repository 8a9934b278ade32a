#pragma once

#include <symshape/graph/parts.hpp>
#include <vector>

namespace symshape::graph {

/// Puts the arguments of operators' nodes in their schemas' order, with defaults filled in.
class Binder {
 public:
  explicit Binder(const std::vector<ValueInfo>& values) : values_(values) {}
  /// Gives whether the values must be bound again at each run. Throws `invalid_argument`, and
  /// leaves the node as it was, if they do not fit the schema of `node.op`.
  bool bind(Node& node);

 private:
  Value stand_in(const Operand& argument, const Parameter* parameter, bool is_item);

  const std::vector<ValueInfo>& values_;
  Tensor tensor_{Layout(), DType::float32};
  Values positional_;
  std::vector<NamedValue> named_;
  bool guessed_ = false;
};

/// How many parameters come before the keyword-only ones.
std::size_t positional_count(const Operator& op);

/// Gives a bound node's keyword-only arguments their names back.
void unbind(Node& node);

/// Binds the values of a node that `binds_late`.
Values bind_again(const Operator& op, Arguments arguments);

}  // namespace symshape::graph

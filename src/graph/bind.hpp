#pragma once

#include <string_view>
#include <vector>

#include "graph/program.hpp"

namespace symshape::graph {

/// Puts the arguments of an operator's node in the schema's order, with defaults filled in, so that
/// running it looks nothing up. `names[i]` is the parameter of argument `i`, or empty if that is
/// positional. Throws `invalid_argument` if they do not fit the schema.
class Binder {
 public:
  explicit Binder(const Program& program) : program_(program) {}
  void bind(Node& node, const std::vector<std::string_view>& names);

 private:
  Value stand_in(const Argument& argument) const;

  const Program& program_;
  Tensor tensor_{Layout(), DType::float32};
  Values positional_;
  std::vector<NamedValue> named_;
};

/// Binds the values of a node that `binds_late`.
Values bind_again(const Operator& op, Arguments arguments);

}  // namespace symshape::graph

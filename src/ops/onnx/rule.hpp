#pragma once

// What every file of ONNX's rules includes.
//
// One schema serves all the versions of an operator. It lists the inputs, then `*`, then the
// attributes. What is an attribute in one version and an input in another has the type `Any`. The
// reader fills two more parameters: `opset` with the model's version, and `outputs` with the number
// of results that the node names.

#include <initializer_list>
#include <string>
#include <string_view>
#include <symshape/registry.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/onnx/sizes.hpp"
#include "ops/onnx/tensors.hpp"

namespace symshape::onnx {

/// A parameter that the rule does not read.
using Unused = const Value&;

/// Defines the operators of one domain.
class Catalog {
 public:
  using Rule = detail::TypedFunction<OpContext>;

  Catalog(Registry& registry, std::string_view space);

  /// For an operator whose results have the dtype of its first input. If the rule needs a rank that
  /// is unknown, so are the ranks of the results.
  Definition def(const std::string& schema, Rule rule);
  /// For any other. If the rule needs a rank that is unknown, the call is `unsupported`.
  Definition def_typed(const std::string& schema, Rule rule);

 private:
  Family family_;
};

/// `outputs`, for an operator that may have any number.
int64_t result_count(OpContext& op, int64_t outputs);
/// The first `count` of an operator's possible results.
Values first_results(OpContext& op, int64_t count, std::initializer_list<Tensor> results);
/// The rule of an operator that only changes the elements of its first input.
Tensor unchanged(OpContext& op, Input input);
/// What the sizes of two inputs broadcast to, as a tensor of `dtype`.
Tensor broadcast_together(OpContext& op, Input a, Input b, DType dtype);

}  // namespace symshape::onnx

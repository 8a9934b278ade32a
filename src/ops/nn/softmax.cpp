// Softmax, its logarithm, and their gradients.

#include <cmath>

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"
#include "ops/term.hpp"

namespace symshape::ops {
namespace {

Tensor softmax(OpContext& op, const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  op.axis(dim, self.rank());
  const DType result = dtype.value_or(self.dtype());
  op.require(is_floating(result) || is_empty(self.sizes()),
             "the result must be floating, but would be {}", result);
  return op.empty(self.sizes(), result);
}

Tensor softmax_kernel(OpContext& op, const Tensor& self, int64_t dim, bool half_to_float) {
  if (!half_to_float) return softmax(op, self, dim, std::nullopt);
  op.require(target_of(op).has_accelerator_options(), "the CPU has no half_to_float");
  require_dtype(op, self, "self", DType::float16);
  return softmax(op, self, dim, DType::float32);
}

Tensor safe_softmax(OpContext& op, const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  op.require(!is_complex(self.dtype()), "self must not be complex, but is {}", self);
  return softmax(op, self, dim, dtype);
}

Tensor log_softmax_backward(OpContext& op, const Tensor& grad_output, const Tensor& output,
                            int64_t dim, DType input_dtype) {
  // The kernel takes the sizes of output on trust, and would read past a smaller one.
  op.require(output.numel() >= grad_output.numel(),
             "output {} must have the sizes of grad_output {}", output, grad_output);
  require_dtype(op, output, "output", grad_output.dtype());
  const bool narrows = grad_output.dtype() == DType::float32 && input_dtype == DType::float16;
  op.require(!narrows || target_of(op).has_accelerator_options(), "the CPU has no half_to_float");
  return softmax(op, grad_output, dim, narrows ? input_dtype : grad_output.dtype());
}

Tensor softmax_backward(OpContext& op, const Tensor& grad_output, const Tensor& output, int64_t dim,
                        DType input_dtype) {
  require_sizes(op, output, "output", grad_output.sizes());
  return log_softmax_backward(op, grad_output, output, dim, input_dtype);
}

/// The sizes in which `mask` broadcasts to `self`. A matrix beside scores of rank 4 masks pairs of
/// positions if `type` is 0, and the keys of each sample if it is 1.
Dims softmax_mask_sizes(OpContext& op, const Tensor& self, const Tensor& mask,
                        std::optional<int64_t> type) {
  require_dtype(op, mask, "mask", DType::boolean);
  if (mask.rank() != 2 || self.rank() != 4 || type == 2) {
    require_sizes(op, mask, "mask", self.sizes());
    return self.sizes();
  }
  op.require(type == 0 || type == 1, "mask_type must be 0, 1 or 2");
  op.require(self.size(2) == self.size(3), "the scores {} must be square", self);
  require_sizes(op, mask, "mask", {self.size(type == 0 ? 2 : 0), self.size(3)});
  return type == 0 ? mask.sizes() : Dims{self.size(0), 1, 1, self.size(3)};
}

Tensor masked_softmax(OpContext& op, const Tensor& self, const Tensor& mask,
                      std::optional<int64_t> dim, std::optional<int64_t> type) {
  softmax_mask_sizes(op, self, mask, type);
  require_floating(op, self, "self");
  op.axis(dim.value_or(-1), self.rank());
  return new_like(op, self);
}

Tensor masked_softmax_by_filling(FormulaContext& c, In self, In mask, std::optional<int64_t> dim,
                                 std::optional<int64_t> type) {
  const Term hidden =
      fn::reshape(mask, softmax_mask_sizes(c, self.operand(), mask.operand(), type));
  return Term("aten._softmax", {fn::where(hidden, -HUGE_VAL, self), dim.value_or(-1), false})
      .tensor(c);
}

Tensor masked_softmax_backward(FormulaContext& c, In g, In output, In mask,
                               std::optional<int64_t> dim) {
  softmax_mask_sizes(c, g.operand(), mask.operand(), 2);
  const Term gradient("aten._softmax_backward_data", {fn::zeroed(g, mask), fn::zeroed(output, mask),
                                                      dim.value_or(-1), g->dtype()});
  return fn::reshape(gradient, g->rank() == 0 ? Dims{1} : g->sizes()).tensor(c);
}

template <OverloadName kBackward>
void softmax_vjp(VjpContext& c, In self, In dim) {
  give(c, self, {kBackward.text, {cotangent(c), outcome(c), dim, c.result().dtype()}});
}

void softmax_backward_vjp(VjpContext& c, In g, In y, int64_t dim) {
  const Term seed = fn::cast(cotangent(c), y->dtype());
  const auto expected = [&](In x) { return fn::sum(x * y, Ints{dim}, true); };
  give(c, g, {"aten._softmax_backward_data", {seed, y, dim, y->dtype()}});
  give(c, y, seed * (g - expected(g)) - g * expected(seed));
}

void log_softmax_backward_vjp(VjpContext& c, In g, In y, int64_t dim) {
  const Term weighted = cotangent(c) * fn::exp(y);
  give(c, g, cotangent(c) - fn::sum(weighted, Ints{dim}, true));
  give(c, y, weighted * -fn::sum(g, Ints{dim}, true));
}

}  // namespace

void register_softmax(Registry& registry) {
  Family family(registry, "aten", {.batching = Batching::along_dims});
  constexpr auto kOfShares = softmax_vjp<"aten._softmax_backward_data">;
  constexpr auto kOfLogarithms = softmax_vjp<"aten._log_softmax_backward_data">;
  family.def("softmax.int", softmax).vjp(kOfShares).out_same_dtype();
  family.def("log_softmax.int", softmax).vjp(kOfLogarithms).out_same_dtype();
  family.def("special_softmax", softmax).vjp(kOfShares);
  family.def("special_log_softmax", softmax).vjp(kOfLogarithms);
  family.def("_softmax", softmax_kernel).vjp(kOfShares).out_same_dtype();
  family.def("_log_softmax", softmax_kernel).vjp(kOfLogarithms).out_same_dtype();
  family.def("_safe_softmax", safe_softmax).vjp(kOfShares);
  family.def("_softmax_backward_data", softmax_backward).vjp(softmax_backward_vjp).out_same_dtype();
  family.def("_log_softmax_backward_data", log_softmax_backward)
      .vjp(log_softmax_backward_vjp)
      .out_same_dtype();

  Family masked(registry, "aten");
  masked.def("_masked_softmax", masked_softmax).decomposition(masked_softmax_by_filling);
  masked.def("_masked_softmax_backward", masked_softmax_backward);
}

}  // namespace symshape::ops

// Softmax, its logarithm, and their gradients.

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"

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

}  // namespace

void register_softmax(Registry& registry) {
  Family family(registry, "aten", {.batching = Batching::along_dims, .saves = Saves::outputs});
  family.def("softmax.int", softmax).out_same_dtype();
  family.def("log_softmax.int", softmax).out_same_dtype();
  family.def("special_softmax", softmax);
  family.def("special_log_softmax", softmax);
  family.def("_softmax", softmax_kernel).out_same_dtype();
  family.def("_log_softmax", softmax_kernel).out_same_dtype();
  family.def("_safe_softmax", safe_softmax);

  Family gradients(registry, "aten");
  gradients.def("_softmax_backward_data", softmax_backward).out_same_dtype();
  gradients.def("_log_softmax_backward_data", log_softmax_backward).out_same_dtype();
}

}  // namespace symshape::ops

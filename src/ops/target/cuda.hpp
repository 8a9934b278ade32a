#pragma once

#include "ops/target/target.hpp"

namespace symshape::ops {

/// Eager on an NVIDIA GPU with cuDNN 9.3 or later, and the default switches of `torch.backends`.
class CudaTarget : public Target {
 public:
  Layout convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                            const Tensor& weight, const Geometry& geometry) const override;
  Layout convolution_gradient_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                     const Tensor& weight, const Geometry& geometry) const override;
  SymBool convolves_to_nothing(const Tensor& input, const Tensor& weight,
                               const Geometry& geometry) const override;
  SymBool adds_weight_gradient(const Tensor& input, const Tensor& weight,
                               const Geometry& geometry) const override;
  SymBool fuses_attention(const Attention& given, double dropout_p) const override;
  Layout attention_layout(OpContext& op, const Dims& sizes, const Attention& given, SymBool fused,
                          SymBool skipped) const override;
  Layout batch_norm_layout(OpContext& op, const Tensor& input,
                           const Channelwise& given) const override;
  Layout batch_norm_gradient_layout(OpContext& op, const Tensor& grad_out,
                                    const Tensor& input) const override;
  SymInt batch_norm_statistics(OpContext& op, const Tensor& input, bool training) const override;
  bool may_call_library(const Tensor& input, const Channelwise& given) const override;
  bool widens_statistics(OpContext& op, DType input) const override;
  Layout group_norm_layout(OpContext& op, const Tensor& input) const override;
  bool fuses_rms_norm() const override;
  void check_gelu_gradient(OpContext& op, const Tensor& grad_output,
                           const Tensor& self) const override;
  Dims log_sigmoid_buffer(const Tensor& self) const override;
  Ints fourier_order(const Ints& keys, Ints dims, int64_t pinned) const override;
  SymInt summed_bag_map(OpContext& op, SymInt indices, const Tensor& weight, const Tensor& scales,
                        SymInt padding_index) const override;
  bool has_accelerator_options() const override;
  CastPolicy autocast(const OpContext& op) const override;
  void revise(OpContext& op, std::string_view overload, Value& result) const override;

 protected:
  /// Whether the kernel of `overload` gives other results than the CPU's, or may.
  static bool differs_from_cpu(std::string_view overload);
  /// Leaves a promise only on contiguous results of contiguous operands.
  static void promise_only_plain(OpContext& op, Value& result);
};

}  // namespace symshape::ops

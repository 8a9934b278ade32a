#pragma once

#include <symshape/target.hpp>

#include "ops/target/target.hpp"

namespace symshape::ops {

/// Eager with the default switches of `torch.backends`. For `any` back end the likely layouts are
/// those of `x86`.
class CpuTarget : public Target {
 public:
  explicit CpuTarget(CpuBackend backend) : backend_(backend) {}

  Layout convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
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

 private:
  /// That eager runs oneDNN rather than its own kernels.
  SymBool uses_onednn(const Tensor& input, const Tensor& weight, const Geometry& geometry) const;
  Layout image_layout(OpContext& op, const Dims& sizes, const Tensor& input, const Tensor& weight,
                      const Geometry& geometry) const;
  Layout line_layout(OpContext& op, Dims sizes, const Tensor& input, const Tensor& weight,
                     const Geometry& geometry) const;
  Layout volume_layout(OpContext& op, const Dims& sizes, const Tensor& input, const Tensor& weight,
                       const Geometry& geometry) const;
  /// Whether a convolution that `x86` runs channels-last does so on each back end that is meant.
  bool agree_on_channels_last(OpContext& op, const Tensor& input, const Tensor& weight,
                              const Geometry& geometry) const;

  CpuBackend backend_;
};

/// That the sizes suit the CPU's fused attention kernel, which is also an operator of its own.
SymBool fits_fused_kernel(const Attention& given);

}  // namespace symshape::ops

#pragma once

#include "ops/target/target.hpp"

namespace symshape::ops {

/// Eager on x86-64 with oneDNN and MKL, the build that docs/layouts.md names.
class CpuTarget : public Target {
 public:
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
  SymInt batch_norm_statistics(const Tensor& input, bool training) const override;
  SymInt batch_norm_workspace() const override;
  Tensor rms_normalised(OpContext& op, const Tensor& input, const Tensor& inverse_root,
                        const Tensor& weight) const override;
  void check_gelu_gradient(OpContext& op, const Tensor& grad_output,
                           const Tensor& self) const override;
  Dims log_sigmoid_buffer(const Tensor& self) const override;
  Layout factor_layout(const Dims& sizes) const override;
  Ints fourier_order(const Ints& keys, Ints dims, int64_t pinned) const override;
  Layout nonzero_layout(SymInt count, int64_t rank) const override;
  SymInt summed_bag_map(OpContext& op, SymInt indices, const Tensor& weight, const Tensor& scales,
                        SymInt padding_index) const override;
  bool has_accelerator_options() const override;
};

/// That the sizes suit the CPU's fused attention kernel, which is also an operator of its own.
SymBool fits_fused_kernel(const Attention& given);

}  // namespace symshape::ops

#pragma once

#include "ops/rule.hpp"
#include "ops/target/autocast_lists.hpp"

namespace symshape::ops {

/// Of a convolution. Each list has one item for each spatial dimension, or one for all until it is
/// checked.
struct Geometry {
  Dims stride;
  Dims padding;  ///< Of both sides together, as "same" padding may be lopsided.
  Dims dilation;
  SymInt groups;
  bool transposed = false;
  Dims output_padding{0};
};

struct Attention {
  const Tensor& query;
  const Tensor& key;
  const Tensor& value;
  const Tensor& mask;
  bool grouped;  ///< Whether several heads of the query may share one of the key and the value.
};

/// Each has one value for each channel, or is undefined.
struct Channelwise {
  const Tensor& weight;
  const Tensor& bias;
  const Tensor& running_mean;
  const Tensor& running_var;
};

/// Whether it has the very strides of a new contiguous tensor.
bool is_plain(const Layout& layout);
/// That a transposed convolution pads its output by less than its stride, as the libraries need.
SymBool has_small_output_padding(const Geometry& geometry);

/// A kind of device with the back ends that choose layouts there. A rule states what holds on every
/// device, and asks the target for what its kernels choose. A layout that they choose at run time
/// is not `promised`, and such a size is unbacked.
class Target {
 public:
  virtual ~Target() = default;

  /// The layout of a convolution's result of `sizes`.
  virtual Layout convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                    const Tensor& weight, const Geometry& geometry) const = 0;
  virtual Layout convolution_gradient_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                             const Tensor& weight, const Geometry& geometry) const;
  /// That a transposed convolution may give a size of 0.
  virtual SymBool convolves_to_nothing(const Tensor& input, const Tensor& weight,
                                       const Geometry& geometry) const = 0;
  /// That the gradient of the weight comes along with that of the bias.
  virtual SymBool adds_weight_gradient(const Tensor& input, const Tensor& weight,
                                       const Geometry& geometry) const = 0;

  /// That attention runs as one kernel.
  virtual SymBool fuses_attention(const Attention& given, double dropout_p) const = 0;
  /// `skipped` is where no kernel runs, as an operand is empty.
  virtual Layout attention_layout(OpContext& op, const Dims& sizes, const Attention& given,
                                  SymBool fused, SymBool skipped) const = 0;

  virtual Layout batch_norm_layout(OpContext& op, const Tensor& input,
                                   const Channelwise& given) const = 0;
  virtual Layout batch_norm_gradient_layout(OpContext& op, const Tensor& grad_out,
                                            const Tensor& input) const = 0;
  /// How many means a batch norm returns for its backward pass.
  virtual SymInt batch_norm_statistics(OpContext& op, const Tensor& input, bool training) const = 0;
  /// Whether a library may run this batch norm in the place of PyTorch's own kernel. It keeps other
  /// statistics, and a workspace.
  virtual bool may_call_library(const Tensor& input, const Channelwise& given) const = 0;
  /// Whether batch and layer norm keep float32 statistics of half precision whatever the dtype of
  /// their parameters.
  virtual bool widens_statistics(OpContext& op, DType input) const = 0;
  /// Of the result, and of the input's gradient.
  virtual Layout group_norm_layout(OpContext& op, const Tensor& input) const = 0;
  /// Whether `_fused_rms_norm` has a kernel, which gives a contiguous result.
  virtual bool fuses_rms_norm() const = 0;

  /// Requires what the kernel for the exact `gelu` does.
  virtual void check_gelu_gradient(OpContext& op, const Tensor& grad_output,
                                   const Tensor& self) const = 0;
  /// The sizes of what `log_sigmoid_forward` keeps for its backward pass.
  virtual Dims log_sigmoid_buffer(const Tensor& self) const = 0;

  /// The layout of the matrices that a factorisation or a solver returns.
  virtual Layout factor_layout(const Dims& sizes) const;
  /// The dimensions of a Fourier transform's result, outermost first. `keys` compare as the
  /// input's strides do, and the last `pinned` of the transformed `dims` stay innermost.
  virtual Ints fourier_order(const Ints& keys, Ints dims, int64_t pinned) const;

  /// The layout of `count` positions in a tensor of `rank`.
  virtual Layout nonzero_layout(SymInt count, int64_t rank) const;
  /// The length of `offset2bag` for bags that sum `indices` rows of `weight`.
  virtual SymInt summed_bag_map(OpContext& op, SymInt indices, const Tensor& weight,
                                const Tensor& scales, SymInt padding_index) const = 0;

  /// Whether kernels take `half_to_float`, `pivot=False` and a `driver`.
  virtual bool has_accelerator_options() const = 0;

  /// What autocast does to a call of a built-in operator.
  virtual CastPolicy autocast(const OpContext& op) const = 0;
  /// A rule that asks nothing of the target gives the CPU's result. This turns that of `overload`
  /// into the device's, or withdraws its promise.
  virtual void revise(OpContext& op, std::string_view overload, Value& result) const;
};

/// The target of the device on which the call runs.
const Target& target_of(const OpContext& op);

}  // namespace symshape::ops

// What CUDA's kernels choose. It is promised only where PyTorch's source shows it and no fake
// tensor shows otherwise, or where a fake tensor follows a kernel on purpose.

#include "ops/target/cuda.hpp"

#include <algorithm>
#include <utility>

#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/target/operator_table.hpp"
#include "ops/view/views.hpp"
#include "tensor/promises.hpp"

namespace symshape::ops {
namespace {

/// Whether every GPU runs this convolution by cuDNN, which alone has channels-last kernels.
bool surely_uses_cudnn(OpContext& op, const Tensor& input, const Geometry& geometry) {
  // Older GPUs have no cuDNN kernels for bfloat16.
  return (input.dtype() == DType::float32 || input.dtype() == DType::float16) && input.rank() > 3 &&
         op.proves(has_small_output_padding(geometry)) &&
         op.proves(!is_empty(input.sizes().slice(0, 2)));
}

Layout cudnn_layout(OpContext& op, Dims sizes, const Tensor& input, const Tensor& weight,
                    Vote vote) {
  if (to_real(input.dtype()) == DType::float64) return dense_layout(sizes);
  if (input.rank() > 3) return suggested_layout(op, sizes, {weight, input}, vote);
  // One dimension runs as two, on a contiguous input, which only a size of 1 can make look so.
  const bool votes =
      !detail::evident(op, input.size(1) != 1 && input.size(2) != 1) && !is_standard(op, input);
  sizes.insert_at(2, 1);
  Layout layout = suggested_layout(
      op, sizes, {unsqueeze(op, weight, 2), votes ? unsqueeze(op, input, 2) : Tensor()});
  layout.erase(2);
  return layout;
}

enum class Difference : std::uint8_t {
  none,
  unconfirmed,  ///< It has a kernel of its own, whose layouts nothing confirms.
  contiguous,
  column_major,
  last_contiguous,  ///< Only the last result.
  bags,
  optional_indices,
};

Difference difference_of(std::string_view overload) {
  static const auto* const kDifferences = new OperatorTable<Difference>{
      {Difference::unconfirmed,
       "_adaptive_avg_pool2d_backward _adaptive_avg_pool3d _adaptive_avg_pool3d_backward "
       "_cholesky_solve_helper _ctc_loss _ctc_loss_backward _dirichlet_grad "
       "_embedding_bag_dense_backward _logcumsumexp _masked_softmax _masked_softmax_backward "
       "_sample_dirichlet _standard_gamma _standard_gamma_grad _upsample_bicubic2d_aa "
       "_upsample_bicubic2d_aa_backward _upsample_bilinear2d_aa _upsample_bilinear2d_aa_backward "
       "_upsample_nearest_exact2d _upsample_nearest_exact2d_backward _upsample_nearest_exact3d "
       "_upsample_nearest_exact3d_backward _weight_norm _weight_norm_interface "
       "_weight_norm_interface_backward adaptive_avg_pool3d adaptive_max_pool1d "
       "adaptive_max_pool2d "
       "adaptive_max_pool2d_backward adaptive_max_pool3d adaptive_max_pool3d_backward "
       "avg_pool2d_backward avg_pool3d avg_pool3d_backward binary_cross_entropy "
       "binary_cross_entropy_backward binomial bucketize channel_shuffle cholesky_solve col2im "
       "count_nonzero dropout embedding_dense_backward fractional_max_pool2d "
       "fractional_max_pool2d_backward fractional_max_pool3d fractional_max_pool3d_backward "
       "glu_backward grid_sampler grid_sampler_2d grid_sampler_2d_backward grid_sampler_3d "
       "grid_sampler_3d_backward gru im2col index_select kthvalue log_sigmoid log_sigmoid_backward "
       "log_sigmoid_forward logcumsumexp lstm max_pool1d max_pool3d max_pool3d_with_indices "
       "max_pool3d_with_indices_backward max_unpool2d max_unpool3d median "
       "multi_margin_loss_backward multilabel_margin_loss_backward nanmedian "
       "native_channel_shuffle native_dropout native_dropout_backward nll_loss2d_backward "
       "nll_loss2d_forward pixel_shuffle pixel_unshuffle poisson reflection_pad2d_backward "
       "reflection_pad3d reflection_pad3d_backward replication_pad2d_backward replication_pad3d "
       "replication_pad3d_backward rnn_relu rnn_tanh roll rrelu rrelu_with_noise searchsorted svd "
       "upsample_bicubic2d upsample_bicubic2d_backward "
       "upsample_bilinear2d upsample_bilinear2d_backward upsample_nearest2d "
       "upsample_nearest2d_backward upsample_nearest3d upsample_nearest3d_backward "
       "upsample_trilinear3d upsample_trilinear3d_backward pad"},
      {Difference::contiguous, "reflection_pad2d replication_pad2d"},
      {Difference::column_major, "nonzero_static"},
      // cuSOLVER returns V and not its transpose, and eigenvectors are copied.
      {Difference::last_contiguous, "_linalg_svd linalg_eig linalg_svd"},
      {Difference::bags, "_embedding_bag _embedding_bag_forward_only"},
      {Difference::optional_indices, "unique_consecutive unique_dim unique_dim_consecutive"},
  };
  return kDifferences->find(overload);
}

const Value& argument_named(const OpContext& op, std::string_view name) {
  return op.arguments()[op.called().parameter_index(name).value_or(0)];
}

Tensor contiguous_like(OpContext& op, const Value& result) {
  return op.empty(result.as_tensor().sizes(), result.as_tensor().dtype());
}

/// There is a count for each offset, and indices only of maxima.
void revise_bags(OpContext& op, Values& results) {
  constexpr int64_t kMaximum = 2;
  const DType dtype = results[2].as_tensor().dtype();
  results[2] = op.empty(argument_named(op, "offsets").as_tensor().sizes(), dtype);
  if (op.guard(argument_named(op, "mode").as_int() != kMaximum)) results[3] = op.empty({0}, dtype);
}

/// What was not asked for is empty.
void revise_optional_indices(OpContext& op, Values& results) {
  if (!op.guard(argument_named(op, "return_inverse").as_bool()))
    results[1] = op.empty({0}, DType::int64);
  if (!op.guard(argument_named(op, "return_counts").as_bool()))
    results[2] = op.empty({0}, DType::int64);
}

}  // namespace

Layout CudaTarget::convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                      const Tensor& weight, const Geometry& geometry) const {
  Layout layout = cudnn_layout(op, sizes, input, weight, Vote::any);
  layout.promised = is_plain(layout) || surely_uses_cudnn(op, input, geometry);
  return layout;
}

// cuDNN is asked again for each gradient, with `grad_output` in the place of an operand.
Layout CudaTarget::convolution_gradient_layout(OpContext& op, const Dims& sizes,
                                               const Tensor& input, const Tensor& weight,
                                               const Geometry& geometry) const {
  Layout layout = convolution_layout(op, sizes, input, weight, geometry);
  if (is_plain(layout)) return layout;
  layout.promised = layout.promised && !is_plain(cudnn_layout(op, sizes, input, weight, Vote::all));
  layout.exact = layout.exact && has_no_unit_size(op, sizes);
  return layout;
}

SymBool CudaTarget::convolves_to_nothing(const Tensor&, const Tensor&,
                                         const Geometry& geometry) const {
  return has_small_output_padding(geometry);
}

SymBool CudaTarget::adds_weight_gradient(const Tensor&, const Tensor&, const Geometry&) const {
  return false;
}

// Which kernel runs depends on the GPU, so this is only that one may.
SymBool CudaTarget::fuses_attention(const Attention& given, double) const {
  return given.query.rank() == 4 && given.query.dtype() != DType::float64;
}

// The flash and cuDNN kernels follow the query, and the efficient one, which alone takes float32,
// holds the heads of one position together. The flash kernel also pads each head.
Layout CudaTarget::attention_layout(OpContext& op, const Dims& sizes, const Attention& given,
                                    SymBool fused, SymBool) const {
  if (fused.is(false) || sizes.size() != 4) return dense_layout(sizes);
  const bool follows_query = is_half_precision(given.query.dtype()) && !given.mask.defined();
  Layout layout = follows_query && is_standard(op, given.query) ? dense_layout(sizes)
                                                                : dense_layout(sizes, {0, 2, 1, 3});
  layout.promised = false;
  return layout;
}

// The native kernel keeps the input's strides, and cuDNN takes the format that they suggest.
Layout CudaTarget::batch_norm_layout(OpContext& op, const Tensor& input, const Channelwise&) const {
  if (is_standard(op, input)) return dense_layout(input.sizes());
  Layout layout = like_layout(op, input.layout());
  const Layout suggested = suggested_layout(op, input.sizes(), {input});
  layout.promised = op.proves(equal(layout.strides, suggested.strides));
  layout.exact = layout.exact && suggested.exact;
  return layout;
}

Layout CudaTarget::batch_norm_gradient_layout(OpContext& op, const Tensor&,
                                              const Tensor& input) const {
  if (is_standard(op, input)) return dense_layout(input.sizes());
  Layout layout = suggested_layout(op, input.sizes(), {input});
  layout.promised = false;
  return layout;
}

SymInt CudaTarget::batch_norm_statistics(OpContext&, const Tensor& input, bool) const {
  return input.size(1);
}

bool CudaTarget::may_call_library(const Tensor& input, const Channelwise& given) const {
  return input.rank() > 2 && given.weight.defined() && given.bias.defined() &&
         !is_half_precision(given.weight.dtype());
}

bool CudaTarget::widens_statistics(OpContext&, DType) const { return true; }

Layout CudaTarget::group_norm_layout(OpContext& op, const Tensor& input) const {
  Layout layout = dense_layout(input.sizes());
  layout.promised = is_plain(suggested_layout(op, input.sizes(), {input}));
  return layout;
}

bool CudaTarget::fuses_rms_norm() const { return true; }

void CudaTarget::check_gelu_gradient(OpContext&, const Tensor&, const Tensor&) const {}

Dims CudaTarget::log_sigmoid_buffer(const Tensor&) const { return {0}; }

// cuFFT also moves the transformed dimensions innermost, but takes some of them in several steps
// and others from a contiguous copy.
Ints CudaTarget::fourier_order(const Ints& keys, Ints dims, int64_t pinned) const {
  constexpr std::size_t kMostAtOnce = 3;
  const bool at_once = dims.size() == 1 || (dims.size() <= kMostAtOnce && dims[0] != 0);
  const bool in_order = std::is_sorted(dims.begin(), dims.end()) &&
                        std::is_sorted(keys.begin(), keys.end(), std::greater());
  if (!at_once || !in_order) detail::promise_no_strides();
  return Target::fourier_order(keys, std::move(dims), pinned);
}

SymInt CudaTarget::summed_bag_map(OpContext&, SymInt indices, const Tensor&, const Tensor&,
                                  SymInt) const {
  return indices;
}

bool CudaTarget::has_accelerator_options() const { return true; }

CastPolicy CudaTarget::autocast(const OpContext& op) const {
  return cuda_autocast(op.called().name());
}

bool CudaTarget::differs_from_cpu(std::string_view overload) {
  return difference_of(overload) != Difference::none;
}

void CudaTarget::promise_only_plain(OpContext& op, Value& result) {
  bool plain = true;
  const auto look_at = [&](const Tensor& tensor) {
    plain = plain && (tensor.rank() < 2 || op.proves(is_contiguous(tensor.layout())));
  };
  for (const Value& argument : op.arguments()) for_each_tensor(argument, look_at);
  for_each_tensor(result, look_at);
  if (!plain) detail::promise_no_strides();
}

void CudaTarget::revise(OpContext& op, std::string_view overload, Value& result) const {
  const Difference difference = difference_of(overload);
  if (difference == Difference::none) return;
  Values results = flatten(result);
  switch (difference) {
    case Difference::none:
    case Difference::unconfirmed:
      return promise_only_plain(op, result);
    case Difference::contiguous:
    case Difference::last_contiguous:
      results.back() = contiguous_like(op, results.back());
      break;
    case Difference::column_major:
      results[0] = op.empty_strided(dense_layout(result.as_tensor().sizes(), {1, 0}), DType::int64);
      break;
    case Difference::bags:
      revise_bags(op, results);
      break;
    case Difference::optional_indices:
      revise_optional_indices(op, results);
      promise_only_plain(op, result);
      break;
  }
  result = result.is_list() ? Value(std::move(results)) : results[0];
}

}  // namespace symshape::ops

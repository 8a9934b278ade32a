// PyTorch's lists for autocast. An operator that eager composes of listed ones is cast as those
// are, and stands in a second row.

#include "ops/target/autocast_lists.hpp"

#include "ops/target/operator_table.hpp"

namespace symshape::ops {

CastPolicy cpu_autocast(std::string_view overload) {
  static const auto* const kPolicies = new OperatorTable<CastPolicy>{
      {CastPolicy::lower_precision,
       "_addmm_activation _convolution.deprecated _native_multi_head_attention addbmm "
       "addmm.default baddbmm.default bmm.default conv1d conv2d conv3d conv_tbc conv_transpose1d "
       "conv_transpose2d conv_transpose3d linalg_vecdot linear matmul mkldnn_rnn_layer mm.default "
       "prelu scaled_dot_product_attention"},
      {CastPolicy::lower_precision,
       "affine_grid_generator_backward chain_matmul einsum inner linalg_matmul linalg_multi_dot "
       "rnn_relu rnn_relu_cell rnn_tanh rnn_tanh_cell tensordot"},
      {CastPolicy::float32,
       "_grid_sampler_2d_cpu_fallback _lu_with_info adaptive_avg_pool3d adaptive_max_pool3d "
       "avg_pool3d binary_cross_entropy binary_cross_entropy_with_logits cdist cholesky "
       "cholesky_inverse cholesky_solve cosine_embedding_loss cross_entropy_loss ctc_loss "
       "fake_quantize_per_tensor_affine.default fft_fft fft_fft2 fft_fftn fft_hfft fft_ifft "
       "fft_ifft2 fft_ifftn fft_ihfft fft_irfft fft_irfft2 fft_irfftn fft_rfft fft_rfft2 fft_rfftn "
       "fractional_max_pool2d fractional_max_pool3d geqrf grid_sampler grid_sampler_2d "
       "grid_sampler_3d hinge_embedding_loss huber_loss inverse kl_div l1_loss linalg_cholesky "
       "linalg_cholesky_ex linalg_cond linalg_eig linalg_eigh linalg_eigvals linalg_eigvalsh "
       "linalg_householder_product linalg_inv linalg_inv_ex linalg_lstsq linalg_matrix_rank "
       "linalg_qr linalg_solve linalg_svd linalg_svdvals linalg_tensorinv linalg_tensorsolve "
       "lu_solve margin_ranking_loss max_pool3d max_unpool2d max_unpool3d mse_loss "
       "multi_margin_loss multilabel_margin_loss multilabel_margin_loss_forward nanquantile "
       "nll_loss nll_loss2d orgqr ormqr pinverse poisson_nll_loss polar prod qr quantile "
       "reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d replication_pad3d "
       "smooth_l1_loss soft_margin_loss stft svd torchvision.nms trace triangular_solve "
       "triplet_margin_loss view_as_complex"},
      {CastPolicy::float32, "nll_loss_nd"},
      {CastPolicy::widest, "cat index_copy stack"},
      {CastPolicy::like_first, "torchvision.roi_align"},
      {CastPolicy::like_state, "gru gru_cell lstm.data lstm_cell"},
      {CastPolicy::unknown, "_pad_enum lstm.input"},
  };
  return kPolicies->find(overload);
}

CastPolicy cuda_autocast(std::string_view overload) {
  static const auto* const kPolicies = new OperatorTable<CastPolicy>{
      {CastPolicy::lower_precision,
       "_convolution _scaled_dot_product_flash_attention.default _thnn_fused_gru_cell "
       "_thnn_fused_lstm_cell addbmm addmm.default addmv addr baddbmm.default bmm.default "
       "chain_matmul conv1d conv2d conv3d conv_tbc conv_transpose1d conv_transpose2d "
       "conv_transpose3d convolution cudnn_convolution cudnn_convolution_transpose einsum gru_cell "
       "linalg_multi_dot linalg_vecdot linear lstm_cell matmul mm.default mv prelu rnn_relu_cell "
       "rnn_tanh_cell scaled_dot_product_attention"},
      {CastPolicy::lower_precision,
       "_convolution_mode affine_grid_generator_backward "
       "linalg_matmul"},
      {CastPolicy::float32,
       "_upsample_bicubic2d_aa _upsample_bilinear2d_aa _upsample_nearest_exact1d "
       "_upsample_nearest_exact2d _upsample_nearest_exact3d acos asin "
       "binary_cross_entropy_with_logits cdist cosh cosine_embedding_loss cosine_similarity dist "
       "erfinv exp expm1 frobenius_norm group_norm hinge_embedding_loss huber_loss kl_div l1_loss "
       "layer_norm log log10 log1p log2 logsumexp margin_ranking_loss mse_loss multi_margin_loss "
       "multilabel_margin_loss native_layer_norm nll_loss nll_loss2d norm.Scalar "
       "norm.ScalarOpt_dim nuclear_norm pdist poisson_nll_loss pow reciprocal renorm rms_norm "
       "rsqrt sinh smooth_l1_loss soft_margin_loss softplus tan torchvision.nms "
       "triplet_margin_loss upsample_bicubic2d upsample_bilinear2d upsample_linear1d "
       "upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_trilinear3d"},
      {CastPolicy::float32,
       "_weight_norm_differentiable_backward arccos arcsin cross_entropy_loss nll_loss_nd "
       "pairwise_distance special_logsumexp square"},
      {CastPolicy::float32_result,
       "cumprod cumsum linalg_matrix_norm linalg_vector_norm log_softmax prod softmax sum"},
      {CastPolicy::float32_result, "linalg_norm special_log_softmax special_softmax"},
      {CastPolicy::widest,
       "addcdiv addcmul atan2 bilinear cross dot grid_sampler index_put scatter_add tensordot "
       "vdot"},
      {CastPolicy::widest, "inner"},
      {CastPolicy::like_first,
       "torchvision.deform_conv2d torchvision.ps_roi_align torchvision.ps_roi_pool "
       "torchvision.roi_align torchvision.roi_pool"},
      {CastPolicy::only_float16, "_cudnn_rnn gru lstm rnn_relu rnn_tanh"},
      {CastPolicy::unchanged, "infinitely_differentiable_gelu_backward vander"},
      {CastPolicy::unknown, "_convolution_double_backward sum_to_size"},
      {CastPolicy::refused, "binary_cross_entropy"},
  };
  return kPolicies->find(overload);
}

}  // namespace symshape::ops

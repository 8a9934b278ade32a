// Calls of convolutions, attention and normalisation.

#include "crossref/example_calls.hpp"

namespace symshape::test {
namespace {

constexpr ExampleCall kLayerExamples[] = {
    {"_convolution convolution_backward _convolution_double_backward mkldnn_convolution "
     "cudnn_convolution cudnn_convolution_relu cudnn_convolution_add_relu thnn_conv2d "
     "_slow_conv2d_forward _slow_conv2d_backward slow_conv_dilated2d",
     "grad_output:f[a,k,c,d] gO:f[a,k,c,d] z:f[a,k,c,d] input:f[a,b,c+2,d+2] self:f[a,b,c+2,d+2] "
     "ggI:f[a,b,c+2,d+2] weight:f[k,b,3,3] ggW:f[k,b,3,3] ggb:f[k] bias:f[k] bias_sizes:[k] "
     "kernel_size:[3,3] stride:[1,1] padding:[0,0] dilation:[1,1] transposed:F "
     "output_padding:[0,0] groups:1 output_mask:[T,T,T] grad_input:f[0] grad_weight:f[0] "
     "grad_bias:f[0]"},
    {"_convolution_mode",
     "input:f[a,b,c] weight:f[k,b,2] bias:f[k] stride:[1] padding:'same' dilation:[1] groups:1"},
    {"conv_transpose1d", "input:f[a,b,c] weight:f[b,k,3] stride:[2]"},
    {"conv_transpose2d slow_conv_transpose2d cudnn_convolution_transpose",
     "input:f[a,b,c,d] self:f[a,b,c,d] weight:f[b,k,3,3] kernel_size:[3,3] stride:[2,2] "
     "padding:[0,0] output_padding:[0,0] dilation:[1,1] groups:1"},
    {"slow_conv3d slow_conv3d_forward slow_conv_dilated3d slow_conv_transpose3d",
     "self:f[a,b,c+1,d+1,3] weight:f[b,b,2,2,2] bias:f[b] kernel_size:[2,2,2] stride:[1,1,1] "
     "padding:[0,0,0] output_padding:[0,0,0] dilation:[1,1,1]"},
    {"_conv_depthwise2d",
     "self:f[a,b,c,d] weight:f[2*b,1,3,3] bias:N kernel_size:[3,3] stride:[1,1] padding:[1,1] "
     "dilation:[1,1]"},
    {"conv_depthwise3d",
     "self:f[a,b,c,d,k] weight:f[b,1,3,3,3] bias:N kernel_size:[3,3,3] stride:[1,1,1] "
     "padding:[1,1,1] dilation:[1,1,1]"},
    {"_fill_mem_eff_dropout_mask_", "self:!f[a,b,c,d]"},
    {"conv_tbc", "self:f[a,b,c] weight:f[3,c,k] bias:f[k] pad:1"},
    {"conv_tbc_backward", "self:!f[a,b,k] input:!f[a,b,c] weight:f[3,c,k] bias:f[k] pad:1"},

    {"batch_norm native_batch_norm instance_norm _batch_norm_no_update _batch_norm_with_update "
     "_native_batch_norm_legit _native_batch_norm_legit_no_training batch_norm_backward "
     "native_batch_norm_backward _batch_norm_impl_index _batch_norm_impl_index_backward "
     "cudnn_batch_norm cudnn_batch_norm_backward batch_norm_update_stats batch_norm_elemt "
     "batch_norm_backward_reduce batch_norm_backward_elemt",
     "grad_out:f[a,b,c,d] grad_output:f[a,b,c,d] input:f[a,b,c,d] weight:f[b] bias:f[b] "
     "running_mean:f[b] running_var:f[b] save_mean:f[b] save_var:f[b] save_invstd:f[b] "
     "save_var_transform:f[b] mean:f[b] invstd:f[b] sum_dy:f[b] sum_dy_xmu:f[b] out:f[0]"},
    {"batch_norm_gather_stats batch_norm_gather_stats_with_counts",
     "input:f[a,b,c] mean:f[k,b] invstd:f[k,b] running_mean:f[b] running_var:f[b]"},
    {"native_group_norm_backward",
     "grad_out:f[a,2*b,c,d] input:f[a,2*b,c,d] mean:f[a,2] rstd:f[a,2] weight:f[2*b] N:a C:2*b "
     "HxW:c*d group:2"},
    {"native_layer_norm_backward _fused_rms_norm_backward",
     "grad_out:f[a,b,c] input:f[a,b,c] normalized_shape:[c] mean:f[a,b,1] rstd:f[a,b,1] "
     "weight:f[c] bias:f[c]"},
    {"_weight_norm_interface_backward _weight_norm_differentiable_backward",
     "grad_w:!f[a,b] saved_v:!f[a,b] saved_g:!f[a,1] saved_norms:!f[a,1] dim:0"},

    {"scaled_dot_product_attention _scaled_dot_product_flash_attention_for_cpu "
     "_scaled_dot_product_flash_attention_for_cpu_backward _scaled_dot_product_attention_math "
     "_scaled_dot_product_efficient_attention _scaled_dot_product_efficient_attention_backward "
     "_scaled_dot_product_cudnn_attention _scaled_dot_product_cudnn_attention_backward "
     "_scaled_dot_product_flash_attention_backward _cudnn_attention_forward "
     "_cudnn_attention_backward _fused_sdp_choice",
     "grad_out:f[a,b,c,d] grad_out_:f[a,b,c,d] query:f[a,b,c,d] key:f[a,b,k,d] value:f[a,b,k,d] "
     "out:f[a,b,c,d] logsumexp:f[a,b,c] dropout_p:0 attn_bias:f[a,1,c,k] cum_seq_q:N cum_seq_k:N"},
    {"_scaled_dot_product_flash_attention",
     "query:@float16[a,2*b,c,8] key:@float16[a,b,k,8] value:@float16[a,b,k,8] "
     "return_debug_mask:F"},
    {"_flash_attention_forward _flash_attention_forward_no_dropout_inplace "
     "_flash_attention_backward _efficient_attention_forward _efficient_attention_backward",
     "query:@float16[a,c,b,8] key:@float16[a,k,b,8] value:@float16[a,k,b,8] out:@float16[a,c,b,8] "
     "grad_out:@float16[a,c,b,8] grad_out_:@float16[a,c,b,8] bias:f[a,b,c,k] cum_seq_q:N "
     "cum_seq_k:N cu_seqlens_q:N cu_seqlens_k:N dropout_p:0 return_debug_mask:F "
     "shared_storage_dqdkdv:F"},
    {"_transform_bias_rescale_qkv", "qkv:f[a,b,6*c] qkv_bias:f[6*c] num_heads:2"},
    {"_native_multi_head_attention _transformer_encoder_layer_fwd",
     "query:f[a,b,4] key:f[a,b,4] value:f[a,b,4] src:f[a,b,4] embed_dim:4 num_head:2 num_heads:2 "
     "qkv_weight:f[12,4] qkv_bias:f[12] proj_weight:f[4,4] proj_bias:f[4] norm_weight_1:f[4] "
     "norm_bias_1:f[4] norm_weight_2:f[4] norm_bias_2:f[4] ffn_weight_1:f[k,4] ffn_bias_1:f[k] "
     "ffn_weight_2:f[4,k] ffn_bias_2:f[4] mask:@bool[a,b] mask_type:1"},
};

}  // namespace

ExampleCalls layer_examples() { return kLayerExamples; }

}  // namespace symshape::test

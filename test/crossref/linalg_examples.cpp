// Calls of products, linear algebra, recurrent layers, quantisation and collectives.

#include "crossref/example_calls.hpp"

namespace symshape::test {
namespace {

constexpr ExampleCall kLinalgExamples[] = {
    {"addmm _addmm_activation", "self:f[a,k] mat1:f[a,b] mat2:f[b,k] out_dtype:@float32"},
    {"addmv", "self:f[a] mat:f[a,b] vec:f[b]"},
    {"addr", "self:f[a,b] vec1:f[a] vec2:f[b]"},
    {"addbmm", "self:f[a,k] batch1:f[c,a,b] batch2:f[c,b,k]"},
    {"baddbmm", "self:f[c,a,k] batch1:f[c,a,b] batch2:f[c,b,k] out_dtype:@float32"},
    {"_int_mm", "self:y[a,b] mat2:y[b,k]"},
    {"bilinear", "input1:f[a,b] input2:f[a,c] weight:f[k,b,c] bias:f[k]"},
    {"cross", "self:f[a,3] other:f[a,3] dim:1"},
    {"linalg_lu_solve", "LU:f[a,b,b] pivots:i[a,b] B:f[a,b,k]"},
    {"_linalg_check_errors", "info:i[a]"},
    {"_fft_c2r", "self:z[a,b+1] dim:[1] normalization:0 last_dim_size:2*b"},
    {"mm.dtype", "self:@float16[a,b] mat2:@float16[b,k] out_dtype:@float32"},
    {"bmm.dtype", "self:@float16[c,a,b] mat2:@float16[c,b,k] out_dtype:@float32"},
    {"_trilinear",
     "i1:f[a,b] i2:f[k,b,c] i3:f[a,c] expand1:[1,3] expand2:[0] expand3:[1,2] sumdim:[2,3]"},
    {"_compute_linear_combination", "input:f[a,b,c] coefficients:f[k,a]"},
    {"_grouped_mm grouped_mm_fallback",
     "self:!f[a,4*b] input:f[a,4*b] mat2:!f[c,4*b,4*k] weight:f[c,4*b,k] offs:i[c]"},
    {"_scaled_mm",
     "self:@float8_e4m3fn[a,b] mat2:@float8_e5m2[b,k] scale_a:f[a,1] scale_b:f[1,k] bias:f[k]"},
    {"_scaled_mm_v2",
     "self:@float8_e4m3fn[a,b] mat2:@float8_e5m2[b,k] scale_a:[f[]] scale_b:[f[]] recipe_a:[0] "
     "recipe_b:[0] swizzle_a:[] swizzle_b:[]"},
    {"_scaled_grouped_mm _scaled_grouped_mm_v2",
     "self:!@float8_e4m3fn[a,16*b] mat2:^@float8_e4m3fn[c,16*b,16*k] offs:i[c]"},

    {"linalg_householder_product orgqr ormqr",
     "input:f[a,b+c,b] self:f[a,b+c,b] tau:f[a,b] input2:f[a,b] input3:f[a,b+c,k]"},
    {"lu_unpack lu_solve", "self:f[a,b,k] LU_data:f[a,b,b] LU_pivots:i[a,b]"},
    {"linalg_ldl_solve", "LD:f[a,b,b] pivots:i[a,b] B:f[a,b,k]"},
    {"_cholesky_solve_helper triangular_solve", "self:f[a,b,k] A:f[a,b,b]"},
    {"linalg_lstsq", "self:f[a,b,c] b:f[a,b,k] driver:'gels'"},
    {"linalg_cond.p_str", "self:f[a,b,b] p:'nuc'"},
    {"linalg_tensorinv linalg_tensorsolve", "self:f[a,b,a*b] other:f[a,b]"},
    {"matrix_exp_backward", "self:f[a,b,b] grad:f[a,b,b]"},
    {"_cdist_backward", "grad:f[a,b,c] x1:f[a,b,k] x2:f[c,k] p:2 cdist:f[a,b,c]"},
    {"_pdist_backward", "grad:f[6] self:!f[4,a] p:2 pdist:!f[6]"},
    {"stft", "self:f[a,b+8] n_fft:8 window:f[8] return_complex:T"},
    {"istft", "self:z[a,5,b+2] n_fft:8 window:f[8]"},

    {"fake_quantize_per_tensor_affine.default fake_quantize_per_tensor_affine_cachemask",
     "self:f[a,b] scale:~0.5 zero_point:1 quant_min:0 quant_max:7"},
    {"fake_quantize_per_tensor_affine.tensor_qparams "
     "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams "
     "_fake_quantize_learnable_per_tensor_affine "
     "_fake_quantize_learnable_per_tensor_affine_backward",
     "grad:f[a,b] self:f[a,b] scale:f[1] zero_point:f[1] fake_quant_enabled:l[1] quant_min:0 "
     "quant_max:7"},
    {"fake_quantize_per_channel_affine fake_quantize_per_channel_affine_cachemask "
     "_fake_quantize_learnable_per_channel_affine "
     "_fake_quantize_learnable_per_channel_affine_backward",
     "grad:f[a,b] self:f[a,b] scale:f[b] zero_point:f[b] axis:1 quant_min:0 quant_max:7"},
    {"_fused_moving_avg_obs_fq_helper _fused_moving_avg_obs_fq_helper_functional "
     "fused_moving_avg_obs_fake_quant",
     "self:f[a,b] running_min:!f[a] running_max:!f[a] scale:!f[a] zero_point:!i[a] quant_min:0 "
     "quant_max:7 ch_axis:0 per_row_fake_quant:T"},
    {"quantize_per_tensor.default choose_qparams choose_qparams_symmetric choose_qparams_per_token",
     "input:f[a,b] scale:~0.5 zero_point:0 quant_min:-8 quant_max:7 dtype:@int8"},
    {"quantize_per_tensor.tensor",
     "input:f[a,b] scale:f[] zero_point:l[1] quant_min:-8 quant_max:7 dtype:@int8"},
    {"quantize_per_tensor.tensor2",
     "input:f[a,b] scale:f[] zero_point:l[1] quant_min:l[] quant_max:l[] dtype:@int8"},
    {"dequantize_per_tensor.default", "input:y[a,b] dtype:@int8"},
    {"dequantize_per_tensor.tensor", "input:y[a,b] scale:f[] zero_point:l[1] dtype:@int8"},
    {"dequantize_per_tensor.tensor2",
     "input:y[a,b] scale:f[] zero_point:l[1] quant_min:l[] quant_max:l[] dtype:@int8"},
    {"quantize_per_channel fake_quant_per_channel",
     "input:f[a,b] scales:f[b] zero_points:l[b] axis:1 quant_min:-8 quant_max:7 dtype:@int8"},
    {"dequantize_per_channel",
     "input:y[a,b] scales:f[b] zero_points:l[b] axis:1 quant_min:-8 quant_max:7 dtype:@int8"},
    {"quantize_per_token quantize_per_channel_group dequantize_per_channel_group",
     "input:f[a,4] scales:f[a,1] zero_points:l[a,1] quant_min:-8 quant_max:7 dtype:@int8 "
     "group_size:4"},
    {"_convert_weight_to_int4pack", "self:!@uint8[a,16*b] innerKTiles:2"},
    {"_convert_weight_to_int4pack_for_cpu", "self:i[16*a,2*b]"},
    {"_weight_int4pack_mm",
     "self:!f[a,32*b] mat2:!i[k,b,32,1] qGroupSize:32 qScaleAndZeros:f[b,8*k,2]"},
    {"_weight_int4pack_mm_for_cpu",
     "self:!f[a,32*b] mat2:!@uint8[16*k,16*b] qGroupSize:32 qScaleAndZeros:f[b,16*k,2]"},
    {"_weight_int8pack_mm", "self:!f[a,b] mat2:!y[k,b] scales:f[k]"},
    {"_dyn_quant_pack_4bit_weight _dyn_quant_matmul_4bit",
     "inp:f[a,32] weights:@uint8[k,16] scales_zeros:@bfloat16[k] block_size:32 in_features:32 "
     "out_features:k packed_weights:f[17*k]"},
    {"_mixed_dtypes_linear", "input:@float16[a,b] weight:y[b,k] scale:@float16[k]"},

    {"all_reduce reduce_scatter_tensor reduce_scatter_tensor_out",
     "input:f[2*a,b] reduce_op:'sum' group_size:2 out:f[a,b]"},
    {"all_reduce_coalesced reduce_scatter_tensor_coalesced",
     "inputs:[f[2*a,b],f[2*c]] reduce_op:'sum' group_size:2"},
    {"all_gather_into_tensor_out", "input:f[a,b] group_size:2 out:f[2*a,b]"},
    {"all_to_all_single", "input:f[a+b,c] output_split_sizes:[d,k] input_split_sizes:[a,b]"},
    {"batch_p2p_ops",
     "op_list:['isend','irecv'] peer_list:[1,1] tag_list:[0,0] tensors:[f[a],f[b]]"},

    {"_thnn_fused_lstm_cell _thnn_fused_lstm_cell_backward _thnn_fused_lstm_cell_backward_impl "
     "_thnn_differentiable_lstm_cell_backward",
     "grad_hy:f[a,k] input_gates:f[a,4*k] hidden_gates:f[a,4*k] cx:f[a,k] cy:f[a,k] "
     "workspace:f[a,4*k]"},
    {"_thnn_fused_gru_cell _thnn_fused_gru_cell_backward _thnn_differentiable_gru_cell_backward",
     "grad_hy:f[a,k] input_gates:f[a,3*k] hidden_gates:f[a,3*k] hx:f[a,k] workspace:f[a,5*k]"},
    {"mkldnn_rnn_layer",
     "input:f[c,a,b] weight0:f[4*k,b] weight1:f[4*k,k] hx_:f[a,k] cx_:f[a,k] batch_sizes:[] mode:2 "
     "hidden_size:k has_biases:F"},
    {"mkldnn_rnn_layer_backward",
     "input:f[c,a,b] weight1:f[4*k,b] weight2:f[4*k,k] hx_:f[a,k] cx_tmp:f[a,k] output:f[c,a,k] "
     "grad_output:f[c,a,k]"},
    {"_cudnn_rnn _cudnn_rnn_backward",
     "input:f[a,c,b] weight:[f[3*k,b],f[3*k,k]] weight_stride0:2 weight_buf:f[d] hx:!f[1,a,k] "
     "output:f[a,c,k] grad_output:f[a,c,k] mode:3 hidden_size:k proj_size:0 num_layers:1 "
     "batch_first:T dropout:0 train:T bidirectional:F batch_sizes:[] output_mask:[T,T,F,T]"},
    {"_pack_padded_sequence _pack_padded_sequence_backward _pad_packed_sequence",
     "input:f[c,a,b] lengths:l[a] grad:f[d,b] data:f[d,b] input_size:[c,a,b] batch_sizes:l[c] "
     "batch_first:F padding_value:0 total_length:0"},
    {"rnn_tanh_cell rnn_relu_cell", "input:f[a,b] hx:f[a,k] w_ih:f[k,b] w_hh:f[k,k] b_ih:f[k]"},
    {"gru_cell", "input:f[a,b] hx:f[a,k] w_ih:f[3*k,b] w_hh:f[3*k,k] b_hh:f[3*k]"},
    {"lstm_cell", "input:f[a,b] hx:[f[a,k],f[a,k]] w_ih:f[4*k,b] w_hh:f[4*k,k]"},
    {"rnn_tanh rnn_relu",
     "input:f[c,a,b] data:f[c*a,b] batch_sizes:l[c] hx:f[1,a,k] params:[f[k,b],f[k,k]] "
     "has_biases:F num_layers:1 bidirectional:F batch_first:F"},
    {"gru",
     "input:f[a,c,b] data:f[c*a,b] batch_sizes:l[c] hx:f[1,a,k] params:[f[3*k,b],f[3*k,k]] "
     "has_biases:F num_layers:1 bidirectional:F batch_first:T"},
    {"lstm",
     "input:f[c,a,b] data:f[c*a,b] batch_sizes:l[c] hx:[f[1,a,k],f[1,a,k]] "
     "params:[f[4*k,b],f[4*k,k],f[4*k],f[4*k]] has_biases:T num_layers:1 bidirectional:F "
     "batch_first:F"},
};

}  // namespace

ExampleCalls linalg_examples() { return kLinalgExamples; }

}  // namespace symshape::test

// Calls of samplers, optimisers, statistics, losses and primitives.

#include "crossref/example_calls.hpp"

namespace symshape::test {
namespace {

constexpr ExampleCall kPointwiseExamples[] = {
    {"_philox_key_split _philox_key_fold_in _philox_normal _philox_uniform",
     "self:f[a,b] key:@uint64[a,1,2] num_splits:3"},
    {"_sobol_engine_initialize_state _sobol_engine_scramble",
     "self:l[3,30] ltm:l[3,30,30] dimension:3"},
    {"_sobol_engine_draw _sobol_engine_ff",
     "self:l[3] quasi:l[3] n:4 sobolstate:l[3,30] dimension:3"},

    {"_fused_adam _fused_adamw _fused_sgd _fused_adagrad",
     "self:[f[a,b]] grads:[f[a,b]] exp_avgs:[f[a,b]] exp_avg_sqs:[f[a,b]] max_exp_avg_sqs:[] "
     "state_sums:[f[a,b]] momentum_buffer_list:[f[a,b]] state_steps:[f[]] amsgrad:F momentum:~0.5 "
     "lr:~0.5"},
    {"_fused_adam.tensor_lr _fused_adam_.tensor_lr _fused_adamw.tensor_lr _fused_adamw_.tensor_lr "
     "_fused_sgd.tensor_lr _fused_sgd_.tensor_lr _fused_adagrad.tensor_lr "
     "_fused_adagrad_.tensor_lr",
     "self:[f[a,b]] grads:[f[a,b]] exp_avgs:[f[a,b]] exp_avg_sqs:[f[a,b]] max_exp_avg_sqs:[f[a,b]] "
     "state_sums:[f[a,b]] momentum_buffer_list:[] state_steps:[f[]] amsgrad:T momentum:~0.0 "
     "lr:f[]"},
    {"_amp_foreach_non_finite_check_and_unscale", "self:[f[a,b]] found_inf:f[] inv_scale:f[]"},
    {"_amp_update_scale", "self:f[] growth_tracker:i[] found_inf:f[]"},
    {"_foreach_mm", "self:[f[a,b]] mat2:[f[b,k]]"},
    {"_foreach_addcmul.Tensor _foreach_addcdiv.Tensor _foreach_addcmul_.Tensor "
     "_foreach_addcdiv_.Tensor",
     "self:[f[a,b]] tensor1:[f[a,b]] tensor2:[f[b]] scalars:f[1]"},

    {"histogram.bins_tensor", "self:f[a,b] bins:f[k+2] weight:f[a,b]"},
    {"histogramdd _histogramdd_bin_edges _histogramdd_from_bin_cts",
     "self:f[a,2] bins:[3,2] weight:f[a]"},
    {"histogramdd.int_bins", "self:f[a,2] bins:3"},
    {"histogramdd.TensorList_bins _histogramdd_from_bin_tensors",
     "self:f[a,2] bins:[f[k+2],f[b+2]]"},
    {"segment_reduce _segment_reduce_backward",
     "grad:f[a,k,c] output:f[a,k,c] data:f[a,b,c] reduce:'sum' lengths:l[a,k] axis:1"},
    {"quantile.scalar nanquantile.scalar", "self:f[a,b] q:~0.5 dim:1"},
    {"quantile nanquantile", "self:f[a,b] q:f[k] dim:1"},
    {"gradient.tensorarray", "self:f[a+2,b] spacing:[f[a+2]] dim:[0]"},
    {"gradient.tensorarrayint", "self:f[a+2,b+2] spacing:[f[a+2],f[b+2]]"},
    {"_cummax_helper _cummin_helper", "self:f[a,b] values:f[a,b] indices:l[a,b] dim:1"},

    {"_ctc_loss _ctc_loss_backward",
     "grad:f[2] log_probs:f[a+1,2,k] targets:l[2,b+1] input_lengths:[1,1] target_lengths:[1,1] "
     "neg_log_likelihood:f[2] log_alpha:f[2,a+1,3] blank:0"},
    {"_ctc_loss.Tensor _ctc_loss_backward.Tensor _cudnn_ctc_loss.Tensor",
     "grad:f[c] log_probs:f[a,c,k] targets:i[b] input_lengths:l[c] target_lengths:l[c] "
     "neg_log_likelihood:f[c] log_alpha:f[c,a,d] blank:0"},
    {"_cudnn_ctc_loss",
     "log_probs:f[a+1,2,k] targets:i[2] input_lengths:[1,1] target_lengths:[1,1] blank:0"},
    {"multi_margin_loss_backward", "grad_output:f[] self:f[a,k] target:l[a] p:1"},
    {"multilabel_margin_loss_backward",
     "grad_output:f[a] self:f[a,k] target:l[a,k] is_target:f[a,k] reduction:0"},
    {"glu_jvp glu_backward_jvp",
     "glu:f[a,b] grad_glu:f[a,b] dgrad_glu:f[a,b] x:f[a,2*b] dx:f[a,2*b] grad_x:f[a,2*b] dim:1"},
    {"_masked_scale", "self:f[a,b] mask:@uint8[a,b]"},

    {"broadcast_in_dim", "a:f[a,1] shape:[k,a,b] broadcast_dimensions:[1,2]"},
    {"inductor_random", "size:[a,b] mode:'rand'"},
    {"_low_memory_max_pool_with_offsets _low_memory_max_pool_offsets_to_indices",
     "self:f[a,b,2*c,2*d] offsets:y[a,b,c,d] kernel_size:[2,2] input_size:[2*c,2*d] stride:[2,2] "
     "padding:[0,0] dilation:[1,1]"},
};

}  // namespace

ExampleCalls pointwise_examples() { return kPointwiseExamples; }

}  // namespace symshape::test

// Calls of views, copies, indexing, resampling and torchvision's operators.

#include "crossref/example_calls.hpp"

namespace symshape::test {
namespace {

constexpr ExampleCall kShapesExamples[] = {
    {"narrow.Tensor", "self:f[a,b+k] dim:1 start:l[] length:b"},
    {"tensor_split.tensor_indices_or_sections", "self:f[a,b] tensor_indices_or_sections:l[0]"},
    {"_reshape_from_tensor", "self:f[] shape:l[0]"},
    {"slice_inverse", "self:!f[a,b] src:!f[a,b]"},
    {"set_.source_Tensor_storage_offset",
     "self:f[c] source:!f[a,b] storage_offset:k size:[b,a] stride:[1,b]"},
    {"_chunk_cat", "tensors:[f[a+1,b+1,c+1],f[a+1,d+1]] dim:1 num_chunks:2"},
    {"unflatten_dense_tensors", "flat:!f[a*b+c] tensors:[f[a,b],f[c]]"},
    {"split_copy.Tensor_out", "self:f[4,a] split_size:2 dim:0 out:[!f[2,a],!f[2,a]]"},
    {"split_with_sizes_copy.out", "self:f[a+b,c] split_sizes:[a,b] dim:0 out:[!f[a,c],!f[0]]"},
    {"unbind_copy.int_out", "self:f[2,a] dim:0 out:[!f[a],!f[0]]"},
    {"trace_backward", "grad:f[] sizes:[a,b]"},
    {"_pad_enum", "self:f[a,b+1,c+2] pad:[1,1] mode:0"},

    {"gather_backward", "grad:f[a,c] self:f[a,b+1] dim:1 index:l[a,c] sparse_grad:F"},
    {"index_select_backward", "grad:f[a,c] self_sizes:[a,b+1] dim:1 index:l[c]"},
    {"masked_select_backward masked_scatter_backward",
     "grad:f[k] grad_output:f[a,b] input:f[a,b] mask:@bool[b] sizes:[a,b]"},
    {"_unsafe_masked_index _unsafe_masked_index_put_accumulate",
     "self:f[a,b] mask:@bool[c,1] indices:[l[c]] fill:0 values:f[c,b]"},
    {"embedding_renorm", "self:f[a+1,b] indices:l[c] max_norm:~1.0 norm_type:~2.0"},

    {"fractional_max_pool2d_backward",
     "grad_output:f[a,b,2,2] self:f[a,b,c+3,d+3] kernel_size:[2,2] output_size:[2,2] "
     "indices:l[a,b,2,2]"},
    {"fractional_max_pool3d_backward adaptive_avg_pool3d_backward",
     "grad_output:f[a,b,2,2,2] self:f[a,b,c+4,d+4,k+4] kernel_size:[2,2,2] output_size:[2,2,2] "
     "indices:l[a,b,2,2,2]"},
    {"cudnn_grid_sampler cudnn_grid_sampler_backward _grid_sampler_2d_cpu_fallback "
     "_grid_sampler_2d_cpu_fallback_backward",
     "self:f[a,b,c+1,d+1] input:f[a,b,c+1,d+1] grid:f[a,k,c,2] grad_output:f[a,b,k,c] "
     "interpolation_mode:0 padding_mode:0"},
    {"affine_grid_generator_backward cudnn_affine_grid_generator "
     "cudnn_affine_grid_generator_backward",
     "theta:f[2,2,3] grad:f[2,3,4,2] size:[2,b,3,4] N:2 C:1 H:3 W:4"},

    {"nms", "dets:f[a,4] scores:f[a]"},
    {"qnms", "dets:y[a,4] scores:y[a]"},
    {"box_iou_rotated", "boxes1:f[a,5] boxes2:f[b,5]"},
    {"roi_align roi_pool ps_roi_align ps_roi_pool",
     "input:f[a,6*b,c,d] rois:f[k,5] pooled_height:2 pooled_width:3"},
    {"qroi_align", "input:y[1,b,c,d] rois:y[k,5] pooled_height:2 pooled_width:a"},
    {"_roi_align_backward _roi_pool_backward",
     "grad:f[k,b,2,3] rois:f[k,5] argmax:i[k,b,2,3] pooled_height:2 pooled_width:3 batch_size:a "
     "channels:b height:c width:d"},
    {"_ps_roi_align_backward _ps_roi_pool_backward",
     "grad:f[k,b,2,3] rois:f[k,5] channel_mapping:i[k,b,2,3] pooled_height:2 pooled_width:3 "
     "batch_size:a channels:6*b height:c width:d"},
    {"deform_conv2d _deform_conv2d_backward",
     "grad:f[a,k,c,d] input:f[a,b,c+2,d+2] weight:f[k,b,3,3] offset:f[a,18,c,d] mask:f[a,9,c,d] "
     "bias:f[k] stride_h:1 stride_w:1 pad_h:0 pad_w:0 dilation_h:1 dilation_w:1 groups:1 "
     "offset_groups:1"},
};

}  // namespace

ExampleCalls shapes_examples() { return kShapesExamples; }

}  // namespace symshape::test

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

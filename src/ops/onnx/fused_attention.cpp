// onnxruntime's attention. What it requires is what its kernels for the CPU do.

#include "ops/onnx/attention.hpp"
#include "ops/onnx/costs.hpp"
#include "ops/onnx/families.hpp"
#include "ops/onnx/products.hpp"

namespace symshape::onnx {
namespace {

/// A bias that is added to the scores, and may be shared by the batch or by the heads.
void require_score_bias(OpContext& op, Input bias, const Heads& query, SymInt keys) {
  if (!bias.present() || !bias.ranked()) return;
  require_sizes(op, bias, {bias.size(0), bias.size(1), query.length, keys}, "attention_bias");
  require_fits(op, bias, {query.batch, query.count, query.length, keys}, "attention_bias");
}

/// A mask is the keys' lengths, one flag for each key, or one for each query and key.
void require_key_mask(OpContext& op, Input mask, const Heads& query, SymInt keys,
                      bool may_broadcast) {
  if (!mask.present() || !mask.ranked()) return;
  const SymInt batch = query.batch;
  const SymInt rows = mask.size(0);
  if (mask.rank() == 1) {
    op.require(rows == batch || rows == 2 * batch || rows == 3 * batch + 2,
               "the mask does not fit the batch");
  } else if (mask.rank() == 2) {
    const SymBool is_whole = rows == batch && mask.size(1) == keys;
    op.require(
        is_whole || (SymBool(may_broadcast) && (rows == batch || rows == 1) && mask.size(1) == 1),
        "the mask must have sizes {}", Dims{batch, keys});
  } else if (mask.rank() == 3) {
    require_sizes(op, mask, {batch, query.length, keys}, "the mask");
  } else {
    require_sizes(op, mask, {batch, 1, mask.size(2), mask.size(2)}, "the mask");
    op.require(mask.size(2) >= keys, "the mask is shorter than the keys");
  }
}

struct SelfAttention {
  Input x;
  Input weights;
  Input mask;
  Input past;
  Input score_bias;
  SymInt heads;
  Dims hidden_sizes;
  bool shares_buffer;
};

Values attend_to_self(OpContext& op, const SelfAttention& call, DType dtype, int64_t outputs) {
  const Dims input = sizes_of_rank(op, call.x, 3);
  const SymInt columns = call.weights.size(1);
  const Dims hidden = call.hidden_sizes.empty()
                          ? Dims(3, exact_share(op, columns, 3, "the weights"))
                          : call.hidden_sizes;
  op.require(hidden.size() == 3, "qkv_hidden_sizes must have 3 entries");
  require_sizes(op, call.weights, {input[2], hidden[0] + hidden[1] + hidden[2]}, "the weights");
  const Heads query(input[0], call.heads, input[1],
                    exact_share(op, size_from(op, hidden[1]), call.heads, "the hidden size"));

  Dims present = query.split();
  present.insert_at(0, 2);
  if (call.past.present()) {
    present[3] = sizes_of_rank(op, call.past, 5)[3];
    require_sizes(op, call.past, present, "past");
    if (!call.shares_buffer) present[3] += query.length;
  }
  // A shared buffer does not say how much of it is used.
  if (!call.shares_buffer) {
    require_key_mask(op, call.mask, query, present[3], true);
    require_score_bias(op, call.score_bias, query, present[3]);
  }
  return first_results(op, outputs,
                       {tensor_of({input[0], input[1], size_from(op, hidden[2])}, dtype),
                        tensor_of(present, dtype)});
}

Value self_attention(OpContext& op, Input x, Input weights, Unused, Input mask, Input past,
                     Input score_bias, Unused, int64_t outputs, SymInt heads, int64_t shares_buffer,
                     const Dims& hidden_sizes) {
  return attend_to_self(
      op, {x, weights, mask, past, score_bias, heads, hidden_sizes, shares_buffer != 0}, x.dtype(),
      outputs);
}

Value quantized_attention(OpContext& op, Input x, Input weights, Input bias, Unused, Unused,
                          Input mask, Unused, Unused, Input past, int64_t outputs, SymInt heads,
                          int64_t shares_buffer) {
  return attend_to_self(op, {x, weights, mask, past, Tensor(), heads, {}, shares_buffer != 0},
                        bias.dtype(), outputs);
}

/// Of `[batch, length, count, packed, width]`.
Heads packed_heads(OpContext& op, Input input, int64_t packed) {
  const Dims sizes = sizes_of_rank(op, input, 5);
  same_size(op, sizes[3], packed, "the packed tensors");
  return {sizes[0], sizes[2], sizes[1], sizes[4]};
}

Value multi_head_attention(OpContext& op, Input q, Input k, Input v, Unused, Input mask,
                           Input score_bias, Input past_key, Input past_value, Input past_length,
                           Unused, int64_t outputs, SymInt heads) {
  const Heads query = k.present() ? Heads(op, q, heads) : packed_heads(op, q, 3);
  Heads key = !k.present() ? query : (v.present() ? Heads(op, k, heads) : packed_heads(op, k, 2));
  Heads value = v.present() ? Heads(op, v, heads) : key;
  require_attends(op, query, key, value);
  const bool shares_buffer = past_key.present() && past_length.present();
  key = shares_buffer ? Heads(op, past_key, heads) : key.after(op, past_key);
  value = shares_buffer ? Heads(op, past_value, heads) : value.after(op, past_value);
  same_size(op, key.length, value.length, "the lengths of keys and values");
  if (!shares_buffer) {
    require_key_mask(op, mask, query, key.length, false);
    require_score_bias(op, score_bias, query, key.length);
  }
  const SymInt keys = shares_buffer && outputs > 3 ? op.unbacked_size(0, key.length) : key.length;
  const DType dtype = q.dtype();
  return first_results(op, outputs,
                       {tensor_of({query.batch, query.length, query.count * value.width}, dtype),
                        tensor_of(key.split(), dtype), tensor_of(value.split(), dtype),
                        tensor_of({query.batch, query.count, query.length, keys}, dtype)});
}

Value group_query_attention(OpContext& op, Input q, Input k, Input v, Input past_key,
                            Input past_value, Input lengths, const Value& total_length, Input cos,
                            Input sin, Input positions, Input score_bias, Unused, int64_t outputs,
                            SymInt heads, SymInt kv_heads) {
  Heads query(op, q, k.present() ? heads : heads + 2 * kv_heads);
  query.count = size_from(op, heads);
  Heads key = k.present() ? Heads(op, k, kv_heads)
                          : Heads(query.batch, kv_heads, query.length, query.width);
  require_attends(op, query, key, k.present() ? Heads(op, v, kv_heads) : key);
  same_size(op, query.length, key.length, "the lengths of queries and keys");
  if (lengths.ranked())
    same_size(op, product(lengths.sizes()), query.batch, "seqlens_k and the batch");

  const SymInt total = size_from(op, integer_of(op, total_length));
  op.require(query.batch == 1 || query.length <= 1 || query.length == total,
             "several tokens can follow a past only in a batch of 1");
  op.require(query.length <= total, "there are more queries than total_sequence_length");
  if (cos.present()) {
    require_sizes(op, sin, cos.sizes(), "sin_cache");
    op.require(total <= cos.size(0), "the caches have only {} positions", cos.size(0));
  }
  if (positions.present()) {
    op.require(positions.size(0) == query.batch && positions.size(1) >= query.length,
               "position_ids does not cover the queries");
  }
  require_score_bias(op, score_bias, query, total);

  // A past that is longer than the total is a buffer, which the present shares.
  key.length = total;
  if (past_key.present()) {
    key.length = sizes_of_rank(op, past_key, 4)[2];
    require_sizes(op, past_key, key.split(), "past_key");
    require_sizes(op, past_value, key.split(), "past_value");
    key.length = larger(op, total, key.length);
  }
  const Tensor present = tensor_of(key.split(), past_key.present() ? past_key.dtype() : q.dtype());
  return first_results(op, outputs,
                       {tensor_of(query.merged(), q.dtype()), present, present,
                        tensor_of({query.batch, heads, query.length, total}, q.dtype())});
}

Tensor fused_rotary_embedding(OpContext& op, Input x, Input positions, Input cos, Input sin,
                              int64_t packed) {
  const SymInt length = x.size(x.rank() == 4 ? 2 : 1);
  require_sizes(op, sin, cos.sizes(), "sin_cache");
  if (packed != 0) return like(x);
  // One position alone is that of the first token.
  if (positions.rank() > 1) {
    require_sizes(op, positions, {x.size(0), length}, "position_ids");
  } else {
    same_size(op, product(positions.sizes()), 1, "the elements of a scalar");
  }
  op.require(length <= cos.size(0), "the caches have only {} positions", cos.size(0));
  return like(x);
}

Tensor relative_position_bias(OpContext& op, Input table, const Value& queries, const Value& keys) {
  const SymInt rows = size_from(op, integer_of(op, queries));
  return tensor_of({1, table.size(1), rows, size_from(op, integer_of(op, keys))}, table.dtype());
}

/// The result has the heads of the queries, and the present is the buffer of the past.
Value buffered_attention(OpContext& op, Input q, Input k, Unused, Input past_key, Input past_value,
                         Unused, int64_t outputs, SymInt heads, SymInt kv_heads) {
  const SymInt width =
      exact_share(op, q.size(-1), k.present() ? heads : heads + 2 * kv_heads, "the hidden size");
  Dims sizes = q.sizes();
  sizes.back() = size_from(op, heads * width);
  return first_results(op, outputs,
                       {tensor_of(sizes, q.dtype()), like(past_key), like(past_value)});
}

Tensors rotate_both(OpContext&, Unused, Input q, Unused, Input k) { return {like(q), like(k)}; }

Tensor gated_position_bias(OpContext& op, Input query, Unused, Unused, Unused, Unused, Unused,
                           Input offsets, SymInt heads) {
  const Input padded = offsets.present() ? offsets : query;
  return tensor_of({padded.size(0), size_from(op, heads), padded.size(1), padded.size(1)},
                   query.dtype());
}

Tensors remove_padding(OpContext& op, Input x, Input counts) {
  const Dims sizes = sizes_of_rank(op, x, 3);
  require_sizes(op, counts, {sizes[0]}, "sequence_token_count");
  return {tensor_of({op.unbacked_size(0, sizes[0] * sizes[1]), sizes[2]}, x.dtype()),
          tensor_of(sizes.slice(0, 2), DType::int32), tensor_of({sizes[0] + 1}, DType::int32),
          tensor_of({1}, DType::int32)};
}

Tensor restore_padding(OpContext& op, Input x, Input offsets) {
  Dims sizes = sizes_of_rank(op, offsets, 2);
  sizes.push_back(sizes_of_rank(op, x, 2)[1]);
  return tensor_of(sizes, x.dtype());
}

Tensor packed_attention(OpContext& op, Input x, Input weights, Unused, Unused, Unused, Unused,
                        const Dims& hidden_sizes) {
  const Dims projected = matmul_sizes(op, sizes_of_rank(op, x, 2), sizes_of_rank(op, weights, 2));
  const SymInt hidden = hidden_sizes.empty() ? exact_share(op, projected[1], 3, "the weights")
                                             : size_from(op, hidden_sizes.back());
  return tensor_of({projected[0], hidden}, x.dtype());
}

Tensor packed_multi_head_attention(OpContext&, Input q, Unused, Input v) {
  return tensor_of({q.size(0), v.present() ? v.size(1) : q.size(1) * q.size(3)}, q.dtype());
}

/// Attention on the tokens of a batch without its padding.
void define_packed_attention(Catalog& catalog) {
  catalog
      .def_typed(
          "RemovePadding(Tensor input, Tensor sequence_token_count) -> (Tensor, Tensor, Tensor, "
          "Tensor)",
          remove_padding)
      .data_dependent();
  catalog.def("RestorePadding(Tensor input, Tensor token_offset) -> Tensor", restore_padding);
  const std::string packing =
      "Tensor token_offset, Tensor cumulative_sequence_length, Tensor? attention_bias=None, *, ";
  catalog
      .def("PackedAttention(Tensor input, Tensor weights, Tensor bias, " + packing +
               "int[] qkv_hidden_sizes=[], int num_heads, float? scale=None) -> Tensor",
           packed_attention)
      .cost(unknown_cost);
  catalog
      .def("PackedMultiHeadAttention(Tensor query, Tensor? key, Tensor? value, Tensor? bias, " +
               packing +
               "int num_heads, float? scale=None, float mask_filter_value=-10000.0) -> Tensor",
           packed_multi_head_attention)
      .cost(unknown_cost);
}

}  // namespace

void define_fused_attention(Catalog& catalog) {
  define_packed_attention(catalog);
  catalog.def_typed(
      "GemmaRotaryEmbedding(Tensor emb, Tensor q, Tensor q_rot, Tensor k, Tensor k_rot) -> "
      "(Tensor, Tensor)",
      rotate_both);
  catalog.def(
      "GatedRelativePositionBias(Tensor query_layer, Tensor query_bias, Tensor rel_pos, Tensor "
      "weight, Tensor bias, "
      "Tensor eco_a, Tensor? token_offset=None, *, int num_heads) -> Tensor",
      gated_position_bias);
  const std::string masks =
      ", int unidirectional=0, float? scale=None, float mask_filter_value=-10000.0";
  const std::string heads = "*, int outputs=1, int num_heads";
  catalog
      .def(
          "Attention(Tensor input, Tensor weights, Tensor? bias=None, Tensor? mask_index=None, "
          "Tensor? "
          "past=None, "
          "Tensor? attention_bias=None, Tensor? past_sequence_length=None, " +
              heads +
              ", int past_present_share_buffer=0, int[] qkv_hidden_sizes=[], int do_rotary=0, int? "
              "rotary_embedding_dim=None" +
              masks + ") -> Tensor[]",
          self_attention)
      .cost(self_attention_cost<4, 9>);
  catalog
      .def_typed(
          "QAttention(Tensor input, Tensor weight, Tensor bias, Tensor input_scale, Tensor "
          "weight_scale, "
          "Tensor? mask_index=None, Tensor? input_zero_point=None, Tensor? weight_zero_point=None, "
          "Tensor? past=None, " +
              heads + ", int past_present_share_buffer=0, int do_rotary=0" + masks +
              ") -> Tensor[]",
          quantized_attention)
      .cost(self_attention_cost<8, 11>);
  catalog
      .def(
          "MultiHeadAttention(Tensor query, Tensor? key=None, Tensor? value=None, Tensor? "
          "bias=None, "
          "Tensor? key_padding_mask=None, Tensor? attention_bias=None, Tensor? past_key=None, "
          "Tensor? "
          "past_value=None, "
          "Tensor? past_sequence_length=None, Tensor? cache_indirection=None, " +
              heads + masks + ") -> Tensor[]",
          multi_head_attention)
      .cost(multi_head_attention_cost);

  const std::string grouped =
      heads + ", int kv_num_heads, int do_rotary=0, int rotary_interleaved=0, float? scale=None";
  const std::string windowed = ", int local_window_size=-1, float softcap=0.0";
  catalog
      .def(
          "GroupQueryAttention(Tensor query, Tensor? key, Tensor? value, Tensor? past_key, Tensor? "
          "past_value, "
          "Tensor seqlens_k, Tensor total_sequence_length, Tensor? cos_cache=None, Tensor? "
          "sin_cache=None, "
          "Tensor? position_ids=None, Tensor? attention_bias=None, Tensor? head_sink=None, " +
              grouped + windowed + ", int smooth_softmax=-1, int qk_output=0) -> Tensor[]",
          group_query_attention)
      .cost(group_query_attention_cost);
  const std::string buffered =
      "(Tensor query, Tensor? key, Tensor? value, Tensor past_key, Tensor past_value, Tensor[] "
      "layout, ";
  catalog
      .def("SparseAttention" + buffered + grouped + ", int sparse_block_size) -> Tensor[]",
           buffered_attention)
      .cost(unknown_cost);
  catalog
      .def("PagedAttention" + buffered + grouped + windowed + ") -> Tensor[]", buffered_attention)
      .cost(unknown_cost);

  catalog.def(
      "RotaryEmbedding(Tensor input, Tensor position_ids, Tensor cos_cache, Tensor sin_cache, *, "
      "int is_packed_batching=0, int num_heads=0, int rotary_embedding_dim=0, int interleaved=0, "
      "float scale=1.0) -> Tensor",
      fused_rotary_embedding);
  catalog.def(
      "RelativePositionBias(Tensor bias_table, Tensor query_length, Tensor key_length, *, int "
      "max_distance, "
      "int is_bidirectional=0) -> Tensor",
      relative_position_bias);
}

}  // namespace symshape::onnx

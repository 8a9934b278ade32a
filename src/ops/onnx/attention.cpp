#include "ops/onnx/attention.hpp"

#include "ops/onnx/costs.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

/// The specification lets a mask broadcast along every axis, and end early. onnxruntime takes only
/// whole matrices.
void require_mask(OpContext& op, Input mask, const Dims& scores) {
  if (!mask.present() || !mask.ranked() || mask.rank() == 0) return;
  if (mask.rank() > 1 && !mask.size(-2).is(1)) require_for_runtime(op, mask.size(-2) == scores[2]);
  if (!mask.size(-1).is(1)) require_for_runtime(op, mask.size(-1) == scores[3]);
  op.require(mask.size(-1) <= scores[3] || mask.size(-1) == 1, "the mask is longer than the keys");
  require_fits(op, mask, {scores[0], scores[1], scores[2], mask.size(-1)}, "the mask");
}

Value attention(OpContext& op, Input q, Input k, Input v, Input mask, Input past_key,
                Input past_value, Input lengths, int64_t outputs, std::optional<SymInt> q_heads,
                std::optional<SymInt> kv_heads) {
  const Heads query(op, q, q_heads);
  const Heads key = Heads(op, k, kv_heads).after(op, past_key);
  const Heads value = Heads(op, v, kv_heads).after(op, past_value);
  require_attends(op, query, key, value);
  const Dims scores{query.batch, query.count, query.length, key.length};
  require_mask(op, mask, scores);
  require_sizes(op, lengths, {query.batch}, "nonpad_kv_seqlen");
  const Heads result(query.batch, query.count, query.length, value.width);
  return first_results(op, outputs,
                       {tensor_of(q.rank() == 3 ? result.merged() : result.split(), q.dtype()),
                        tensor_of(key.split(), k.dtype()), tensor_of(value.split(), v.dtype()),
                        tensor_of(scores, q.dtype())});
}

Tensor rotary_embedding(OpContext& op, Input x, Input cos, Input sin, Input positions,
                        std::optional<SymInt> head_count, SymInt rotated) {
  const Heads heads(op, x, head_count);
  const SymInt half = floordiv(rotated.is(0) ? heads.width : rotated, 2);
  require_sizes(op, sin, cos.sizes(), "sin_cache");
  if (positions.present()) {
    require_sizes(op, positions, {heads.batch, heads.length}, "position_ids");
    require_for_runtime(op, heads.length <= sizes_of_rank(op, cos, 2)[0]);
  } else {
    require_sizes(op, cos, {heads.batch, heads.length, cos.size(-1)}, "cos_cache");
  }
  op.require(cos.size(-1) >= half, "the caches must have {} columns", half);
  return like(x);
}

}  // namespace

Heads::Heads(OpContext& op, Input input, std::optional<SymInt> given) {
  if (input.rank() == 3) {
    op.require(given.has_value(), "an input of 3 dimensions needs its number of heads");
    *this = {input.size(0), *given, input.size(1),
             exact_share(op, input.size(2), *given, "the hidden size")};
  } else {
    const Dims sizes = sizes_of_rank(op, input, 4);
    *this = {sizes[0], sizes[1], sizes[2], sizes[3]};
  }
}

Heads Heads::after(OpContext& op, Input past) const {
  if (!past.present()) return *this;
  const SymInt before = sizes_of_rank(op, past, 4)[2];
  require_sizes(op, past, {batch, count, before, width}, "the past");
  return {batch, count, before + length, width};
}

void require_attends(OpContext& op, const Heads& query, const Heads& key, const Heads& value) {
  same_size(op, query.batch, key.batch, "the batch sizes");
  same_size(op, query.batch, value.batch, "the batch sizes");
  same_size(op, query.width, key.width, "the head sizes of queries and keys");
  same_size(op, key.count, value.count, "the heads of keys and values");
  same_size(op, key.length, value.length, "the lengths of keys and values");
  exact_share(op, query.count, key.count, "the number of heads");
}

void define_attention(Catalog& catalog) {
  catalog
      .def_typed(
          "Attention(Tensor Q, Tensor K, Tensor V, Tensor? attn_mask=None, Tensor? past_key=None, "
          "Tensor? past_value=None, Tensor? nonpad_kv_seqlen=None, *, int outputs=1, int? "
          "q_num_heads=None, "
          "int? kv_num_heads=None, int is_causal=0, int qk_matmul_output_mode=0, float? "
          "scale=None, "
          "float softcap=0.0, ScalarType? softmax_precision=None) -> Tensor[]",
          attention)
      .cost(attention_cost);
  catalog.def(
      "RotaryEmbedding(Tensor X, Tensor cos_cache, Tensor sin_cache, Tensor? position_ids=None, *, "
      "int? num_heads=None, int rotary_embedding_dim=0, int interleaved=0) -> Tensor",
      rotary_embedding);
}

}  // namespace symshape::onnx

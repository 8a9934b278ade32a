#pragma once

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

// The domain `ai.onnx`.
void define_pointwise(Catalog& catalog);
void define_shapes(Catalog& catalog);
void define_reshape(Catalog& catalog);
void define_cuts_and_joins(Catalog& catalog);
void define_indexing(Catalog& catalog);
void define_reductions(Catalog& catalog);
void define_generators(Catalog& catalog);
void define_windows(Catalog& catalog);
void define_images(Catalog& catalog);
void define_products(Catalog& catalog);
void define_norms_and_losses(Catalog& catalog);
void define_recurrent(Catalog& catalog);
void define_attention(Catalog& catalog);
void define_quantized(Catalog& catalog);
void define_signals(Catalog& catalog);
void define_text(Catalog& catalog);
void define_containers(Catalog& catalog);

// `ai.onnx.ml` and `ai.onnx.preview.training`.
void define_machine_learning(Catalog& catalog);
void define_training(Catalog& catalog);

// `com.microsoft`.
void define_fused(Catalog& catalog);
void define_fused_attention(Catalog& catalog);
void define_fused_quantized(Catalog& catalog);

}  // namespace symshape::onnx

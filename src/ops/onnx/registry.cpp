#include "ops/onnx/registry.hpp"

#include <array>
#include <memory>

#include "ops/onnx/families.hpp"
#include "ops/operator_impl.hpp"

namespace symshape::onnx {
namespace {

constexpr std::array<Domain, 4> kDomains = {{
    {"ai.onnx", "onnx", 26},
    {"com.microsoft", "onnx_microsoft", 1},
    {"ai.onnx.ml", "onnx_ml", 5},
    {"ai.onnx.preview.training", "onnx_training", 1},
}};

void define_in(Registry& registry, const Domain& domain,
               std::initializer_list<void (*)(Catalog&)> families) {
  Catalog catalog(registry, domain.space);
  for (const auto define : families) define(catalog);
}

}  // namespace

std::span<const Domain> domains() { return kDomains; }

const Registry& registry() {
  // Never freed, like the registry of PyTorch's operators.
  static const Registry* const kBuilt = [] {
    auto made = std::make_unique<Registry>();
    detail::defer_schema_checks(*made);
    define_in(*made, kDomains[0],
              {define_pointwise, define_shapes, define_reshape, define_cuts_and_joins,
               define_indexing, define_reductions, define_generators, define_windows, define_images,
               define_products, define_norms_and_losses, define_recurrent, define_attention,
               define_quantized, define_signals, define_text, define_containers});
    define_in(*made, kDomains[1], {define_fused, define_fused_attention, define_fused_quantized});
    define_in(*made, kDomains[2], {define_machine_learning});
    define_in(*made, kDomains[3], {define_training});
    return made.release();
  }();
  return *kBuilt;
}

const Operator* find_operator(std::string_view name) {
  return name.starts_with(kDomains[0].space) ? registry().find(name) : nullptr;
}

}  // namespace symshape::onnx

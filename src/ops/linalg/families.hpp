#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its file.
void register_chained_products(Registry& registry);
void register_contractions(Registry& registry);
void register_decompositions(Registry& registry);
void register_distances(Registry& registry);
void register_einsum(Registry& registry);
void register_fourier_transforms(Registry& registry);
void register_mixed_products(Registry& registry);
void register_products(Registry& registry);
void register_solvers(Registry& registry);
void register_vector_products(Registry& registry);

}  // namespace symshape::ops

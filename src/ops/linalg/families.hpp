#pragma once

#include <symshape/registry.hpp>

namespace symshape::ops {

/// Each registers the rules of its file.
void register_chained_products(Registry& registry);
void register_contractions(Registry& registry);
void register_determinants(Registry& registry);
void register_distances(Registry& registry);
void register_einsum(Registry& registry);
void register_factorisations(Registry& registry);
void register_fourier_transforms(Registry& registry);
void register_grouped_products(Registry& registry);
void register_least_squares(Registry& registry);
void register_matrix_functions(Registry& registry);
void register_mixed_products(Registry& registry);
void register_products(Registry& registry);
void register_reflections(Registry& registry);
void register_scaled_products(Registry& registry);
void register_solvers(Registry& registry);
void register_spectra(Registry& registry);
void register_spectrograms(Registry& registry);
void register_vector_products(Registry& registry);

}  // namespace symshape::ops

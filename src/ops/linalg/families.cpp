#include "ops/families.hpp"

#include "ops/linalg/families.hpp"

namespace symshape::ops {

void register_product_rules(Registry& registry) {
  register_contractions(registry);
  register_einsum(registry);
  register_products(registry);
  register_vector_products(registry);
}

void register_linalg_rules(Registry& registry) {
  register_chained_products(registry);
  register_determinants(registry);
  register_distances(registry);
  register_factorisations(registry);
  register_fourier_transforms(registry);
  register_grouped_products(registry);
  register_least_squares(registry);
  register_matrix_functions(registry);
  register_mixed_products(registry);
  register_reflections(registry);
  register_scaled_products(registry);
  register_solvers(registry);
  register_spectra(registry);
  register_spectrograms(registry);
}

}  // namespace symshape::ops

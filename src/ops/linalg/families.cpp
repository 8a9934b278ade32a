#include "ops/families.hpp"

#include "ops/linalg/families.hpp"

namespace symshape::ops {

void register_linalg_rules(Registry& registry) {
  register_contractions(registry);
  register_decompositions(registry);
  register_distances(registry);
  register_fourier_transforms(registry);
  register_products(registry);
  register_solvers(registry);
}

}  // namespace symshape::ops

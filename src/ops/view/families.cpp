#include "ops/families.hpp"

#include "ops/view/families.hpp"

namespace symshape::ops {

void register_view_rules(Registry& registry) {
  Family views(registry, "aten",
               {.batching = Batching::view,
                .saves = Saves::nothing,
                .dims = "dim",
                .copies_if_no_view = true});
  define_axis_views(views);
  define_conversions(views);
  define_reinterpretations(views);
  define_reshapes(views);
  define_slices(views);
  define_splits(views);
  Family queries(registry, "aten", {.saves = Saves::nothing, .differentiable = 0});
  define_metadata_queries(queries);
}

}  // namespace symshape::ops

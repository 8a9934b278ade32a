#include "ops/families.hpp"

#include "ops/view/families.hpp"

namespace symshape::ops {
namespace {

constexpr Traits kViews{.batching = Batching::view, .dims = "dim", .copies_if_no_view = true};

}  // namespace

void register_view_rules(Registry& registry) {
  Family views(registry, "aten", kViews);
  define_axis_views(views);
  define_conversions(views);
  define_reinterpretations(views);
  define_reshapes(views);
  define_slices(views);
  define_splits(views);
  define_storage_views(views);
  Family queries(registry, "aten", {.differentiable = 0});
  define_metadata_queries(queries);
}

void register_seldom_view_rules(Registry& registry) {
  Family views(registry, "aten", kViews);
  define_seldom_axis_views(views);
  define_seldom_conversions(views);
  define_seldom_reinterpretations(views);
  define_seldom_reshapes(views);
  define_seldom_slices(views);
  define_seldom_splits(views);
  Family others(registry, "aten");
  define_storage_changes(views, others);
  Family queries(registry, "aten", {.differentiable = 0});
  define_seldom_metadata_queries(queries);
}

}  // namespace symshape::ops

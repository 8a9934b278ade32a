#pragma once

#include "ops/folds.hpp"
#include "ops/view/batch_rules.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/inverses.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {

void define_axis_views(Family& views);
void define_conversions(Family& views);
void define_metadata_queries(Family& queries);
void define_reinterpretations(Family& views);
void define_reshapes(Family& views);
void define_slices(Family& views);
void define_splits(Family& views);
void define_storage_views(Family& views);

/// These are seldom used.
void define_seldom_axis_views(Family& views);
void define_seldom_conversions(Family& views);
void define_seldom_metadata_queries(Family& queries);
void define_seldom_reinterpretations(Family& views);
void define_seldom_reshapes(Family& views);
void define_seldom_slices(Family& views);
void define_seldom_splits(Family& views);
void define_storage_changes(Family& views, Family& others);

}  // namespace symshape::ops

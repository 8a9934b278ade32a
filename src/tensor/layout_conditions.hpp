#pragma once

#include <symshape/layout.hpp>
#include <symshape/shape_env.hpp>

// Conditions that the layout questions share. Strides are never negative.

namespace symshape::detail {

/// How many places a layout that is not empty covers from its first element to its last.
SymInt span(const Layout& layout);

/// That the layout is empty, or without gaps or overlap when its dimensions lie in `order`.
SymBool dense_in(const Layout& layout, const Ints& order);

/// The order in which the layout is most likely dense: the proved one, that at the hints, or the
/// logical one.
Ints likely_order(ShapeEnv& env, const Layout& layout);

}  // namespace symshape::detail

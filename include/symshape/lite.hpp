#pragma once

// Expressions, facts and loops for hosts in C++17 that have no exceptions or RTTI. It is a layer of
// inline functions over symshape.h, and `get()` gives the handle for the rest of that API.

#include <symshape/lite/env.hpp>
#include <symshape/lite/expr.hpp>
#include <symshape/lite/nest.hpp>
#include <symshape/lite/result.hpp>
#include <symshape/lite/walk.hpp>

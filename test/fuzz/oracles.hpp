#pragma once

#include <functional>
#include <string>
#include <symshape/inspect.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

// Promises that hold of any environment, whatever made it.

namespace symshape::fuzz {

/// Like `succeeds`, and a call that fails must leave `env` as it was.
bool succeeds_or_leaves_no_trace(ShapeEnv& env, const std::function<void()>& call);

bool all_accept(const std::vector<Guard>& guards, const Assignment& at);
void require_guards_hold_at_hints(ShapeEnv& env);
/// What was stored loads, and stores as the same bytes.
void require_stored_form_loads(ShapeEnv& env);

}  // namespace symshape::fuzz

// The loops. A body is inferred once for each set of layouts that it carries, whatever the trips.

#include <algorithm>

#include "graph/infer/merge.hpp"
#include "graph/infer/regions.hpp"
#include "graph/infer/transformed_control.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::graph {
namespace {

/// How many sets of strides the carried tensors may go through before they repeat.
constexpr std::size_t kMostCarriedLayouts = 8;

/// What every trip has in common with `value`: not its contents, nor a number's value.
Value as_carried(ShapeEnv& env, const Value& value) {
  if (value.is_number()) return unknown_number(env, value.kind());
  if (!value.is_tensor()) return value;
  const Tensor& tensor = value.as_tensor();
  return detail::tensor_derived_from(env, tensor.layout(), {tensor});
}

void require_same_sizes(ShapeEnv& env, const Value& before, const Value& after) {
  SymBool same = before.kind() == after.kind();
  if (before.is_tensor() && after.is_tensor()) {
    const Tensor& a = before.as_tensor();
    const Tensor& b = after.as_tensor();
    same = a.dtype() == b.dtype() && a.device() == b.device() ? equal(a.sizes(), b.sizes()) : false;
  }
  require_of_regions(env, same,
                     "a carried value must keep its dtype and sizes, but " + before.str() +
                         " becomes " + after.str());
}

bool have_same_strides(ShapeEnv& env, const Values& first, const Values& second) {
  SymBool same = true;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!first[i].is_tensor()) continue;
    const Tensor& a = first[i].as_tensor();
    const Tensor& b = second[i].as_tensor();
    if (a.layout().promised != b.layout().promised) return false;
    SymBool alike = a.storage_offset() == b.storage_offset();
    for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
      alike = alike && (a.size(dim) == 1 || a.stride(dim) == b.stride(dim));
    }
    same = same && (alike || is_empty(a.sizes()));
  }
  return env.known(same, Effort::built_in) == Truth::yes;
}

/// Infers trip `number`, from 0, and gives its outputs: the carried values, then any others.
using Trip = std::function<Values(std::size_t number, const Values& carried)>;

/// What a loop carries after 0, 1, 2, ... trips, up to where the layouts repeat.
struct Orbit {
  std::vector<Values> states;
  /// The state that follows the last.
  std::size_t again = 0;
  /// What the last trip that was inferred carries on.
  Values last;
  /// What the first trip gives besides.
  Values others;
  /// How many values were defined before the loop.
  std::size_t before = 0;
};

/// A trip that overwrites contents may have read them first, which no later trip can.
Values run_any_trip(Evaluator& evaluator, const std::function<Values()>& run) {
  const std::size_t overwritten = evaluator.overwritten_contents();
  Evaluator::Attempt attempt(evaluator);
  Values outputs = run();
  if (evaluator.overwritten_contents() != overwritten) {
    attempt.roll_back();
    outputs = run();
  }
  attempt.commit();
  return outputs;
}

Orbit follow(Evaluator& evaluator, const Values& initial, const Trip& trip) {
  ShapeEnv& env = evaluator.env();
  Orbit orbit{.states = {initial}, .before = evaluator.definitions()};
  while (orbit.states.size() <= kMostCarriedLayouts) {
    Values next = run_any_trip(evaluator, [&] {
      Values carried;
      for (const Value& value : orbit.states.back()) {
        evaluator.stand_ins().note(carried.emplace_back(as_carried(env, value)), value,
                                   orbit.before);
      }
      return trip(orbit.states.size() - 1, carried);
    });
    require_of_regions(env, next.size() >= initial.size(),
                       "the body must return each carried value");
    for (std::size_t i = 0; i < initial.size(); ++i) require_same_sizes(env, initial[i], next[i]);
    if (orbit.states.size() == 1)
      orbit.others.assign(next.begin() + std::ssize(initial), next.end());
    next.resize(initial.size());
    for (orbit.again = 0; orbit.again < orbit.states.size(); ++orbit.again) {
      if (!have_same_strides(env, orbit.states[orbit.again], next)) continue;
      orbit.last = std::move(next);
      return orbit;
    }
    orbit.states.push_back(std::move(next));
  }
  throw Error(ErrorKind::unsupported,
              "the strides or the offset of a tensor that the loop carries change on every trip");
}

/// The carried values after `trips`, or after a number of them that is not known.
Values final_state(Evaluator& evaluator, const Orbit& orbit, const std::optional<SymInt>& trips) {
  ShapeEnv& env = evaluator.env();
  const std::int64_t again = static_cast<std::int64_t>(orbit.again);
  const std::int64_t period = std::ssize(orbit.states) - again;
  Values result;
  for (const Value& value : orbit.states.back()) result.push_back(as_carried(env, value));
  for (std::int64_t n = std::ssize(orbit.states) - 1; n-- > 0;) {
    std::optional<SymBool> ends_here;
    if (trips) ends_here = n < again ? *trips == n : *trips >= n && (*trips - n) % period == 0;
    if (ends_here && env.known(*ends_here, Effort::built_in) == Truth::no) continue;
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (!result[i].is_tensor()) continue;
      result[i] = merge(env, ends_here, as_carried(env, orbit.states[n][i]), result[i]);
    }
  }
  for (std::size_t i = 0; i < result.size(); ++i) {
    // A known number of trips is at least 1.
    for (const Values& state : std::span(orbit.states).subspan(trips ? 1 : 0))
      evaluator.stand_ins().note(result[i], state[i], orbit.before);
    evaluator.stand_ins().note(result[i], orbit.last[i], orbit.before);
  }
  return result;
}

struct Rows {
  SymInt count;
  Values first;
};

Rows rows_of(Evaluator& evaluator, const Value& tensors, std::int64_t dim) {
  Rows rows;
  for (const Value& value : flatten(tensors)) {
    const SymInt count = value.as_tensor().size(dim);
    if (rows.first.empty()) rows.count = count;
    require_of_regions(
        evaluator.env(), count == rows.count && count >= 1,
        "the leading sizes must be equal and positive, but one operand is " + value.str());
    const Value row = evaluator.context().call("aten.select.int", {value, dim, 0});
    evaluator.stand_ins().note(rows.first.emplace_back(as_carried(evaluator.env(), row)), row, 0);
  }
  require_of_regions(evaluator.env(), !rows.first.empty(), "there is no tensor to loop over");
  return rows;
}

}  // namespace

Value run_while_loop(Evaluator& evaluator, const Node& node, Arguments arguments) {
  if (is_transformed(evaluator)) return transformed_while_loop(evaluator, node, arguments);
  ShapeEnv& env = evaluator.env();
  const Values others = flat_operands(arguments.subspan(1));
  const auto runs = [&] { return unknown_number(env, Value::Kind::boolean).as_bool(); };
  const Trip trip = [&](std::size_t number, const Values& carried) {
    const Values inputs = concatenated(carried, others);
    if (number == 0) {
      evaluator.run_enclosed(node.regions[0], inputs);
    } else {
      run_perhaps(evaluator, node.regions[0], inputs, runs);
    }
    return run_perhaps(evaluator, node.regions[1], inputs, runs);
  };
  return final_state(evaluator, follow(evaluator, flatten(arguments[0]), trip), std::nullopt);
}

Value run_map(Evaluator& evaluator, const Node& node, Arguments arguments) {
  if (is_transformed(evaluator)) return transformed_scan(evaluator, node, Values(), arguments, 0);
  const Rows rows = rows_of(evaluator, arguments[0], 0);
  const Values inputs = concatenated(rows.first, flat_operands(arguments.subspan(1)));
  Values results =
      run_any_trip(evaluator, [&] { return evaluator.run_enclosed(node.regions[0], inputs); });
  evaluator.note_loop(node.regions[0], rows.count);
  for (Value& result : results) {
    if (result.is_none()) continue;
    // The strides of a stack do not depend on how many it holds.
    const Tensor pair =
        evaluator.context().call("aten.stack.default", {list({result, result})}).as_tensor();
    Layout layout = pair.layout();
    layout.sizes[0] = rows.count;
    result = detail::tensor_derived_from(evaluator.env(), layout, {pair});
  }
  return results;
}

Value run_scan(Evaluator& evaluator, const Node& node, Arguments arguments) {
  ShapeEnv& env = evaluator.env();
  std::int64_t dim = 0;
  for (const auto& [name, operand] : node.named) {
    if (name == "dim") dim = env.guard(evaluator.fetch(operand).as_int());
  }
  if (is_transformed(evaluator)) {
    return transformed_scan(evaluator, node, flatten(arguments[0]), arguments.subspan(1), dim);
  }
  const Rows rows = rows_of(evaluator, arguments[1], dim);
  const Values others = concatenated(rows.first, flat_operands(arguments.subspan(2)));
  const Trip trip = [&](std::size_t number, const Values& carried) {
    const SymBool happens = rows.count > static_cast<std::int64_t>(number);
    const Values inputs = concatenated(carried, others);
    switch (env.known(happens, Effort::built_in)) {
      case Truth::yes:
        return evaluator.run_enclosed(node.regions[0], inputs);
      case Truth::no:
        return carried;
      default:
        return run_assuming(evaluator, happens, node.regions[0], inputs);
    }
  };
  const Orbit orbit = follow(evaluator, flatten(arguments[0]), trip);
  evaluator.note_loop(node.regions[0], rows.count);
  Values results = final_state(evaluator, orbit, rows.count);
  for (const Value& row : orbit.others) {
    results.push_back(map_tensors(row, [&](const Tensor& step) {
      Dims sizes = step.sizes();
      sizes.insert_at(0, rows.count);
      return Tensor(dense_layout(sizes), step.dtype(), step.device());
    }));
  }
  return results;
}

}  // namespace symshape::graph

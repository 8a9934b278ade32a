#include "transform/control/control.hpp"

#include <algorithm>
#include <optional>
#include <symshape/counters.hpp>
#include <symshape/stack.hpp>

#include "transform/calls.hpp"
#include "transform/level.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

Tensor new_like(const Tensor& like, const Dims& sizes) {
  return {dense_layout(sizes), like.dtype(), like.device()};
}

Value any_carried(ShapeEnv& env, const Value& initial) {
  if (initial.is_tensor()) return dense_stand_in(initial.as_tensor());
  if (initial.kind() == Value::Kind::integer) return env.unbacked("");
  raise(ErrorKind::unsupported,
        "a loop under a transform carries only tensors and integers, not {}", {initial});
}

/// As PyTorch wants a region: its outputs alias neither its inputs nor each other, and have the
/// same strides on every path.
Function with_new_outputs(const Control& control, const Function& region) {
  return [&](Context& context, const Values& inputs) {
    std::vector<const void*> taken;
    visit_all(inputs, [&](const Tensor& input) { taken.push_back(memory_of(input)); });
    const Values outputs = region(context, inputs);
    visit_all(inputs, [&](const Tensor& input) {
      if (input.version() == 0) return;
      raise(ErrorKind::unsupported, "under a transform, {} may not write to its operand {}",
            {control.name(), input});
    });
    return map_all(outputs, [&](const Tensor& output) {
      const bool is_taken = std::ranges::count(taken, memory_of(output)) > 0;
      taken.push_back(memory_of(output));
      return is_taken ? contiguous_copy(context, output) : made_contiguous(context, output);
    });
  };
}

bool makes_assertions(Context& context, const Control& control, const Function& region) {
  ShapeEnv& env = context.env();
  const ShapeEnv::Transaction undone(env);
  const ClearedStack alone(context);
  const std::size_t before = env.counters().asserts_recorded;
  region(context, region_inputs(env, control));
  return env.counters().asserts_recorded != before;
}

/// Runs a region under what is known where it runs. If data decides that, its guards must hold
/// anyway, but not its run-time assertions.
Values run_region(Context& context, const Control& control, std::size_t index,
                  const RegionRunner& run) {
  ShapeEnv& env = context.env();
  const Function& region = control.regions[index];
  std::optional<ShapeEnv::Assume> assumed;
  if (control.predicate.is_number()) {
    assumed.emplace(env, index == 0 ? control.predicate.as_bool() : !control.predicate.as_bool());
  } else if (control.kind != Control::Kind::scan && makes_assertions(context, control, region)) {
    assumed.emplace(env, env.unbacked("", {.min = 0, .max = 1}) == 1);
  }
  return run(with_new_outputs(control, region), region_inputs(env, control));
}

SymInt either(ShapeEnv& env, const Value& predicate, SymInt a, SymInt b) {
  if (env.known(a == b, Effort::built_in) == Truth::yes) return a;
  if (predicate.is_number()) return select(predicate.as_bool(), a, b);
  return env.unbacked("", {.min = min(a, b), .max = max(a, b)});
}

Value either(ShapeEnv& env, const Value& predicate, const Value& then, const Value& otherwise) {
  if (then.is_none() && otherwise.is_none()) return then;
  if (then.kind() == Value::Kind::integer && otherwise.kind() == Value::Kind::integer) {
    return either(env, predicate, then.as_int(), otherwise.as_int());
  }
  if (!then.is_tensor() && then.kind() == otherwise.kind()) {
    raise(ErrorKind::unsupported, "under a transform, cond cannot give {}", {then});
  }
  const Tensor a = then.is_tensor() ? then.as_tensor() : Tensor();
  const Tensor b = otherwise.is_tensor() ? otherwise.as_tensor() : Tensor();
  if (!a.defined() || !b.defined() || a.dtype() != b.dtype() || a.device() != b.device() ||
      a.rank() != b.rank()) {
    refuse("the paths must give values of one type, dtype, device and rank, not {} and {}",
           {then, otherwise});
  }
  Dims sizes;
  for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
    sizes.push_back(either(env, predicate, a.size(dim), b.size(dim)));
  }
  return new_like(a, sizes);
}

Values infer_cond(Context& context, const Control& control, const RegionRunner& run) {
  Values results = run_region(context, control, 0, run);
  const Values otherwise = run_region(context, control, 1, run);
  if (results.size() != otherwise.size()) refuse("the paths must give equally many values");
  for (std::size_t n = 0; n < results.size(); ++n) {
    results[n] = either(context.env(), control.predicate, results[n], otherwise[n]);
  }
  return results;
}

void require_kept(Context& context, const Value& before, const Value& after) {
  const bool same = before.kind() == after.kind() &&
                    (!before.is_tensor() ||
                     (before.as_tensor().dtype() == after.as_tensor().dtype() &&
                      check_sizes(context, before.as_tensor().sizes(), after.as_tensor().sizes())));
  if (!same) {
    refuse("a carried value must keep its dtype and sizes, but {} becomes {}", {before, after});
  }
}

}  // namespace

std::string_view Control::name() const {
  if (kind == Kind::scan) return carried > 0 ? "scan" : "map";
  return kind == Kind::cond ? "cond" : "while_loop";
}

Tensor made_contiguous(Context& context, const Tensor& tensor) {
  const Layout& layout = tensor.layout();
  const bool is_plain = layout.promised && layout.offset.is(0) &&
                        identical(layout.strides, dense_layout(layout.sizes).strides);
  return is_plain ? tensor : contiguous_copy(context, tensor);
}

Values region_inputs(ShapeEnv& env, const Control& control) {
  Values inputs;
  for (std::size_t n = 0; n < control.inputs.size(); ++n) {
    if (n < control.carried) {
      inputs.push_back(any_carried(env, control.inputs[n]));
      continue;
    }
    const Tensor& given = control.inputs[n].as_tensor();
    Layout layout = given.layout();
    if (control.is_row(n)) layout.erase(0);
    const Tensor owner(layout, given.dtype(), given.device());
    inputs.emplace_back(stand_in(given, owner.storage(), std::move(layout)));
  }
  return inputs;
}

Values infer_control(Context& context, const Control& control, const RegionRunner& run) {
  if (control.kind == Control::Kind::cond) return infer_cond(context, control, run);
  if (control.kind == Control::Kind::while_loop) run_region(context, control, 0, run);
  Values results = run_region(context, control, control.regions.size() - 1, run);
  if (results.size() < control.carried) refuse("the body must return each carried value");
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (n < control.carried) {
      require_kept(context, control.inputs[n], results[n]);
      results[n] = any_carried(context.env(), control.inputs[n]);
    } else if (control.rows == 0) {
      refuse("the body must return only the carried values");
    } else {
      results[n] = map_tensors(results[n], [&](const Tensor& row) {
        Dims sizes = row.sizes();
        sizes.insert_at(0, control.inputs[control.carried].as_tensor().size(0));
        return new_like(row, sizes);
      });
    }
  }
  return results;
}

Values dispatch(Context& context, const Control& control) {
  if (context.stack().empty()) {
    return infer_control(context, control, [&](const Function& region, const Values& inputs) {
      return region(context, inputs);
    });
  }
  const std::shared_ptr<Interpreter> top = context.stack().back();
  const LowerScope lower(context);
  if (auto* handler = dynamic_cast<FunctionHandler*>(top.get())) {
    return handler->control(context, control);
  }
  // A host's interpreter knows operators alone, so it sees those that the regions call.
  Control seen = control;
  for (Function& region : seen.regions) {
    region = [top, region](Context& inner, const Values& inputs) {
      const InterpreterScope scope(inner, top);
      return region(inner, inputs);
    };
  }
  return dispatch(context, seen);
}

}  // namespace symshape::transform

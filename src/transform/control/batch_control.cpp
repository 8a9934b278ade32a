// Control flow at a level of vmap.

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "ops/batching.hpp"
#include "transform/batch/batch_level.hpp"
#include "transform/calls.hpp"
#include "transform/control/control.hpp"
#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

/// For each value, whether it is batched.
using Flags = std::vector<bool>;

/// A vmap of its own for one run of a region, which may come long after the level that it serves.
class RegionBatch {
 public:
  RegionBatch(Context& context, const BatchInfo& info)
      : context_(context),
        scope_(context, info.batch_size, info.randomness),
        level_(static_cast<Level&>(*peek(context))) {}

  Values wrap(Values wholes, const Flags& batched) const {
    for (std::size_t n = 0; n < wholes.size(); ++n) {
      if (batched[n]) wholes[n] = scope_.wrap(wholes[n].as_tensor(), 0);
    }
    return wholes;
  }
  Values unwrap(Values examples, const Flags& batched) const {
    for (std::size_t n = 0; n < examples.size() && n < batched.size(); ++n) {
      if (batched[n]) examples[n] = scope_.unwrap(examples[n].as_tensor(), 0);
    }
    return examples;
  }
  bool is_batched(const Value& value) const {
    return value.is_tensor() && level_.owns(level_.admit(context_, value.as_tensor()));
  }

 private:
  Context& context_;
  VmapScope scope_;
  Level& level_;
};

/// Which outputs of a region are batched if these inputs are, by a run that leaves no trace.
Flags batched_outputs(Context& context, const BatchInfo& info, const Control& control,
                      const Function& region, const Flags& batched) {
  const ShapeEnv::Transaction undone(context.env());
  const ClearedStack alone(context);
  Values wholes = region_inputs(context.env(), control);
  for (std::size_t n = 0; n < wholes.size(); ++n) {
    if (!batched[n]) continue;
    const Tensor example = wholes[n].as_tensor();
    Layout layout = example.layout();
    layout.insert(0, info.batch_size, storage_extent(layout));
    wholes[n] = Tensor(std::move(layout), example.dtype(), example.device());
  }
  const RegionBatch batch(context, info);
  Flags found;
  for (const Value& output : region(context, batch.wrap(std::move(wholes), batched))) {
    found.push_back(batch.is_batched(output));
  }
  return found;
}

/// The batched outputs of a loop's body. A carried value becomes batched once any trip makes it so.
Flags settle_loop(Context& context, const BatchInfo& info, const Control& control, Flags& batched) {
  while (true) {
    Flags outputs = batched_outputs(context, info, control, control.regions.back(), batched);
    if (outputs.size() < control.carried) refuse("the body must return each carried value");
    bool grew = false;
    for (std::size_t n = 0; n < control.carried; ++n) {
      if (outputs[n] && !control.inputs[n].is_tensor()) {
        refuse("a carried value must keep its type, but {} becomes a tensor", {control.inputs[n]});
      }
      grew |= outputs[n] && !batched[n];
      outputs[n] = batched[n] = outputs[n] || batched[n];
    }
    if (!grew) return outputs;
  }
}

Function over_batch(const BatchInfo& info, Function region, Flags inputs, Flags outputs) {
  return [=, region = std::move(region), inputs = std::move(inputs), outputs = std::move(outputs)](
             Context& context, const Values& wholes) {
    const RegionBatch batch(context, info);
    return batch.unwrap(region(context, batch.wrap(wholes, inputs)), outputs);
  };
}

std::int64_t count_writes(Arguments values) {
  std::int64_t writes = 0;
  visit_all(values, [&](const Tensor& tensor) { writes += innermost(tensor).version(); });
  return writes;
}

/// For each example, `then` if its predicate holds, and else `otherwise`.
Values chosen(Context& context, const Value& predicate, Values then, Arguments otherwise) {
  const Tensor flag =
      cast(context, aten::reshape(context, predicate.as_tensor(), Dims()), DType::boolean);
  if (then.size() > otherwise.size()) refuse("the paths must give equally many values");
  for (std::size_t n = 0; n < then.size(); ++n) {
    if (then[n].is_none() && otherwise[n].is_none()) continue;
    if (!then[n].is_tensor() || !otherwise[n].is_tensor() ||
        then[n].as_tensor().dtype() != otherwise[n].as_tensor().dtype() ||
        !check_sizes(context, then[n].as_tensor().sizes(), otherwise[n].as_tensor().sizes())) {
      refuse("vmap: batched data chooses between {} and {}, so the results cannot be stacked",
             {then[n], otherwise[n]});
    }
    then[n] = aten::where_self(context, flag, then[n], otherwise[n]);
  }
  return then;
}

/// The loop runs until every example's test fails, and those that have ended keep their values.
std::vector<Function> until_all_end(const BatchInfo& info, const Control& loop,
                                    const Flags& batched) {
  const Function& test = loop.regions[0];
  const Function body = [test, step = loop.regions[1]](Context& context, const Values& inputs) {
    const Value goes_on = test(context, inputs).at(0);
    return chosen(context, goes_on, step(context, inputs), inputs);
  };
  const Function any = [each = over_batch(info, test, batched, {true})](Context& context,
                                                                        const Values& wholes) {
    return Values{aten::any(context, each(context, wholes).at(0))};
  };
  return {any, over_batch(info, body, batched, Flags(loop.carried, true))};
}

}  // namespace

Values BatchLevel::control(Context& context, const Control& given) {
  Control examples = given;
  examples.inputs = admit(context, given.inputs);
  examples.predicate = admit(context, {&given.predicate, 1})[0];
  if (examples.predicate.is_tensor() && owns(examples.predicate.as_tensor())) {
    const InterpreterScope on_stack(context, borrowed(*this));
    const std::int64_t writes = count_writes(examples.inputs);
    const Values then = examples.regions[0](context, examples.inputs);
    const Values otherwise = examples.regions[1](context, examples.inputs);
    if (count_writes(examples.inputs) != writes) {
      raise(ErrorKind::unsupported, "under a transform, cond may not write to its operands");
    }
    if (then.size() != otherwise.size()) refuse("the paths must give equally many values");
    return chosen(context, examples.predicate, then, otherwise);
  }

  const BatchInfo info{batch_size_, randomness_, {}};
  Flags batched;
  for (const Value& input : examples.inputs) {
    batched.push_back(input.is_tensor() && owns(input.as_tensor()));
  }
  Control call = examples;
  Flags outputs;
  if (call.kind == Control::Kind::cond) {
    outputs = batched_outputs(context, info, examples, call.regions[0], batched);
    const Flags others = batched_outputs(context, info, examples, call.regions[1], batched);
    for (std::size_t n = 0; n < outputs.size() && n < others.size(); ++n) {
      outputs[n] = outputs[n] || others[n];
    }
  } else {
    outputs = settle_loop(context, info, examples, batched);
  }
  const bool is_while = call.kind == Control::Kind::while_loop;
  if (is_while && batched_outputs(context, info, examples, call.regions[0], batched).at(0)) {
    if (tensors_in(Arguments(call.inputs).first(call.carried)).size() != call.carried) {
      refuse("vmap: batched data decides the trips of a loop, so it cannot carry a number");
    }
    std::fill_n(batched.begin(), call.carried, true);
    outputs.assign(call.carried, true);
    call.regions = until_all_end(info, examples, batched);
  } else {
    for (Function& region : call.regions) {
      const bool is_test = is_while && &region == &call.regions[0];
      region = over_batch(info, std::move(region), batched, is_test ? Flags() : outputs);
    }
  }

  for (std::size_t n = 0; n < batched.size(); ++n) {
    if (!batched[n]) continue;
    call.inputs[n] = stack(context, call.inputs[n].as_tensor(), call.is_row(n) ? 1 : 0);
  }
  Values results = dispatch(context, call);
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (!outputs[n]) continue;
    const bool is_rows = call.kind == Control::Kind::scan && n >= call.carried;
    Tensor whole = results[n].as_tensor();
    // Each example is to be contiguous.
    if (is_rows) whole = contiguous_copy(context, ops::move_dim(context, whole, 1, 0));
    results[n] = wrap(results_, whole);
  }
  return results;
}

}  // namespace symshape::transform

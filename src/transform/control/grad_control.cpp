// Control flow at a level of grad or jvp.

#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/stack.hpp>

#include "ops/derivatives.hpp"
#include "transform/calls.hpp"
#include "transform/control/control.hpp"
#include "transform/grad/grad_level.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

using Flags = std::vector<bool>;

bool is_inexact_tensor(const Value& value) {
  return value.is_tensor() && is_inexact(value.as_tensor().dtype());
}

/// `region` on values of which each `active` one is followed by its tangent, as is each floating
/// output. A test gives no tangent, since its output is none such.
Function with_tangents(Function region, Flags active) {
  return [region = std::move(region), active = std::move(active)](Context& context,
                                                                  const Values& paired) {
    const JvpScope scope(context);
    Values duals;
    auto next = paired.begin();
    for (const bool has_tangent : active) {
      const Value& primal = *next++;
      const Tensor tangent = has_tangent ? (next++)->as_tensor() : Tensor();
      duals.push_back(primal.is_tensor() ? Value(scope.wrap(primal.as_tensor(), tangent)) : primal);
    }
    Values outputs;
    for (const Value& dual : region(context, duals)) {
      outputs.push_back(dual.is_tensor() ? Value(scope.unwrap(dual.as_tensor())) : dual);
      if (is_inexact_tensor(dual)) outputs.emplace_back(scope.tangents({dual.as_tensor()})[0]);
    }
    return outputs;
  };
}

/// A backward pass runs a region again, which must then do what it did.
class NoDraws final : public Interpreter {
 public:
  std::string_view kind() const override { return "formula"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    if (draws_random(context.env(), op, arguments)) {
      raise(ErrorKind::unsupported,
            "grad has no rule for control flow that holds {}, which is random", {op.name()});
    }
    return context.call(op, arguments);
  }
};

/// The gradients of the `active` inputs of `region`. Each output that is `seeded` takes the next
/// of `cotangents`.
Tensors region_gradients(Context& context, const Function& region, Values inputs,
                         const Flags& active, const Flags& seeded, const Tensors& cotangents) {
  const GradScope scope(context);
  Tensors leaves;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    inputs[n] = scope.wrap(inputs[n].as_tensor(), active[n]);
    if (active[n]) leaves.push_back(inputs[n].as_tensor());
  }
  Tensors ends;
  {
    const InterpreterScope checking(context, std::make_shared<NoDraws>());
    const Values outputs = region(context, inputs);
    for (std::size_t n = 0; n < seeded.size(); ++n) {
      if (seeded[n]) ends.push_back(outputs[n].as_tensor());
    }
  }
  return scope.gradients(ends, cotangents, leaves);
}

/// The backward pass of control flow is control flow that runs each region again.
struct ControlStep final : Step {
  Tensors push(Context&, const Tensors&) const override {
    raise(ErrorKind::misuse, "the tangents of control flow are computed with its results");
  }

  Tensors pull(Context& context, const Tensors& cotangents) const override {
    if (call.kind == Control::Kind::while_loop) {
      raise(ErrorKind::unsupported,
            "grad has no rule for while_loop, whose trips are not known; use scan");
    }
    for (const Saved& tensor : saved) tensor.require_unwritten(call.name());
    return call.kind == Control::Kind::cond ? pull_cond(context, cotangents)
                                            : pull_scan(context, cotangents);
  }

  Tensors pull_cond(Context& context, const Tensors& cotangents) const {
    Control back = call;
    Flags seeded;
    for (const Tensor& cotangent : cotangents) {
      seeded.push_back(cotangent.defined());
      if (cotangent.defined()) back.inputs.emplace_back(cotangent);
    }
    for (Function& region : back.regions) {
      region = [region, seeded, active = active](Context& inner, const Values& given) {
        const std::size_t count = active.size();
        const Tensors found =
            region_gradients(inner, region, {given.begin(), given.begin() + std::ssize(active)},
                             active, seeded, tensors_in(Arguments(given).subspan(count)));
        return Values(found.begin(), found.end());
      };
    }
    const Tensors found = tensors_in(dispatch(context, back));
    Tensors gradients;
    auto next = found.begin();
    for (const bool is_active : active) gradients.push_back(is_active ? *next++ : Tensor());
    return gradients;
  }

  // It goes through the rows from the last. It carries the gradients of what was carried, and the
  // sums of those of the operands. Its rows are the cotangents' and all that each trip got.
  Tensors pull_scan(Context& context, const Tensors& cotangents) const {
    const auto reversed = [&](const Tensor& rows) {
      return call.carried > 0 ? aten::flip(context, rows, {0}) : rows;
    };
    const std::size_t first_operand = call.carried + call.rows;
    Control back{.kind = Control::Kind::scan};
    Flags seeded;
    for (std::size_t n = 0; n < call.carried; ++n) {
      seeded.push_back(active[n]);
      if (!active[n]) continue;
      back.inputs.emplace_back(cotangents[n].defined()
                                   ? cotangents[n]
                                   : ops::zeros_for(context, call.inputs[n].as_tensor()));
    }
    const std::size_t passed = back.inputs.size();
    for (std::size_t n = first_operand; n < active.size(); ++n) {
      if (active[n]) back.inputs.emplace_back(ops::zeros_for(context, call.inputs[n].as_tensor()));
    }
    const std::size_t carried = back.carried = back.inputs.size();
    for (std::size_t n = call.carried; n < cotangents.size(); ++n) {
      seeded.push_back(cotangents[n].defined());
      if (seeded.back()) back.inputs.emplace_back(reversed(cotangents[n]));
    }
    const std::size_t first_input = back.inputs.size();
    for (std::size_t n = 0; n < active.size(); ++n) {
      const Tensor& input = n < call.carried ? history[n] : call.inputs[n].as_tensor();
      back.inputs.emplace_back(n < first_operand ? reversed(input) : input);
    }
    back.rows = first_input + first_operand - carried;

    back.regions = {[body = call.regions[0], active = active, seeded, passed, carried, first_input](
                        Context& inner, const Values& given) {
      const Arguments all(given);
      Tensors seeds = tensors_in(all.first(passed));
      visit_all(all.subspan(carried, first_input - carried),
                [&](const Tensor& row) { seeds.push_back(row); });
      const Arguments inputs = all.subspan(first_input);
      const Tensors found =
          region_gradients(inner, body, {inputs.begin(), inputs.end()}, active, seeded, seeds);
      const auto of_operands = found.end() - static_cast<std::ptrdiff_t>(carried - passed);
      const auto of_rows = found.begin() + static_cast<std::ptrdiff_t>(passed);
      Values outputs(found.begin(), of_rows);
      for (auto term = of_operands; term != found.end(); ++term) {
        outputs.emplace_back(aten::add(inner, given[outputs.size()], *term));
      }
      outputs.insert(outputs.end(), of_rows, of_operands);
      return outputs;
    }};

    const Tensors found = tensors_in(dispatch(context, back));
    auto of_carried = found.begin();
    auto of_rows = found.begin() + static_cast<std::ptrdiff_t>(carried);
    Tensors gradients(active.size());
    for (std::size_t n = 0; n < active.size(); ++n) {
      if (active[n]) gradients[n] = call.is_row(n) ? reversed(*of_rows++) : *of_carried++;
    }
    return gradients;
  }

  /// Runs the forward call. A scan also keeps what each trip was handed.
  Values run(Context& context) {
    if (call.kind != Control::Kind::scan) return dispatch(context, call);
    Control keeping = call;
    keeping.regions = {
        [body = call.regions[0], count = call.carried](Context& inner, const Values& given) {
          Values outputs = body(inner, given);
          outputs.insert(outputs.end(), given.begin(),
                         given.begin() + static_cast<std::ptrdiff_t>(count));
          return outputs;
        }};
    Values results = dispatch(context, keeping);
    history = tensors_in(Arguments(results).last(call.carried));
    if (history.size() != call.carried) {
      raise(ErrorKind::unsupported, "grad has no rule for a scan that carries a number");
    }
    results.resize(results.size() - call.carried);
    return results;
  }

  Control call;
  Flags active;
  Tensors history;
  std::vector<Saved> saved;
};

}  // namespace

Values GradLevel::push_control(Context& context, Control call, const Derivatives& incoming,
                               const std::vector<bool>& active) const {
  Control paired{.kind = call.kind, .predicate = call.predicate};
  for (std::size_t n = 0; n < active.size(); ++n) {
    paired.inputs.push_back(call.inputs[n]);
    if (active[n]) {
      const Tensor& tangent = incoming[n].tangent;
      paired.inputs.emplace_back(
          tangent.defined() ? tangent : ops::zeros_for(context, call.inputs[n].as_tensor()));
    }
    if (n < call.carried) paired.carried = paired.inputs.size();
    if (call.is_row(n)) paired.rows = paired.inputs.size() - paired.carried;
  }
  for (Function& region : call.regions) {
    paired.regions.push_back(with_tangents(std::move(region), active));
  }
  const Values found = dispatch(context, paired);
  Values results;
  for (auto next = found.begin(); next != found.end();) {
    const Value& primal = *next++;
    const Tensor tangent = is_inexact_tensor(primal) ? (next++)->as_tensor() : Tensor();
    results.push_back(primal.is_tensor() ? Value(wrap_dual(primal.as_tensor(), tangent)) : primal);
  }
  return results;
}

Values GradLevel::control(Context& context, const Control& given) {
  const bool tracking = is_tracking(context);
  const Context::ModeScope modes(context, lowered(context.modes()));
  const Values inputs = admit(context, given.inputs);
  const auto to_lower = [&](const Tensor& tensor) { return unwrap(admit(context, tensor)); };
  const auto wrapped = [&](const Tensor& result) { return wrap(result); };
  Control call = given;
  call.inputs = map_all(inputs, to_lower);
  call.predicate = map_tensors(given.predicate, to_lower);

  Derivatives incoming;
  Flags active;
  for (const Value& input : inputs) {
    const bool flows = tracking && input.is_tensor() && is_tracked(input.as_tensor());
    if (flows) check_use(call.name(), input.as_tensor());
    incoming.push_back(flows ? derivative_of(context, input.as_tensor()) : Derivative());
    // A later trip may give a carried value a derivative.
    active.push_back(!incoming.back().is_zero() ||
                     (active.size() < call.carried && is_inexact_tensor(input)));
  }
  if (std::ranges::all_of(incoming, &Derivative::is_zero)) {
    return map_all(dispatch(context, call), wrapped);
  }
  if (mode_ == Mode::forward) return push_control(context, std::move(call), incoming, active);

  auto step = std::make_unique<ControlStep>();
  step->call = std::move(call);
  step->active = std::move(active);
  const auto save = [&](const Tensor& tensor) {
    if (owns(tensor)) step->saved.emplace_back(tensor, unwrap(tensor));
  };
  visit_all(inputs, save);
  for_each_tensor(given.predicate, save);
  const Values results = map_all(step->run(context), wrapped);
  Derivatives found = differentiate(context, std::move(step), incoming, results.size());
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (is_inexact_tensor(results[n])) give(results[n].as_tensor(), std::move(found[n]));
  }
  return results;
}

}  // namespace symshape::transform

#pragma once

#include <symshape/custom_function.hpp>
#include <symshape/recorder.hpp>
#include <symshape/stack.hpp>

#include "support/ops.hpp"

namespace symshape::test {

/// Calls `aten.NAME`.
inline Tensor aten(Context& context, std::string_view name, const Values& positional,
                   const std::vector<NamedValue>& named = {}) {
  return context.call("aten." + std::string(name), positional, named).as_tensor();
}

/// The function of one input that calls each of `names` on the result before.
inline Function chain(std::vector<std::string> names) {
  return [names = std::move(names)](Context& context, const Values& inputs) {
    Value result = inputs[0];
    for (const std::string& name : names) result = aten(context, name, {result});
    return Values{result};
  };
}

/// `x * w`, with derivatives of its own.
inline CustomFunction custom_scale() {
  CustomFunction scale{.name = "Scale", .generate_vmap_rule = true};
  scale.forward = [](Context& c, FunctionContext&, const Values& in) {
    return Values{aten(c, "mul.Tensor", in)};
  };
  scale.setup_context = [](Context&, FunctionContext& saved, const Values& in, const Values&) {
    saved.saved_for_backward = saved.saved_for_forward = {in[0].as_tensor(), in[1].as_tensor()};
  };
  scale.backward = [](Context& c, FunctionContext& saved, const Values& g) {
    return Values{aten(c, "mul.Tensor", {g[0], saved.saved_for_backward[1]}),
                  aten(c, "mul.Tensor", {g[0], saved.saved_for_backward[0]})};
  };
  scale.jvp = [](Context& c, FunctionContext& saved, const Values& d) {
    return Values{aten(c, "add.Tensor",
                       {aten(c, "mul.Tensor", {d[0], saved.saved_for_forward[1]}),
                        aten(c, "mul.Tensor", {saved.saved_for_forward[0], d[1]})})};
  };
  return scale;
}

inline Function applying(CustomFunction function) {
  return [function = std::move(function)](Context& context, const Values& inputs) {
    return apply_function(context, function, inputs);
  };
}

/// The sum of the first output of `function`.
inline Function summed(Function function) {
  return [function = std::move(function)](Context& context, const Values& inputs) {
    return Values{aten(context, "sum", {function(context, inputs)[0]})};
  };
}

/// The operators that `recording` calls, without `aten.` and `.default`.
inline std::string operators_of(const Recording& recording) {
  std::string text;
  for (const Node& call : recording.calls) {
    std::string_view name = call.op->name();
    name.remove_prefix(name.find('.') + 1);
    if (name.ends_with(".default")) name.remove_suffix(8);
    text += (text.empty() ? "" : " ") + std::string(name);
  }
  return text;
}

}  // namespace symshape::test

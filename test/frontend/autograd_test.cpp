#include <doctest/doctest.h>

#include <symshape/recorder.hpp>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

Obj autograd_class(const Members& members) {
  return class_of("F", members, {}, HostKind::autograd_function);
}

/// Forward is `x * y`, and saves `y`, then `x`. Backward gives `g * saved * 10` and nothing.
Members product_members(Lines& seen) {
  return {
      {"forward", function([&](Trace& trace, Var, const Vars& in) {
         in[0]->call_method("save_for_backward", {{in[2]}});
         in[0]->call_method("save_for_backward", {{in[1]}});
         in[0]->set_attribute("factor", trace.constant(10));
         return Tracer{trace}.mul(in[1], in[2]);
       })},
      {"backward", function([&](Trace& trace, Var, const Vars& in) {
         const Tracer t{trace};
         const Vars saved = in[0]->attribute("saved_tensors")->items();
         seen = {std::to_string(saved.size()), in[0]->attribute("needs_input_grad")->meta().str()};
         return trace.tuple(
             {t.mul(t.mul(in[1], saved[0]), in[0]->attribute("factor")), t(Value())});
       })}};
}

Var apply_to_two(const Tracer& t) {
  return t.local(0)->attribute("apply")->call({{t.local(1), t.local(2)}});
}

TEST_CASE("an autograd function that nothing differentiates is inlined") {
  Lines seen;
  const Obj function = autograd_class(product_members(seen));
  Compiler f(apply_to_two);
  CHECK(f({function, tensor({4}, 2), tensor({4}, 3)})->fill == 6);
  CHECK(f.targets() == Lines{"mul"});
  f.frame.its_modes.grad = false;
  f({function, needing_grad(tensor({4})), tensor({4})});
  CHECK(f.targets() == Lines{"mul"});
  CHECK(seen.empty());
}

TEST_CASE("a differentiated one is one node, with its own backward") {
  Lines seen;
  const Obj function = autograd_class(product_members(seen));
  Compiler f(apply_to_two);
  const Objs call{function, needing_grad(tensor({4}, 2)), tensor({4}, 3)};
  CHECK(f(call)->fill == 6);
  CHECK(f.targets() == Lines{"apply", "getitem"});
  CHECK(seen == Lines{"1", "[True, False]"});
  const Node& node = f.last().graph.body().nodes[0];
  CHECK(f.last().values[node.result.id].as_list()[0].as_tensor().requires_grad());
  CHECK(captures(node.regions[1]) == std::vector{node.regions[0].inputs[0].id});
  CHECK(f.backward(1).at(0)->fill == 20);

  function->get("__dict__")
      ->put(scalar("backward"), test::function([](Trace& trace, Var, const Vars& in) {
              return trace.tuple({in[1], in[1]});
            }));
  f(call);
  CHECK(f.backward(1).at(0)->fill == 1);
}

TEST_CASE("dirty inputs and outputs without a gradient are recorded") {
  const Obj forward = function([](Trace& trace, Var, const Vars& in) {
    const Var written = trace.call("aten.add_.Tensor", {{in[2], in[1]}});
    const Var extra = Tracer{trace}.mul(in[1], in[1]);
    in[0]->call_method("mark_dirty", {{written}});
    in[0]->call_method("mark_non_differentiable", {{extra}});
    return trace.tuple({written, extra});
  });
  const Obj backward = function([](Trace& trace, Var, const Vars& in) {
    return trace.tuple({in[1], in[1]});
  });
  Compiler f([](const Tracer& t) {
    const Vars results = apply_to_two(t)->items();
    CHECK(t.local(2)->attribute("requires_grad")->truth());
    CHECK_FALSE(results[1]->attribute("requires_grad")->truth());
    return results[0];
  });
  f({autograd_class({{"forward", forward}, {"backward", backward}}), needing_grad(tensor({4})),
     tensor({4})});
  CHECK(mentions({f.last().str()}, "dirty=[1], non_differentiable=[1]"));
}

TEST_CASE("a custom jvp breaks only where something requires grad") {
  Lines seen;
  Members members = product_members(seen);
  members["jvp"] = function({});
  const Obj function = autograd_class(members);
  Compiler f(apply_to_two);
  CHECK(f.break_of({function, tensor({4}), tensor({4})}) == "no break");
  CHECK(f.break_of({function, needing_grad(tensor({4})), tensor({4})}) == "custom_derivative");
}

TEST_CASE("an allow-listed class is one opaque node, also through its bound apply") {
  Lines seen;
  const Obj function = with(autograd_class(product_members(seen)), HostTrait::allow_listed);
  function->attributes["apply"] = builtin("apply", [](const Objs&) { return tensor({4}, 42); });
  Compiler f([](const Tracer& t) { return t.local(0)->call({{t.local(1), t.local(2)}}); });
  CHECK(f({make(HostKind::autograd_apply, "apply", {{"__self__", function}}), tensor({4}),
           tensor({4})})
            ->fill == 42);
  CHECK(f.targets() == Lines{"apply"});
}

TEST_CASE("saving is replayed on a context from outside, and other methods break") {
  const Obj context = make(HostKind::autograd_context);
  Compiler([](const Tracer& t) {
    return t.local(1)->attribute("save_for_backward")->call({{twice(t)}});
  })({tensor({4}, 3), context});
  CHECK(context->get("saved_tensors")->items.at(0)->fill == 6);
  CHECK(Compiler([](const Tracer& t) {
          return t.local(0)->call_method("set_materialize_grads", {{t(false)}});
        }).break_of({context}) == "unsupported_use");
}

/// Forward is `x * 2`, and backward `g * 7`.
Members sevenfold() {
  return {{"forward", function([](Trace& trace, Var, const Vars& in) {
             return Tracer{trace}.mul(in[0], trace.constant(2));
           })},
          {"setup_context",
           function([](Trace& trace, Var, const Vars&) { return trace.constant(Value()); })},
          {"backward", function([](Trace& trace, Var, const Vars& in) {
             return Tracer{trace}.mul(in[1], trace.constant(7));
           })}};
}

/// Compiles the `transforms` of `F.apply`, outermost first, and gives the elements of its result,
/// or of the gradient of that, on an input of ones.
double transformed(const Members& members, const Lines& transforms, const Obj& input,
                   bool backward_afterwards = false) {
  Compiler f([&](const Tracer& t) {
    Var function = t.global("F")->attribute("apply");
    for (auto name = transforms.rbegin(); name != transforms.rend(); ++name) {
      function = t.trace.lambda([&t, function, name](const CallArguments& in) {
        return t.global(*name)->call({{function, in.positional[0]}});
      });
    }
    return function->call({{t.local(0)}});
  });
  f.frame.globals = {{"F", autograd_class(members)},
                     {"grad", make(HostKind::higher_order, "grad")},
                     {"vmap", make(HostKind::higher_order, "vmap")}};
  f({input});

  const Compiled& compiled = f.last();
  Context context(*compiled.env);
  const Function graph = [&](Context& inner, const Values& in) {
    return evaluate(inner, compiled, in);
  };
  const Function with_backward = [&](Context& inner, const Values& in) {
    const VjpResult result = vjp(inner, graph, in);
    return result.pullback(inner, {inner.call("aten.ones_like.default", {in[0]})});
  };
  const Recording recording =
      record(context, backward_afterwards ? with_backward : graph, {compiled.arguments.at(0).meta});
  CHECK(recording.outputs.at(0).str() == compiled.arguments[0].meta.str());

  // Each operator here but `mul` gives ones, or the elements of its first operand.
  std::map<const void*, double> elements;
  const auto element = [&](const Value& value) -> double& {
    return elements.try_emplace(value.as_tensor().identity(), 1).first->second;
  };
  const auto read = [&](const Operand& operand) {
    if (operand.id >= 0) return element(recording.values[operand.id]);
    return operand.constant.is_number() ? operand.constant.as_float().concrete().value() : 1;
  };
  const std::function<void(const Region&)> run = [&](const Region& region) {
    for (const Node& call : region.nodes) {
      double result = call.target.find("ones") == std::string::npos ? read(call.arguments[0]) : 1;
      if (call.target == "aten.mul.Tensor") result *= read(call.arguments[1]);
      if (call.target == "symshape.backward.default" ||
          call.target == "symshape.vmap_call.default") {
        // Autograd has no operators left to go through: it hands on its last cotangent.
        REQUIRE(recording.values[call.arguments[0].items.back().id].as_tensor() ==
                recording.values[call.arguments[2].items[0].id].as_tensor());
        result = read(call.arguments[1].items.back());
      }
      if (!call.regions.empty()) {
        run(call.regions[0]);
        result = read(call.regions[0].outputs[0]);
      }
      for_each_value(call.result, [&](ValueId made) { element(recording.values[made]) = result; });
    }
  };
  run(recording.graph.body());
  return element(recording.outputs[0]);
}

TEST_CASE("each transform uses the custom backward") {
  CHECK(transformed(sevenfold(), {"grad"}, tensor({})) == 7);
  CHECK(transformed(sevenfold(), {"vmap", "grad"}, tensor({5})) == 7);
  CHECK(transformed(sevenfold(), {"vmap"}, needing_grad(tensor({5})), true) == 7);
  CHECK(transformed(sevenfold(), {"vmap"}, tensor({5})) == 2);
}

TEST_CASE("vmap uses the class's own rule") {
  Members members = sevenfold();
  members["vmap"] = function([](Trace& trace, Var, const Vars& in) {
    CHECK(in[0]->attribute("batch_size")->meta().str() == "5");
    return trace.tuple(
        {Tracer{trace}.mul(in[2], trace.constant(3)), in[1]->item(trace.constant(0))});
  });
  CHECK(transformed(members, {"vmap"}, tensor({5})) == 3);
}

TEST_CASE("under an outer transform, all that only the host can do is left to it") {
  Members members = sevenfold();
  members["vmap"] = function({});
  const Obj type = autograd_class(members);
  type->attributes["apply"] = builtin("apply", [](const Objs&) { return tensor({4}, 42); });
  Compiler f([](const Tracer& t) { return t.local(0)->call_method("apply", {{t.local(1)}}); });
  f.frame.levels = {{"vmap", 1, "error"}};
  CHECK(f({type, batched(tensor({3, 4}), 1)})->fill == 42);
  f.frame.levels = {{"jvp", 1, ""}};
  CHECK(f.break_of({type, tensor({4})}) == "custom_derivative");
}

TEST_CASE("a nested argument that requires grad, or a training module, makes a node") {
  const Obj type = autograd_class(sevenfold());
  define(type, "backward", function([](Trace& trace, Var, const Vars& in) {
           return trace.tuple({in[1], trace.constant(Value())});
         }));
  const auto targets = [&](const Obj& second) {
    Compiler f(apply_to_two);
    f({type, tensor({4}), second});
    return f.targets().at(0);
  };
  const auto module = [](bool training) {
    return make(HostKind::module, "layer", {{"training", scalar(training)}});
  };
  CHECK(targets(dict_of({{"k", list_of({needing_grad(tensor({4}))})}})) == "apply");
  CHECK(targets(dict_of({{"k", list_of({tensor({4})})}})) == "mul");
  CHECK(targets(module(true)) == "apply");
  CHECK(targets(module(false)) == "mul");
}

TEST_CASE("a transform needs setup_context") {
  Members members = sevenfold();
  members.erase("setup_context");
  CHECK(error_of([&] { transformed(members, {"grad"}, tensor({})); }) ==
        "invalid_argument: F needs `setup_context` to run under a transform");
}

}  // namespace
}  // namespace symshape::test

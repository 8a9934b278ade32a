// Each function here has a namesake in test/torch/record_transforms.py. It runs once, on symbols,
// and must give what torch.func gave at each of several sizes.

#include <doctest/doctest.h>

#include <fstream>
#include <map>
#include <symshape/inspect.hpp>

#include "support/paths.hpp"
#include "support/transforms.hpp"

namespace symshape::test {
namespace {

struct Sizes {
  SymInt b, n, m;
};
using Example = Values (*)(Context&, const Sizes&);
constexpr std::nullopt_t kShared = std::nullopt;

Values loss(Context& c, const Values& in) {
  return chain({"tanh", "sum"})(c, {aten(c, "linear", {in[2], in[0], in[1]})});
}

Values write_through(Context& c, const Values& in) {
  const Tensor sibling = aten(c, "t", in);
  const Tensor tail = aten(c, "slice.Tensor", {aten(c, "view", {in[0], list({-1})}), 0, 1});
  aten(c, "add_.Tensor", {aten(c, "unsqueeze", {tail, 0}), 1});
  return {aten(c, "select.int", {sibling, 0, 1})};
}

/// The gradient of the sum of what `body` makes of a tensor of `sizes`.
template <class Body>
Values gradient(Context& context, const Dims& sizes, Body body) {
  const Function function = [&](Context&, const Values& in) { return Values{body(in[0])}; };
  return grad(summed(function))(context, {tensor(sizes)});
}

Tensor escaped_example(Context& c, const Sizes& s) {
  const VmapScope scope(c, s.b);
  return scope.wrap(tensor({s.b, s.n}), 0);
}

Values with_backward(Context& c, const Sizes& s, CustomFunction::Step backward) {
  CustomFunction faulty = custom_scale();
  faulty.backward = std::move(backward);
  return vmap(grad(summed(applying(faulty))))(c, {tensor({s.b, s.n}), tensor({s.b, s.n})});
}

const std::map<std::string, Example> kDerivatives{
    {"per_example_gradients",
     [](Context& c, const Sizes& s) {
       return vmap(grad(loss, {{0, 1}}), {{kShared, kShared, 1}})(
           c, {tensor({s.m, s.n}), tensor({s.m}), tensor({s.n, s.b})});
     }},
    {"gradient_with_auxiliary",
     [](Context& c, const Sizes& s) {
       const Function function = [](Context& in, const Values& x) {
         return Values{chain({"sin", "sum"})(in, x)[0], aten(in, "argmax", {x[0], 0})};
       };
       return grad(function, {.auxiliary = 1})(c, {tensor({s.n, s.m})});
     }},
    {"gradient_of_unused_input",
     [](Context& c, const Sizes& s) {
       return vmap(grad(chain({"sum"}), {{0, 1}}), {{0, kShared}})(
           c, {tensor({s.b, s.n}), tensor({s.m}, DType::float64)});
     }},
    {"gradient_of_vector",
     [](Context& c, const Sizes& s) { return grad(chain({"sin"}))(c, {tensor({s.n})}); }},
    {"hessian_of_two_inputs",
     [](Context& c, const Sizes& s) {
       return hessian(loss, {{0, 1}})(c, {tensor({s.m, s.n}), tensor({s.m}), tensor({s.n})});
     }},
    {"batched_hessian",
     [](Context& c, const Sizes& s) {
       return vmap(hessian(chain({"sin", "sum"})))(c, {tensor({s.b, s.n})});
     }},
    {"both_jacobians",
     [](Context& c, const Sizes& s) {
       const Function function = [](Context& in, const Values& x) {
         return Values{aten(in, "outer", x), aten(in, "sum", {x[1]})};
       };
       const Values inputs{tensor({s.n}), tensor({s.m})};
       return Values{jacrev(function, {{0, 1}})(c, inputs), jacfwd(function, {{0, 1}})(c, inputs)};
     }},
    {"pullback_under_vmap",
     [](Context& c, const Sizes& s) {
       const Function rows = [](Context& in, const Values& x) {
         return Values{aten(in, "sum.dim_IntList", {x[0], 1})};
       };
       const VjpResult result = vjp(c, rows, {tensor({s.n, s.m})});
       return Values{result.outputs, vmap(result.pullback)(c, {tensor({s.b, s.n})})};
     }},
    {"cotangent_of_other_sizes",
     [](Context& c, const Sizes& s) {
       return vjp(c, chain({"sin"}), {tensor({s.n})}).pullback(c, {tensor({s.n + 1})});
     }},
    {"tangent_of_gradient",
     [](Context& c, const Sizes& s) {
       const JvpResult result =
           jvp(c, grad(chain({"exp", "sum"})), {tensor({s.n, s.m})}, {tensor({s.n, s.m})});
       return Values{result.outputs, result.tangents};
     }},
};

const std::map<std::string, Example> kViews{
    {"views_of_a_batch",
     [](Context& c, const Sizes& s) {
       const Function views = [&](Context& in, const Values& x) {
         const Tensor tail = aten(in, "slice.Tensor", {aten(in, "t", x), 0, 1});
         return Values{aten(in, "select.int", {aten(in, "unsqueeze", {tail, 0}), 2, 1}),
                       aten(in, "expand", {x[0], list({2, s.n, s.m})})};
       };
       return vmap(views, {{1}, {1}})(c, {tensor({s.n, s.b, s.m})});
     }},
    {"write_through_views",
     [](Context& c, const Sizes& s) {
       const Function function = [](Context& in, const Values& x) {
         return write_through(in, {aten(in, "add.Tensor", {x[0], 1})});
       };
       return functionalize(function)(c, {tensor({s.n, s.m})});
     }},
    {"write_through_batched_views",
     [](Context& c, const Sizes& s) {
       return vmap(write_through)(c, {tensor({s.b, s.n, s.m})});
     }},
};

const std::map<std::string, Example> kWrites{
    {"gradient_through_written_view",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.m}, [&](const Value& x) {
         const Tensor buffer = aten(c, "zeros", {list({s.n, s.m})});
         aten(c, "add_.Tensor", {aten(c, "select.int", {buffer, 0, 0}), x});
         return chain({"t", "sin"})(c, {buffer})[0];
       });
     }},
    {"write_to_saved_output",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.n}, [&](const Value& x) {
         return aten(c, "add_.Tensor", {aten(c, "exp", {x}), 1});
       });
     }},
    {"write_to_saved_input_through_view",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.n}, [&](const Value& x) {
         const Tensor y = aten(c, "add.Tensor", {x, 1});
         Tensor z = aten(c, "sin", {y});
         aten(c, "zero_", {aten(c, "select.int", {y, 0, 0})});
         return z;
       });
     }},
    {"write_to_saved_tensor_of_unused_branch",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.n}, [&](const Value& x) {
         aten(c, "add_.Tensor", {aten(c, "exp", {x}), 1});
         return aten(c, "mul_.Tensor", {aten(c, "add.Tensor", {x, 1}), 2});
       });
     }},
    {"write_to_leaf",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.n}, [&](const Value& x) { return aten(c, "add_.Tensor", {x, 1}); });
     }},
    {"write_to_view_of_leaf",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.n}, [&](const Value& x) {
         return aten(c, "add_.Tensor", {aten(c, "select.int", {x, 0, 0}), 1});
       });
     }},
    {"write_to_leaf_without_grad",
     [](Context& c, const Sizes& s) {
       return gradient(c, {s.n}, [&](const Value& x) {
         const Context::ModeScope no_grad(c, {.grad = false});
         return aten(c, "add_.Tensor", {x, 1});
       });
     }},
    {"write_to_one_of_many_views",
     [](Context& c, const Sizes& s) {
       return gradient(c, {2, s.n}, [&](const Value& x) {
         const Value rows = c.call("aten.split.Tensor", {aten(c, "add.Tensor", {x, 1}), 1});
         return aten(c, "add_.Tensor", {rows.as_list()[0], 1});
       });
     }},
    {"write_to_captured_tensor",
     [](Context& c, const Sizes& s) {
       const Tensor captured = tensor({s.n});
       return gradient(c, {s.n}, [&](const Value& x) {
         return aten(c, "add_.Tensor", {captured, x});
       });
     }},
    {"write_batch_to_shared_tensor",
     [](Context& c, const Sizes& s) {
       const Function function = [&](Context& in, const Values& x) {
         return Values{aten(in, "add_.Tensor", {aten(in, "zeros", {list({s.n})}), x[0]})};
       };
       return vmap(function)(c, {tensor({s.b, s.n})});
     }},
};

const std::map<std::string, Example> kEscapes{
    {"escaped_batch",
     [](Context& c, const Sizes& s) { return Values{aten(c, "sin", {escaped_example(c, s)})}; }},
    {"escaped_batch_in_later_transform",
     [](Context& c, const Sizes& s) {
       const Tensor kept = escaped_example(c, s);
       return gradient(c, {s.n}, [&](const Value& x) { return aten(c, "mul.Tensor", {x, kept}); });
     }},
    {"escaped_gradient_tracker",
     [](Context& c, const Sizes& s) {
       Tensor kept;
       gradient(c, {s.n}, [&](const Value& x) { return kept = aten(c, "sin", {x}); });
       const Function scaled = [&](Context& in, const Values& x) {
         return Values{aten(in, "mul.Tensor", {x[0], kept})};
       };
       return Values{aten(c, "cos", {kept}), vmap(grad(summed(scaled)))(c, {tensor({s.b, s.n})})};
     }},
};

const std::map<std::string, Example> kCustomFunctions{
    {"custom_under_vmap_of_grad",
     [](Context& c, const Sizes& s) {
       return vmap(grad(summed(applying(custom_scale())), {{0, 1}}), {{0, kShared}})(
           c, {tensor({s.b, s.n, s.m}), tensor({s.m})});
     }},
    {"custom_under_grad_of_vmap",
     [](Context& c, const Sizes& s) {
       return grad(summed(vmap(applying(custom_scale()), {{1, kShared}})), {{0, 1}})(
           c, {tensor({s.n, s.b}), tensor({s.n})});
     }},
    {"custom_hessian",
     [](Context& c, const Sizes& s) {
       return hessian(summed(applying(custom_scale())))(c, {tensor({s.n}), tensor({s.n})});
     }},
    {"custom_with_too_few_gradients",
     [](Context& c, const Sizes& s) {
       return with_backward(c, s, [](Context&, FunctionContext&, const Values& g) { return g; });
     }},
    {"custom_with_misshapen_gradient",
     [](Context& c, const Sizes& s) {
       return with_backward(c, s, [](Context& in, FunctionContext&, const Values& g) {
         return Values{aten(in, "sum", g), Value()};
       });
     }},
};

std::string describe(const Values& outputs, const Assignment& at, bool with_strides) {
  const auto evaluated = [&](Dims dims) {
    for (SymInt& dim : dims) dim = *evaluate(dim, at);
    return dims;
  };
  std::string text;
  for_each_tensor(outputs, [&](const Tensor& output) {
    const Dims sizes = evaluated(output.sizes());
    text += " " + std::string(name(output.dtype())) + str(sizes);
    if (!with_strides) return;
    Dims strides = evaluated(output.strides());
    for (std::size_t d = 0; d < sizes.size(); ++d) strides[d] = sizes[d].is(1) ? 0 : strides[d];
    text += " by " + str(strides) + " at " + evaluated({output.storage_offset()})[0].str();
  });
  return text;
}

void check_example(const std::string& example_name, Example example, bool with_strides) {
  CAPTURE(example_name);
  Calls calls;
  const Sizes sizes{calls.symbol("b", 3), calls.symbol("n", 4), calls.symbol("m", 5)};
  Values outputs;
  const std::string error = error_of([&] { outputs = example(calls.context, sizes); });
  CAPTURE(error);
  const bool refused = error.starts_with("invalid_argument") || error.starts_with("misuse");
  CHECK(calls.context.stack().empty());
  CHECK(calls.guards() == Lines{});

  int compared = 0;
  std::ifstream answers(project_file("test/data/transforms/answers.txt"));
  std::string recorded_name;
  std::string answer;
  for (std::int64_t b = 0, n = 0, m = 0;
       answers >> recorded_name >> b >> n >> m && std::getline(answers, answer);) {
    if (recorded_name != example_name) continue;
    CHECK((refused ? " refused"
                   : describe(outputs, {{"b", b}, {"n", n}, {"m", m}}, with_strides)) == answer);
    ++compared;
  }
  CHECK(compared == 3);
}

void check_all(const std::map<std::string, Example>& examples, bool with_strides = false) {
  for (const auto& [name, example] : examples) check_example(name, example, with_strides);
}

}  // namespace

TEST_CASE("gradients, Jacobians and Hessians are those of torch.func") { check_all(kDerivatives); }
TEST_CASE("views and written views lie where torch.func has them") { check_all(kViews, true); }
TEST_CASE("the writes that torch.func refuses are refused, and no others") { check_all(kWrites); }
TEST_CASE("escaped tensors fare as under torch.func") { check_all(kEscapes); }
TEST_CASE("custom functions fare as under torch.func") { check_all(kCustomFunctions); }

}  // namespace symshape::test

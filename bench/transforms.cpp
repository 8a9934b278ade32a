// Times a transformer block on symbolic sizes under vmap and under vmap(grad). The same function is
// in peers/torch_transforms.py.

#include <algorithm>
#include <cstdio>
#include <symshape/transforms.hpp>
#include <vector>

#include "cpu_seconds.hpp"

namespace {

using namespace symshape;

constexpr int kLayers = 4;
constexpr int kHeads = 4;
constexpr int kWidth = 32;
constexpr int kRepeats = 301;

Value layer(Context& c, const Value& x, Arguments w) {
  const SymInt length = x.as_tensor().size(0);
  const Value packed = c.call("aten.linear.default", {x, w[0]});
  const Value heads = c.call("aten.view.default", {packed, list({length, 3, kHeads, -1})});
  const Value parts =
      c.call("aten.unbind.int", {c.call("aten.permute.default", {heads, list({1, 2, 0, 3})})});
  const Arguments qkv = parts.as_list();
  const Value keys = c.call("aten.transpose.int", {qkv[1], 1, 2});
  const Value scores = c.call("aten.mul.Tensor", {c.call("aten.bmm.default", {qkv[0], keys}), 0.5});
  const Value mixed =
      c.call("aten.bmm.default", {c.call("aten.softmax.int", {scores, -1}), qkv[2]});
  const Value merged = c.call("aten.reshape.default", {c.call("aten.transpose.int", {mixed, 0, 1}),
                                                       list({length, kWidth})});
  const Value sum = c.call("aten.add.Tensor", {x, merged});
  const Value hidden = c.call("aten.gelu.default", {c.call("aten.linear.default", {sum, w[1]})});
  return c.call("aten.add.Tensor", {sum, c.call("aten.linear.default", {hidden, w[2]})});
}

Values loss(Context& context, const Values& inputs) {
  Value x = inputs[1];
  for (const Value& weights : inputs[0].as_list()) x = layer(context, x, weights.as_list());
  return {context.call("aten.sum.default", {context.call("aten.tanh.default", {x})})};
}

Tensor tensor(const Dims& sizes) { return {dense_layout(sizes), DType::float32}; }

struct Trace {
  double seconds;
  std::string first_output;
  std::size_t guards;
};

/// From a new environment to the final guards.
Trace trace(const Function& function) {
  const double start = cpu_seconds();
  ShapeEnv env;
  Context context(env);
  Values weights;
  for (int n = 0; n < kLayers; ++n) {
    weights.push_back(list({tensor({3 * kWidth, kWidth}), tensor({4 * kWidth, kWidth}),
                            tensor({kWidth, 4 * kWidth})}));
  }
  const Tensor batch = tensor({env.symbol("batch", {.min = 2, .hint = 5}),
                               env.symbol("length", {.min = 2, .hint = 7}), kWidth});
  const Values outputs = function(context, {weights, batch});
  const std::size_t guards = env.guards().size();
  return {cpu_seconds() - start, flatten(outputs)[0].str(), guards};
}

void print_median(const char* name, const Function& function) {
  std::vector<Trace> traces;
  for (int n = 0; n < kRepeats; ++n) traces.push_back(trace(function));
  std::sort(traces.begin(), traces.end(),
            [](const Trace& a, const Trace& b) { return a.seconds < b.seconds; });
  const Trace& median = traces[kRepeats / 2];
  std::printf(R"("%s": {"seconds": %.9f, "guards": %zu, "output": "%s"})", name, median.seconds,
              median.guards, median.first_output.c_str());
}

}  // namespace

int main() {
  const VmapOptions options{.in_dims = {std::nullopt, 0}};
  std::printf("{");
  print_median("vmap", vmap(loss, options));
  std::printf(", ");
  print_median("vmap(grad)", vmap(grad(loss), options));
  std::printf("}\n");
}

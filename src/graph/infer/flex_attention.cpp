// Attention whose scores and mask are computed by regions, one element at a time.

#include <algorithm>
#include <array>
#include <memory>
#include <symshape/registry.hpp>
#include <utility>

#include "graph/infer/regions.hpp"
#include "ops/nn/layer_costs.hpp"

namespace symshape::graph {
namespace {

void require_attention_operands(OpContext& op, const Tensor& query, const Tensor& key,
                                const Tensor& value) {
  op.require(query.rank() == 4 && key.rank() == 4 && value.rank() == 4,
             "query, key and value must have 4 dimensions");
  op.require(
      query.dtype() == key.dtype() && key.dtype() == value.dtype() && is_floating(query.dtype()),
      "query, key and value must have one floating dtype");
  op.require(query.size(3) == key.size(3), "query and key must agree in their last size");
  op.require(
      key.size(0) == value.size(0) && key.size(1) == value.size(1) && key.size(2) == value.size(2),
      "key and value must agree in all but their last size");
  op.require(key.size(0) == query.size(0) || (key.size(0) == 1 && query.size(0) > 1),
             "the key's batch must be the query's, or 1");
  op.require(query.size(1) >= 1 && key.size(1) >= 1 && key.size(2) >= 1,
             "there must be a head and a key");
  op.require(query.size(1) % key.size(1) == 0, "the key's heads must divide the query's");
}

/// Dense, with the last dimension innermost and the others in the order of the model's strides.
Tensor laid_out_like(OpContext& op, const Dims& sizes, const Tensor& model) {
  const Layout& layout = model.layout();
  const auto lies_inside = [&](std::int64_t a, std::int64_t b) {
    return op.env().guard_layout(layout.strides[a] < layout.strides[b]);
  };
  Ints order{0, 1, 2, 3};
  for (std::size_t next = 1; next < 3; ++next) {
    for (std::size_t i = next; i > 0 && lies_inside(order[i - 1], order[i]); --i) {
      std::swap(order[i - 1], order[i]);
    }
  }
  Layout made = dense_layout(sizes, order);
  made.exact = has_no_unit_size(op, sizes);
  return op.empty_strided(std::move(made), model.dtype());
}

Tensor flex_output(OpContext& op, const Tensor& query, const Tensor& key, const Tensor& value) {
  require_attention_operands(op, query, key, value);
  return laid_out_like(op, {query.size(0), query.size(1), query.size(2), value.size(3)}, query);
}

Tensors flex_gradients(OpContext& op, const Tensor& grad_out, const Tensor& query,
                       const Tensor& key, const Tensor& value) {
  require_attention_operands(op, query, key, value);
  op.require(equal(grad_out.sizes(), {query.size(0), query.size(1), query.size(2), value.size(3)}),
             "the gradient must have the sizes of the output");
  const bool is_summed = op.env().guard_layout(key.size(0) != query.size(0));
  Tensors gradients{laid_out_like(op, query.sizes(), query)};
  for (const Tensor& shared : {key, value}) {
    gradients.push_back(is_summed ? op.empty(shared.sizes(), shared.dtype())
                                  : laid_out_like(op, shared.sizes(), shared));
  }
  return gradients;
}

/// As operators the two products get autocast, layout guards and costs like any other.
const Operator& flex_operator(std::string_view name) {
  static const Registry* const kOperators = [] {
    auto registry = std::make_unique<Registry>();
    Family family(*registry, "higher_order");
    family.def("flex_attention(Tensor query, Tensor key, Tensor value) -> Tensor", flex_output)
        .autocast(Autocast::lower_precision)
        .cost(ops::attention_cost);
    family
        .def(
            "flex_attention_backward(Tensor grad_out, Tensor query, Tensor key, Tensor value) -> "
            "(Tensor, Tensor, Tensor)",
            flex_gradients)
        .cost(ops::attention_backward_cost);
    return registry.release();
  }();
  return kOperators->at(name);
}

/// Runs the regions of a node on one score.
class ScoreRegions {
 public:
  ScoreRegions(Evaluator& evaluator, const Tensor& query, const Tensor& key, DType dtype)
      : evaluator_(evaluator),
        device_(query.device()),
        traced_(dtype),
        count_(query.size(0) * query.size(1) * query.size(2) * key.size(2)) {}

  /// The dtype in which eager computes the scores.
  DType working() const { return traced_ == DType::float64 ? traced_ : DType::float32; }

  /// Its inputs are `leading` scores, four indices, `trailing` scores, and the `buffers`.
  Values run(const Region& region, int leading, int trailing, const Value& buffers) const {
    Modes modes = evaluator_.context().modes();
    modes.autocast.reset();
    const Context::ModeScope scope(evaluator_.context(), modes);
    const auto run_in = [&](DType score, DType index) {
      Values inputs;
      for (int i = 0; i < leading + 4 + trailing; ++i) {
        const bool is_index = i >= leading && i < leading + 4;
        inputs.emplace_back(Tensor(Layout(), is_index ? index : score, device_));
      }
      Evaluator::Attempt attempt(evaluator_);
      Values outputs = evaluator_.run_enclosed(region, concatenated(inputs, flatten(buffers)));
      attempt.commit();
      evaluator_.note_loop(region, count_);
      return outputs;
    };
    try {
      return run_in(working(), DType::int64);
    } catch (const Error& error) {
      // It may assert the dtypes that it was traced with, and then only its compiled form runs.
      if (error.kind() != ErrorKind::invalid_argument || is_nested(region)) throw;
      return run_in(traced_, DType::int32);
    }
  }

  /// The dtype of the one element that the region gives.
  DType run_for_element(const Region& region, int scores, const Value& buffers) const {
    const Values outputs = run(region, scores, 0, buffers);
    require_of_regions(evaluator_.env(), outputs.size() == 1, "a region must give one value");
    return outputs[0].is_tensor() ? outputs[0].as_tensor().dtype() : working();
  }

 private:
  /// Trying twice at each level would take exponential time.
  static bool is_nested(const Region& region) {
    return std::ranges::any_of(region.nodes,
                               [](const Node& node) { return !node.regions.empty(); });
  }

  Evaluator& evaluator_;
  Device device_;
  DType traced_;
  SymInt count_;
};

Value call_flex(Evaluator& evaluator, const Node& node, const Values& operands) {
  refuse_transforms(evaluator, "flex_attention");
  const Operator& op = flex_operator(node.target);
  return evaluator.call_for(node, op, op.bind(operands));
}

// The arguments are query, key, value, the block mask, the scale, options for the kernel, and the
// further operands of each region: the one for a score, and the one for the mask.
Value run_flex_attention(Evaluator& evaluator, const Node& node, Arguments x) {
  const Tensor out = call_flex(evaluator, node, {x[0], x[1], x[2]}).as_tensor();
  const ScoreRegions regions(evaluator, x[0].as_tensor(), x[1].as_tensor(), out.dtype());
  const DType score = regions.run_for_element(node.regions[0], 1, x[6]);
  regions.run_for_element(node.regions[1], 0, x[7]);

  // The logsumexp and the maximum of each row.
  const auto statistic = [&] {
    return Tensor(dense_layout({out.size(0), out.size(1), out.size(2)}),
                  is_floating(score) ? score : regions.working(), out.device());
  };
  return list({out, statistic(), statistic()});
}

// After query, key and value come the output, the logsumexp and the gradients of those two. The
// second region gives the gradients of the first.
Value run_flex_attention_backward(Evaluator& evaluator, const Node& node, Arguments x) {
  Values gradients =
      flatten(call_flex(evaluator, node, {x[5].is_none() ? x[3] : x[5], x[0], x[1], x[2]}));
  const Tensor& query = x[0].as_tensor();
  const ScoreRegions regions(evaluator, query, x[1].as_tensor(), query.dtype());
  regions.run_for_element(node.regions[0], 1, x[10]);
  regions.run(node.regions[1], 1, 1, x[10]);
  regions.run_for_element(node.regions[2], 0, x[11]);

  Values of_buffers = flatten(x[10]);
  for (Value& buffer : of_buffers) {
    const Tensor given = buffer.is_tensor() ? buffer.as_tensor() : Tensor();
    buffer = given.defined() ? Tensor(dense_layout(given.sizes()), given.dtype(), given.device())
                             : given;
  }
  gradients.emplace_back(std::move(of_buffers));
  return gradients;
}

constexpr auto kFlexAttention = std::to_array<Builtin>({
    {"higher_order.flex_attention", 8, 2, run_flex_attention},
    {"higher_order.flex_attention_backward", 12, 3, run_flex_attention_backward},
});

}  // namespace

std::span<const Builtin> flex_attention_builtins() { return kFlexAttention; }

}  // namespace symshape::graph

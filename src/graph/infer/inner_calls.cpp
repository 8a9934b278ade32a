// PyTorch's higher-order operators that call another operator, which an argument names.

#include <algorithm>
#include <array>
#include <symshape/rule_parts.hpp>
#include <utility>

#include "graph/infer/regions.hpp"
#include "ops/layout_reliance.hpp"

namespace symshape::graph {
namespace {

/// The bytes of the state of PyTorch's generators.
constexpr std::int64_t kCpuGeneratorBytes = 5056;
constexpr std::int64_t kCudaGeneratorBytes = 16;

/// The operator that a node names, and the node's arguments by name.
class NamedCall {
 public:
  NamedCall(Evaluator& evaluator, const Node& node)
      : evaluator_(evaluator),
        node_(node),
        op_(Data::of(evaluator.graph()).step(node).named_operator) {
    for (const auto& [name, operand] : node.named)
      named_.push_back({name, evaluator.fetch(operand)});
  }

  bool has_operator() const { return op_ != nullptr; }
  const Operator& op() const {
    if (op_ == nullptr) throw Error(ErrorKind::invalid_argument, "it must name an operator");
    return *op_;
  }

  bool has(std::string_view name) const {
    return std::ranges::find(named_, name, &NamedValue::name) != named_.end();
  }
  /// Removes an argument that must be there.
  Value take(std::string_view name) {
    const auto found = std::ranges::find(named_, name, &NamedValue::name);
    if (found == named_.end()) {
      throw Error(ErrorKind::invalid_argument, "`" + std::string(name) + "` is missing");
    }
    Value value = std::move(found->value);
    named_.erase(found);
    return value;
  }
  void give(const std::string& name, Value value) { named_.push_back({name, std::move(value)}); }

  Value run(Arguments positional = {}) const {
    return evaluator_.call_for(node_, op(), op().bind(positional, named_));
  }
  /// An item for each result, or one none if there is no result.
  Values run_for_items(Arguments positional = {}) const {
    const Value result = run(positional);
    if (op().results().size() <= 1) return {op().results().empty() ? Value() : result};
    return {result.as_list().begin(), result.as_list().end()};
  }

 private:
  Evaluator& evaluator_;
  const Node& node_;
  const Operator* op_;
  std::vector<NamedValue> named_;
};

/// Each tensor in new memory, with its strides and its offset.
Value exact_copies(Evaluator& evaluator, const Value& tensors) {
  refuse_transforms(evaluator, "auto_functionalized");
  return map_tensors(tensors, [&](const Tensor& tensor) {
    return detail::tensor_derived_from(evaluator.env(), tensor.layout(), {tensor});
  });
}

// It gives the operator's results, then the copies that the operator wrote to.
Value run_functionalized(Evaluator& evaluator, const Node& node, Arguments) {
  NamedCall call(evaluator, node);
  Values copies;
  for (const Parameter& parameter : call.op().parameters()) {
    if (!parameter.written) continue;
    const Value given = call.has(parameter.name) ? call.take(parameter.name) : Value();
    call.give(parameter.name, copies.emplace_back(exact_copies(evaluator, given)));
  }
  return concatenated(call.run_for_items(), copies);
}

/// A written argument, which the arguments that start with `prefix` describe as a view of a base.
Value described_view(Evaluator& evaluator, NamedCall& call, const std::string& prefix,
                     Arguments bases) {
  const auto take = [&](const char* part) { return call.take(prefix + part); };
  const Value index = take("_base_index");
  if (index.is_none()) return {};
  const std::int64_t place = evaluator.env().guard(index.as_int());
  require_of_regions(evaluator.env(), 0 <= place && place < std::ssize(bases),
                     "`" + prefix + "_base_index` names no base");
  const Value& base = bases[place];
  Context& context = evaluator.context();
  if (call.has(prefix + "_alias")) {
    take("_alias");
    return context.call("aten.alias.default", {base});
  }
  if (call.has(prefix + "_storage_offset")) {
    return context.call("aten.as_strided.default",
                        {base, take("_size"), take("_stride"), take("_storage_offset")});
  }
  if (!call.has(prefix + "_slice_dim")) return base;
  return context.call("aten.slice.Tensor",
                      {base, take("_slice_dim"), take("_slice_start"), take("_slice_end")});
}

Value described_views(Evaluator& evaluator, NamedCall& call, const std::string& prefix,
                      Arguments bases) {
  const Value length = call.take(prefix + "_length");
  if (length.is_none()) return {};
  Values views;
  for (std::int64_t i = 0; i < evaluator.env().guard(length.as_int()); ++i) {
    views.push_back(described_view(evaluator, call, prefix + "_" + std::to_string(i), bases));
  }
  return views;
}

Value described_out(Evaluator& evaluator, NamedCall& call, const std::string& prefix) {
  const auto take = [&](const char* part) { return call.take(prefix + part); };
  return evaluator.context().call("aten.empty_strided.default", {take("_size"), take("_stride")},
                                  {{"dtype", take("_dtype")}, {"device", take("_device")}});
}

// It gives the operator's results, then copies of the bases whose views the operator wrote to. An
// `out` overload writes to new tensors instead, and those are its results.
Value run_functionalized_v2(Evaluator& evaluator, const Node& node, Arguments) {
  NamedCall call(evaluator, node);
  const Values bases =
      call.has("_all_bases") ? flatten(exact_copies(evaluator, call.take("_all_bases"))) : Values();
  bool makes_outs = false;
  for (const Parameter& parameter : call.op().parameters()) {
    if (!parameter.written) continue;
    const std::string prefix = "_" + parameter.name;
    makes_outs = makes_outs || call.has(prefix + "_dtype");
    call.give(parameter.name, makes_outs          ? described_out(evaluator, call, prefix)
                              : parameter.is_list ? described_views(evaluator, call, prefix, bases)
                                                  : described_view(evaluator, call, prefix, bases));
  }
  return makes_outs ? call.run() : concatenated(call.run_for_items(), bases);
}

// The first argument and the first result are tokens, which only order the effects.
Value run_with_effects(Evaluator& evaluator, const Node& node, Arguments arguments) {
  const NamedCall call(evaluator, node);
  const Value token = Tensor(dense_layout({0}), DType::float32);
  if (!call.has_operator()) return list({token, Value()});
  return concatenated({token}, call.run_for_items(arguments.subspan(2)));
}

Value run_print(Evaluator&, const Node&, Arguments) { return {}; }

// The operands are first promoted together with a tensor of the result's dtype.
Value run_out_dtype(Evaluator& evaluator, const Node& node, Arguments arguments) {
  const DType wanted = arguments[1].as_dtype();
  const Value operands = Values(arguments.begin() + 2, arguments.end());
  Tensors deciders{Tensor(dense_layout({1}), wanted)};
  for_each_tensor(operands, [&](const Tensor& tensor) { deciders.push_back(tensor); });
  DType common = result_type(deciders);
  const auto is_float = [](const Value& x) { return x.kind() == Value::Kind::floating; };
  if (!is_inexact(common) && std::ranges::any_of(flatten(operands), is_float))
    common = kDefaultFloat;

  const auto cast = [&](const Value& tensor, DType dtype) {
    return evaluator.context().call("aten.to.dtype", {tensor, dtype});
  };
  const Value promoted = map_tensors(operands, [&](const Tensor& x) { return cast(x, common); });
  return cast(NamedCall(evaluator, node).run(promoted.as_list()), wanted);
}

// A backward pass that computes a random result again starts from the state that this gives first.
Value run_saving_generator(Evaluator& evaluator, const Node& node, Arguments arguments) {
  const Value result = NamedCall(evaluator, node).run(arguments.subspan(1));
  DeviceType device = DeviceType::cpu;
  for_each_tensor(result, [&](const Tensor& tensor) { device = tensor.device().type; });
  if (device != DeviceType::cpu && device != DeviceType::cuda) {
    throw Error(ErrorKind::unsupported, "only the generators of the CPU and CUDA are modelled");
  }
  const std::int64_t bytes = device == DeviceType::cpu ? kCpuGeneratorBytes : kCudaGeneratorBytes;
  return list({Tensor(dense_layout({bytes}), DType::uint8), result});
}

Value run_with_generator(Evaluator& evaluator, const Node& node, Arguments arguments) {
  return NamedCall(evaluator, node).run(arguments.subspan(2));
}

constexpr Builtin calling(std::string_view target, std::size_t arity, std::size_t names_operator,
                          Value (*run)(Evaluator&, const Node&, Arguments)) {
  return {
      .target = target, .arity = arity, .regions = 0, .run = run, .names_operator = names_operator};
}

constexpr auto kInnerCalls = std::to_array<Builtin>({
    calling("higher_order.auto_functionalized", 1, 0, run_functionalized),
    calling("higher_order.auto_functionalized_v2", 1, 0, run_functionalized_v2),
    calling("higher_order.with_effects", 2, 1, run_with_effects),
    calling("higher_order.out_dtype", 2, 0, run_out_dtype),
    calling("higher_order.run_and_save_rng_state", 1, 0, run_saving_generator),
    calling("higher_order.run_with_rng_state", 2, 1, run_with_generator),
    {kPrintTarget, 1, 0, run_print},
});

}  // namespace

std::span<const Builtin> inner_call_builtins() { return kInnerCalls; }

}  // namespace symshape::graph

#include <array>
#include <symshape/arithmetic.hpp>

#include "graph/infer/merge.hpp"
#include "graph/infer/regions.hpp"
#include "graph/onnx/control.hpp"
#include "ops/onnx/containers.hpp"
#include "ops/onnx/elements.hpp"

namespace symshape::graph {
namespace {

using Choice = std::optional<SymBool>;

Tensor merge_plain(ShapeEnv& env, const Choice& condition, onnx::Input a, onnx::Input b) {
  if (!a.ranked() || !b.ranked() || a.rank() != b.rank()) return onnx::unranked(a.dtype());
  Dims sizes;
  for (std::int64_t d = 0; d < a.rank(); ++d) {
    sizes.push_back(merge(env, condition, a.size(d), b.size(d)).as_int());
  }
  Values elements;
  if (identical(a.sizes(), b.sizes()) && a.elements().size() == b.elements().size()) {
    for (std::size_t i = 0; i < a.elements().size(); ++i) {
      const Value& x = a.elements()[i];
      const Value& y = b.elements()[i];
      if (condition) {
        elements.push_back(onnx::select_element(*condition, x, y));
      } else {
        const bool are_integers = x.kind() == Value::Kind::integer && y.kind() == x.kind();
        elements.push_back(are_integers && x.as_int().identical(y.as_int()) ? x : Value());
      }
    }
  }
  return onnx::tensor_of(sizes, a.dtype(), std::move(elements));
}

Tensor merge_sequences(ShapeEnv& env, const Choice& condition, const onnx::Sequence& a,
                       const onnx::Sequence& b) {
  if (a.items && b.items && a.items->size() == b.items->size()) {
    Tensors items;
    for (std::size_t i = 0; i < a.items->size(); ++i) {
      items.push_back(merge_plain(env, condition, (*a.items)[i], (*b.items)[i]));
    }
    return boxed(onnx::Sequence::of(a.dtype, std::move(items)));
  }
  onnx::Sequence merged{a.dtype, merge(env, condition, a.length, b.length).as_int(), a.pattern};
  merged.admit(b.pattern);
  return boxed(std::move(merged));
}

Tensor merge_optionals(ShapeEnv& env, const Choice& condition, const onnx::Optional& a,
                       const onnx::Optional& b) {
  const SymBool present = a.present.identical(b.present)
                              ? a.present
                              : merge(env, condition, a.present, b.present).as_bool();
  if (!a.content.defined()) return boxed(onnx::Optional{b.dtype, present, b.content});
  return boxed(onnx::Optional{
      a.dtype, present,
      b.content.defined() ? merge_onnx(env, condition, a.content, b.content) : a.content});
}

Value merge_results(ShapeEnv& env, const Choice& condition, const Values& then,
                    const Values& otherwise) {
  require_of_regions(env, then.size() == otherwise.size(),
                     "the branches must give equally many values");
  Values merged;
  for (std::size_t i = 0; i < then.size(); ++i) {
    merged.push_back(merge_onnx(env, condition, then[i].as_tensor(), otherwise[i].as_tensor()));
  }
  return merged;
}

/// The body of a model's own function. It reads its arguments from around it.
Value run_onnx_function(Evaluator& evaluator, const Node& node, Arguments) {
  return evaluator.run(node.regions[0], {});
}

}  // namespace

Value sole_element(ShapeEnv& env, const Value& scalar) {
  const onnx::Input input = scalar.as_tensor();
  if (input.ranked() && !env.try_check(product(input.sizes()) == 1)) {
    throw Error(ErrorKind::invalid_argument, scalar.str() + " must have one element");
  }
  return input.elements().empty() ? Value() : input.elements()[0];
}

Tensor merge_onnx(ShapeEnv& env, const Choice& condition, const Tensor& then,
                  const Tensor& otherwise) {
  if (then == otherwise) return then;
  const auto is_optional = [](const Tensor& value) {
    return !value.defined() || value.kind() == TensorKind::optional;
  };
  if (is_optional(then) || is_optional(otherwise)) {
    return merge_optionals(env, condition, onnx::optional_in(then), onnx::optional_in(otherwise));
  }
  if (then.dtype() != otherwise.dtype()) {
    throw Error(ErrorKind::invalid_argument,
                "the branches must give one dtype, not " + then.str() + " and " + otherwise.str());
  }
  if (then.kind() != TensorKind::sequence) return merge_plain(env, condition, then, otherwise);
  return merge_sequences(env, condition, onnx::sequence_in(then), onnx::sequence_in(otherwise));
}

Value run_onnx_if(Evaluator& evaluator, const Node& node, Arguments arguments) {
  ShapeEnv& env = evaluator.env();
  const Value flag = sole_element(env, arguments[0]);
  if (flag.is_none()) {
    const Branches branches = run_branches_on_data(evaluator, node, {});
    return merge_results(env, branches.condition, branches.then, branches.otherwise);
  }
  const SymBool condition = truth(flag);
  if (const Truth taken = env.known(condition, Effort::built_in); taken != Truth::unknown) {
    return evaluator.run(node.regions[taken == Truth::yes ? 0 : 1], {});
  }
  const std::optional<Values> then =
      try_branch(evaluator, condition, node.regions[0], {}, Hints::ignored);
  if (!then) {
    env.check(!condition);
    return evaluator.run(node.regions[1], {});
  }
  const std::optional<Values> otherwise =
      try_branch(evaluator, !condition, node.regions[1], {}, Hints::ignored);
  evaluator.note_branches(node, condition);
  if (otherwise) return merge_results(env, condition, *then, *otherwise);
  env.check(condition);
  return *then;
}

std::span<const Builtin> onnx_builtins() {
  static constexpr auto kBuiltins = std::to_array<Builtin>({
      {"onnx.If", 1, 2, run_onnx_if},
      {"onnx.Loop", 2, 1, run_onnx_loop},
      {"onnx.Scan", 5, 1, run_onnx_scan},
      {"onnx.SequenceMap", 1, 1, run_onnx_sequence_map},
      {"onnx.function", 0, 1, run_onnx_function},
  });
  return kBuiltins;
}

}  // namespace symshape::graph

#include <algorithm>

#include "frontend/branch_conditions.hpp"
#include "frontend/variables/nested.hpp"

namespace symshape::frontend {
namespace {

Tensor meta_tensor(Var value) { return value->meta().as_tensor(); }

Operand dims_operand(const BatchDims& dims) {
  Values items;
  for (const auto& dim : dims) items.push_back(dim ? Value(*dim) : Value());
  return constant_operand(items);
}

bool is_batched(Tensor tensor) {
  for (; tensor.wrapper() != nullptr; tensor = Tensor(tensor.wrapper()->inner)) {
    if (tensor.wrapper()->kind == WrapperKind::batched) return true;
  }
  return false;
}

bool are_alike(ShapeEnv& env, const Tensor& a, const Tensor& b) {
  bool alike = a.rank() == b.rank() && a.dtype() == b.dtype() && a.device() == b.device() &&
               a.requires_grad() == b.requires_grad() &&
               (a.wrapper() == nullptr) == (b.wrapper() == nullptr) &&
               env.guard_or(a.storage_offset() == b.storage_offset(), false);
  for (std::int64_t dim = 0; alike && dim < a.rank(); ++dim)
    alike = env.guard_or(a.size(dim) == b.size(dim) && a.stride(dim) == b.stride(dim), false);
  if (!alike || a.wrapper() == nullptr) return alike;
  const Wrapper& left = *a.wrapper();
  const Wrapper& right = *b.wrapper();
  return left.level == right.level && left.batch_dim == right.batch_dim &&
         are_alike(env, left.inner, right.inner);
}

/// One call, as `op(leading..., functions..., operands...)`. Each function is traced on the
/// operands. The tensors among them and among the results may be in lists, tuples and dicts.
class HigherOrderCall {
 public:
  HigherOrderCall(Trace& trace, Var op, const CallArguments& arguments)
      : trace_(trace),
        op_(op),
        named_(arguments.named),
        name_(op->example()->name()),
        node_{.target = name_, .callee = op->example()} {
    for (const Var argument : arguments.positional) {
      const bool is_function =
          is_callable(argument->kind()) || argument->kind() == HostKind::module;
      (is_function && operands_.empty() ? functions_
       : functions_.empty()             ? leading_
                                        : operands_)
          .push_back(argument);
    }
  }

  Var run() {
    if (functions_.empty() || (is_transform() && (functions_.size() != 1 || !leading_.empty())))
      fail(BreakReason::unsupported_use, "these arguments are not supported");
    add_operands(node_, {leading_});
    for (const Var operand : operands_) {
      for (const Var leaf : leaves_of(trace_, operand).leaves) {
        if (leaf->kind() == HostKind::tensor) node_.arguments.push_back(leaf->operand());
      }
    }
    const Var tree = name_ == "grad"   ? trace_grad()
                     : name_ == "vmap" ? trace_vmap()
                     : name_ == "jvp"  ? trace_jvp()
                                       : trace_branches();
    if (!named_.empty())
      fail(BreakReason::unsupported_use, in_backticks(named_[0].first) + " is not supported");
    const bool is_one = tree->kind() == HostKind::tensor;
    if (is_transform() || is_cond()) node_.target = "higher_order." + name_;
    const Value meta = is_one ? Value(results_[0]) : Value(results_);
    const Var made = state_of(trace_).add_node(std::move(node_), meta);
    if (is_one) return made;
    const Vars items = made->items();
    std::size_t next = 0;
    return map_leaves(trace_, tree, [&](Var) { return items.at(next++); });
  }

 private:
  using Enter = std::function<Tensor(const Tensor& input, std::size_t operand)>;

  [[noreturn]] void fail(BreakReason reason, const std::string& why) const {
    throw Break(reason, op_->source(), op_->example()->name() + " cannot be traced: " + why);
  }

  bool is_transform() const { return name_ == "grad" || name_ == "vmap" || name_ == "jvp"; }

  bool is_cond() const { return name_ == "cond" && leading_.size() == 1 && functions_.size() == 2; }

  Var take_option(std::string_view name, const Value& fallback) {
    const auto found = std::find_if(named_.begin(), named_.end(),
                                    [&](const auto& option) { return option.first == name; });
    if (found == named_.end()) return trace_.constant(fallback);
    const Var value = found->second;
    named_.erase(found);
    return value;
  }

  /// `dim` as an index below `rank`, or nothing for `None`.
  std::optional<std::int64_t> index_below(Var dim, std::int64_t rank) const {
    if (dim->kind() == HostKind::none) return std::nullopt;
    const std::int64_t given = to_index(trace_, dim);
    if (given < -rank || given >= rank)
      fail(BreakReason::raises, std::to_string(given) + " is out of range");
    return given < 0 ? given + rank : given;
  }

  /// One of `choices`, which are one for all or a tuple, for each of `count` values.
  Vars one_each(Var choices, std::size_t count) const {
    const Vars each = choices->kind() == HostKind::tuple ? choices->items() : Vars(count, choices);
    if (each.size() != count) fail(BreakReason::raises, "a dimension is needed for each value");
    return each;
  }

  /// Adds the block of `function`, whose parameters `enter` makes, and sets `results_`.
  Var trace_block(Var function, const Enter& enter) {
    TraceGraph& graph = state_of(trace_).graph;
    TraceGraph::Subgraph subgraph(graph);
    Vars inputs;
    for (const Var operand : operands_) {
      inputs.push_back(map_leaves(trace_, operand, [&](Var leaf) {
        if (leaf->kind() != HostKind::tensor) return leaf;
        const Tensor meta = enter(meta_tensor(leaf), inputs.size());
        return make_tensor(trace_, meta, subgraph.add_parameter(meta));
      }));
    }
    subgraph.seal();
    const Var result = function->call({inputs});
    std::vector<Operand> outputs;
    results_.clear();
    for (const Var leaf : leaves_of(trace_, result).leaves) {
      if (leaf->kind() != HostKind::tensor)
        fail(BreakReason::unsupported_result, "a function must give tensors");
      outputs.push_back(leaf->operand());
      if (!is_transform() && !graph.made_here(outputs.back().id))
        fail(BreakReason::unsupported_result, "a function must give tensors that it made");
      results_.push_back(meta_tensor(leaf));
    }
    node_.regions.push_back(subgraph.finish(std::move(outputs)));
    return result;
  }

  Var trace_grad() {
    const Var argnums = take_option("argnums", 0);
    const bool has_aux = take_option("has_aux", false)->truth();
    const bool is_several = argnums->kind() == HostKind::tuple;
    std::vector<std::size_t> wanted;
    for (const Var number : is_several ? argnums->items() : Vars{argnums}) {
      const std::optional<std::int64_t> index = index_below(number, std::ssize(operands_));
      if (!index || std::count(wanted.begin(), wanted.end(), *index) != 0)
        fail(BreakReason::raises, "`argnums` must name distinct operands");
      wanted.push_back(*index);
    }

    const GradScope level(trace_.context());
    std::vector<std::pair<std::size_t, Tensor>> inputs;
    const Var result = trace_block(functions_[0], [&](const Tensor& input, std::size_t operand) {
      const bool is_wanted = std::count(wanted.begin(), wanted.end(), operand) != 0;
      return inputs.emplace_back(operand, level.wrap(input, is_wanted)).second;
    });
    const Vars parts =
        has_aux && result->kind() == HostKind::tuple ? result->items() : Vars{result};
    if (parts.size() != (has_aux ? 2U : 1U) || parts[0]->kind() != HostKind::tensor ||
        results_[0].rank() != 0) {
      fail(BreakReason::raises, "the function must give a tensor without dimensions");
    }

    Vars trees;
    Tensors leaves;
    BatchDims places;
    for (const std::size_t operand : wanted) {
      trees.push_back(operands_[operand]);
      for (std::size_t place = 0; place < inputs.size(); ++place) {
        if (inputs[place].first != operand) continue;
        leaves.push_back(inputs[place].second);
        places.emplace_back(place);
      }
    }
    if (leaves.empty() || leaves.size() != leaves_of(trace_, trace_.tuple(trees)).leaves.size())
      fail(BreakReason::raises, "only tensors have gradients");
    const Tensors outputs = results_;
    results_ = level.gradients({outputs[0]},
                               {Tensor(Layout(), outputs[0].dtype(), outputs[0].device())}, leaves);
    for (std::size_t i = 1; i < outputs.size(); ++i) results_.push_back(level.unwrap(outputs[i]));
    node_.named = {{"argnums", dims_operand(places)}};
    const Var gradients = is_several ? trace_.tuple(trees) : trees[0];
    return has_aux ? trace_.tuple({gradients, parts[1]}) : gradients;
  }

  /// The operands are the primals and then as many tangents. It gives results and their tangents.
  Var trace_jvp() {
    const auto middle = operands_.begin() + std::ssize(operands_) / 2;
    const Leaves tangents = leaves_of(trace_, trace_.tuple({middle, operands_.end()}));
    operands_.erase(middle, operands_.end());
    const Leaves primals = leaves_of(trace_, trace_.tuple(operands_));
    if (primals.structure != tangents.structure ||
        node_.arguments.size() != 2 * primals.leaves.size()) {
      fail(BreakReason::raises, "each primal needs a tangent, and all must be tensors");
    }
    const JvpScope level(trace_.context());
    auto tangent = tangents.leaves.begin();
    const Var result = trace_block(functions_[0], [&](const Tensor& input, std::size_t) {
      return level.wrap(input, meta_tensor(*tangent++));
    });
    const Tensors pushed = level.tangents(results_);
    for (Tensor& output : results_) output = level.unwrap(output);
    results_.insert(results_.end(), pushed.begin(), pushed.end());
    return trace_.tuple({result, result});
  }

  /// The dimension of each tensor among the operands, and the size of the batch.
  std::pair<BatchDims, SymInt> find_batches() {
    const Vars choices = one_each(take_option("in_dims", 0), operands_.size());
    BatchDims dims;
    std::optional<SymInt> size;
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      for (const Var leaf : leaves_of(trace_, operands_[i]).leaves) {
        const bool is_tensor = leaf->kind() == HostKind::tensor;
        const auto dim = index_below(choices[i], is_tensor ? meta_tensor(leaf).rank() : 0);
        if (is_tensor) dims.push_back(dim);
        if (dim && !size) size = meta_tensor(leaf).size(*dim);
      }
    }
    if (!size) fail(BreakReason::raises, "no operand has a batch");
    return {dims, *size};
  }

  Var trace_vmap() {
    const Var out_choices = take_option("out_dims", 0);
    const Value word = take_option("randomness", "error")->meta();
    const std::optional<Randomness> randomness = parse_randomness(word.as_string());
    if (!randomness) fail(BreakReason::raises, word.str() + " is no kind of randomness");
    const std::pair<BatchDims, SymInt> batches = find_batches();

    const VmapScope level(trace_.context(), batches.second, *randomness);
    auto dim = batches.first.begin();
    const Var result = trace_block(functions_[0], [&](const Tensor& input, std::size_t) {
      const std::optional<std::int64_t> own = *dim++;
      return own ? level.wrap(input, *own) : input;
    });
    const Vars parts = result->kind() == HostKind::tuple ? result->items() : Vars{result};
    const Vars choices = one_each(out_choices, parts.size());
    BatchDims out_dims;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      for (std::size_t left = leaves_of(trace_, parts[i]).leaves.size(); left > 0; --left) {
        Tensor& output = results_[out_dims.size()];
        const std::optional<std::int64_t> own = index_below(choices[i], output.rank() + 1);
        if (!own) fail(BreakReason::unsupported_use, "each output needs a dimension");
        output = level.unwrap(output, *own);
        out_dims.push_back(own);
      }
    }
    node_.named = {{"in_dims", dims_operand(batches.first)},
                   {"out_dims", dims_operand(out_dims)},
                   {"randomness", constant_operand(word)}};
    return result;
  }

  /// Says where a host finds the symbol by which assertions name the function that runs.
  void name_choice(SymInt choice) {
    if (is_cond()) {
      state_of(trace_).add_node(
          {.target = "aten.is_nonzero.default", .arguments = {leading_[0]->operand()}},
          choice == 1);
    } else {
      node_.named.push_back({"choice", constant_operand(choice.str())});
    }
  }

  /// The trace goes on with one meta value, whichever function runs.
  Var trace_branches() {
    for (const Var value : leading_) {
      if (value->kind() == HostKind::tensor && is_batched(meta_tensor(value)))
        fail(BreakReason::unsupported_use, "each example of a batch could take its own branch");
    }
    const FlagScope inside(state_of(trace_).in_branch);
    BranchConditions conditions(trace_.env(), is_cond() ? leading_[0]->meta() : Value(),
                                functions_.size());
    const auto trace_branch = [&](std::size_t index) {
      Var result;
      conditions.run(index, [&] {
        result =
            trace_block(functions_[index], [](const Tensor& input, std::size_t) { return input; });
      });
      return result;
    };
    const Var first = trace_branch(0);
    const Tensors expected = results_;
    for (std::size_t i = 1; i < functions_.size(); ++i) {
      const Var other = trace_branch(i);
      bool alike = leaves_of(trace_, first).structure == leaves_of(trace_, other).structure;
      for (std::size_t k = 0; alike && k < expected.size(); ++k)
        alike = are_alike(trace_.env(), expected[k], results_[k]);
      if (!alike)
        fail(BreakReason::unsupported_result, "the functions' results differ in layout or type");
    }
    results_ = expected;
    for (const Tensor& result : results_) forget_elements(result);
    if (const std::optional<SymInt> choice = conditions.asserted_choice()) name_choice(*choice);
    return first;
  }

  Trace& trace_;
  Var op_;
  std::vector<std::pair<std::string, Var>> named_;
  std::string name_;
  Node node_;
  Vars leading_;
  Vars functions_;
  Vars operands_;
  Tensors results_;
};

class HigherOrderVariable final : public Variable {
 public:
  using Variable::Variable;

  Var call(const CallArguments& arguments) override {
    const Inlining inlining(trace(), source());
    return HigherOrderCall(trace(), self(), arguments).run();
  }
};

}  // namespace

Var build_higher_order(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  const Source name = source.attribute("__name__");
  trace.peek(name) ? trace.guard(name, Check::equals) : trace.guard(source, Check::identity);
  return trace.make<HigherOrderVariable>(HostKind::higher_order, source, value);
}

}  // namespace symshape::frontend

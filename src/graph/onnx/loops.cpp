// A body is inferred a few times, whatever the trip count.

#include <algorithm>
#include <symshape/arithmetic.hpp>
#include <vector>

#include "graph/infer/merge.hpp"
#include "graph/infer/regions.hpp"
#include "graph/onnx/carried.hpp"
#include "graph/onnx/control.hpp"

namespace symshape::graph {
namespace {

/// Each level multiplies the work by the times that a body is inferred.
constexpr int kMaxLoopDepth = 6;
constexpr int kMaxWidenings = 4;

int loop_depth(const Node& node) {
  int inner = 0;
  for (const Region& region : node.regions) {
    for (const Node& nested : region.nodes) inner = std::max(inner, loop_depth(nested));
  }
  return inner + (node.target == "onnx.Loop" ? 1 : 0);
}

/// What a body requires holds only if it `runs`. Where it never does, it is inferred for the dtypes
/// and ranks of its outputs, and leaves nothing behind.
class WhileRunning {
 public:
  WhileRunning(ShapeEnv& env, SymBool runs) {
    const Truth truth = env.known(runs, Effort::built_in);
    if (truth == Truth::no) runs = unknown_number(env, Value::Kind::boolean).as_bool();
    if (truth != Truth::yes) assume_.emplace(env, runs);
  }

 private:
  std::optional<ShapeEnv::Assume> assume_;
};

/// `count` tensors like `step`, along a new axis.
Tensor stacked(ShapeEnv& env, onnx::Input step, SymInt count, std::int64_t axis) {
  if (!step.ranked()) return step.tensor();
  Dims sizes = step.sizes();
  require_of_regions(env, axis >= -sizes.ssize() - 1 && axis <= sizes.ssize(),
                     "a scan axis is out of range");
  sizes.insert_at(axis < 0 ? axis + sizes.ssize() + 1 : axis, count);
  return onnx::tensor_of(sizes, step.dtype());
}

/// A slice of `whole` along `axis`, whose size must be `count` if that is set, and else sets it.
Tensor unstacked(ShapeEnv& env, onnx::Input whole, std::optional<SymInt>& count,
                 std::int64_t axis) {
  if (!whole.ranked()) return whole.tensor();
  const SymInt size = whole.size(axis);
  require_of_regions(env, size == count.value_or(size), "the scanned sizes must be equal");
  if (!count) count = size;
  Dims sizes = whole.sizes();
  sizes.erase_at(axis < 0 ? axis + sizes.ssize() : axis);
  return onnx::tensor_of(sizes, whole.dtype());
}

class LoopRun {
 public:
  LoopRun(Evaluator& evaluator, const Node& node, Arguments arguments)
      : evaluator_(evaluator),
        env_(evaluator.env()),
        body_(node.regions[0]),
        initial_(arguments.subspan(2)) {
    const Value count = arguments[0].is_none() ? Value() : sole_element(env_, arguments[0]);
    const Value flag = arguments[1].is_none() ? true : sole_element(env_, arguments[1]);
    if (!arguments[0].is_none())
      most_ = count.is_none() ? env_.unbacked("", {.min = 0}) : max(count.as_int(), 0);
    starts_ = flag.is_none() ? unknown_number(env_, Value::Kind::boolean).as_bool() : truth(flag);
  }

  Values run() {
    const SymBool runs = starts_ && most_.value_or(1) >= 1;
    const TripSymbols own(env_);
    std::vector<Carried> carried;
    Values first;
    Values any;
    {
      const WhileRunning scope(env_, runs);
      first = trip(0, Values(initial_.begin(), initial_.end()));
      for (std::size_t i = 0; i < initial_.size(); ++i) {
        carried.emplace_back(env_, own, initial_[i].as_tensor(), first[1 + i].as_tensor());
      }
      any = any_trip(carried);
    }
    const SymInt trips = trip_count(runs, any[0]);
    evaluator_.note_loop(body_, trips, runs);
    Values results;
    for (std::size_t i = 0; i < carried.size(); ++i) {
      results.push_back(trips.is(0) ? initial_[i]
                                    : carried[i].at_end(any[1 + i].as_tensor(), trips));
    }
    // Every trip must give the sizes of the first.
    for (std::size_t i = 1 + carried.size(); i < first.size(); ++i) {
      results.push_back(stacked(env_, first[i].as_tensor(), trips, 0));
    }
    return results;
  }

 private:
  Values trip(SymInt index, const Values& carried) {
    const Values counters{onnx::tensor_of({}, DType::int64, Values{index}),
                          onnx::tensor_of({}, DType::boolean, Values{true})};
    Values results = evaluator_.run(body_, concatenated(counters, carried));
    require_of_regions(env_, results.size() > carried.size(),
                       "the body must give a condition and each carried value");
    return results;
  }

  /// The results of a trip on values so general that it stands for every trip.
  Values any_trip(std::vector<Carried>& carried) {
    for (int widenings = 0;; ++widenings) {
      Evaluator::Attempt attempt(evaluator_);
      SymbolSpec range{.min = 0};
      if (most_) range.max = max(*most_ - 1, 0);
      const SymInt index = env_.unbacked("", range);
      Values inputs;
      for (Carried& value : carried) {
        if (widenings == kMaxWidenings) value.give_up();
        inputs.push_back(value.at_any_trip());
      }
      Values results = trip(index, inputs);
      bool has_news = false;
      for (std::size_t i = 0; i < carried.size(); ++i)
        has_news |= carried[i].note(results[1 + i].as_tensor());
      if (has_news) continue;
      attempt.commit();
      return results;
    }
  }

  SymInt trip_count(SymBool runs, const Value& goes_on) {
    const Truth is_run = env_.known(runs, Effort::built_in);
    if (is_run == Truth::no) return 0;
    const std::span<const Value> flag = onnx::Input(goes_on.as_tensor()).elements();
    if (most_ && flag.size() == 1 && !flag[0].is_none() && truth(flag[0]).is(true)) {
      return select(starts_, *most_, 0);
    }
    return env_.unbacked("", {.min = is_run == Truth::yes ? 1 : 0, .max = most_});
  }

  Evaluator& evaluator_;
  ShapeEnv& env_;
  const Region& body_;
  Arguments initial_;
  std::optional<SymInt> most_;
  SymBool starts_;
};

std::int64_t axis_at(ShapeEnv& env, const Value& axes, std::size_t index) {
  return index < axes.as_list().size() ? env.guard(axes.as_list()[index].as_int()) : 0;
}

}  // namespace

Value run_onnx_loop(Evaluator& evaluator, const Node& node, Arguments arguments) {
  if (loop_depth(node) > kMaxLoopDepth) {
    throw Error(ErrorKind::limit, "loops are nested deeper than " + std::to_string(kMaxLoopDepth));
  }
  return LoopRun(evaluator, node, arguments).run();
}

Value run_onnx_scan(Evaluator& evaluator, const Node& node, Arguments arguments) {
  ShapeEnv& env = evaluator.env();
  Values inputs = flatten(arguments[0]);
  const std::int64_t scanned = env.guard(arguments[1].as_int());
  require_of_regions(env, scanned >= 1 && scanned <= std::ssize(inputs),
                     "num_scan_inputs is out of range");
  const std::size_t states = inputs.size() - scanned;
  const bool is_batched = env.guard(arguments[4].as_bool());
  std::optional<SymInt> batch;
  std::optional<SymInt> steps;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Tensor input = onnx::like(inputs[i].as_tensor());
    if (is_batched) input = unstacked(env, input, batch, 0);
    inputs[i] =
        i < states ? input : unstacked(env, input, steps, axis_at(env, arguments[2], i - states));
  }
  if (!steps) steps = env.unbacked("", {.min = 0});
  if (is_batched && !batch) batch = env.unbacked("", {.min = 0});

  Values results;
  {
    const WhileRunning scope(env, *steps >= 1);
    results = evaluator.run(node.regions[0], inputs);
    require_of_regions(env, results.size() >= states, "the body must give each state");
    for (std::size_t i = 0; i < states; ++i) {
      const onnx::Input before = inputs[i].as_tensor();
      const onnx::Input after = results[i].as_tensor();
      if (!before.ranked() || !after.ranked()) continue;
      require_of_regions(env, equal(before.sizes(), after.sizes()), "a state must keep its sizes");
    }
  }
  evaluator.note_loop(node.regions[0], *steps * batch.value_or(1), *steps >= 1);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Tensor whole = i < states ? inputs[i].as_tensor()
                                    : stacked(env, results[i].as_tensor(), *steps,
                                              axis_at(env, arguments[3], i - states));
    results[i] = is_batched ? stacked(env, whole, *batch, 0) : whole;
  }
  return results;
}

Value run_onnx_sequence_map(Evaluator& evaluator, const Node& node, Arguments arguments) {
  ShapeEnv& env = evaluator.env();
  const SymInt length = onnx::sequence_in(arguments[0].as_tensor()).length;
  const TripSymbols own(env);
  Values inputs(arguments.begin(), arguments.end());
  for (Value& input : inputs) {
    if (input.as_tensor().kind() != TensorKind::sequence) continue;
    const onnx::Sequence sequence = onnx::sequence_in(input.as_tensor());
    require_of_regions(env, sequence.length == length, "the sequences must be equally long");
    input = sequence.any_item(env);
  }
  const WhileRunning scope(env, length >= 1);
  Values results = evaluator.run(node.regions[0], inputs);
  evaluator.note_loop(node.regions[0], length, length >= 1);
  for (Value& result : results) {
    const onnx::Input item = result.as_tensor();
    result = boxed(onnx::Sequence{item.dtype(), length, own.removed_from(onnx::Pattern::of(item))});
  }
  return results;
}

}  // namespace symshape::graph

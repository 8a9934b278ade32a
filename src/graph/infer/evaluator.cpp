#include "graph/infer/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <symshape/contents.hpp>
#include <utility>

#include "env/cancel.hpp"
#include "graph/bind.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::graph {
namespace {

[[noreturn]] void wrong_results(const Value& value) {
  throw Error(ErrorKind::invalid_argument, "the graph names other results than " + value.str());
}

bool has_layout(const Tensor& tensor, const Layout& layout) {
  return identical(tensor.sizes(), layout.sizes) && identical(tensor.strides(), layout.strides) &&
         tensor.storage_offset().identical(layout.offset);
}

}  // namespace

Evaluator::Evaluator(Context& context, Graph graph, InferOptions options)
    : context_(context),
      graph_(std::move(graph)),
      data_(Data::of(graph_)),
      options_(std::move(options)),
      learns_(options_.keep_going || data_.has_formulas),
      values_(parts().values.size()),
      places_(values_.size()),
      stated_(context.env()) {
  defined_.reserve(values_.size());
}

Values Evaluator::run(const Region& region, Arguments inputs) {
  if (inputs.size() != region.inputs.size()) {
    throw Error(ErrorKind::invalid_argument, fmt::format("a region takes {} inputs, but gets {}",
                                                         region.inputs.size(), inputs.size()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) store(region.inputs[i], inputs[i]);
  run_nodes(region);
  region_runs_[&region] = {};
  Values outputs;
  for (const Operand& output : region.outputs) outputs.push_back(fetch(output));
  return outputs;
}

Values Evaluator::run_enclosed(const Region& region, Arguments inputs) {
  struct Restore {
    std::size_t& place;
    std::size_t before;
    ~Restore() { place = before; }
  };
  const Restore restore{around_region_, std::exchange(around_region_, defined_.size())};
  Values outputs = run(region, inputs);
  note_loop(region, std::nullopt);
  return outputs;
}

void Evaluator::note_branches(const Node& node, const std::optional<SymBool>& takes_first) {
  for (const Region& branch : node.regions) {
    const auto found = region_runs_.find(&branch);
    if (found == region_runs_.end()) continue;
    found->second = {RegionRuns::Kind::branch};
    if (takes_first)
      found->second.condition = &branch == &node.regions.front() ? *takes_first : !*takes_first;
  }
}

void Evaluator::note_loop(const Region& body, std::optional<SymInt> trips, SymBool starts) {
  region_runs_[&body] = {RegionRuns::Kind::loop, starts, trips};
}

const RegionRuns* Evaluator::runs_of(const Region& region) const {
  const auto found = region_runs_.find(&region);
  return found != region_runs_.end() ? &found->second : nullptr;
}

Value Evaluator::call_for(const Node& node, const Operator& op, Values arguments) {
  Value result = op.mutates() ? call_mutating(op, arguments) : context_.call(op, arguments);
  if (open_levels_.is_batching()) doubt_batched_strides(op, result);
  inner_calls_[&node] = {&op, std::move(arguments), result};
  return result;
}

const InnerCall* Evaluator::inner_call(const Node& node) const {
  const auto found = inner_calls_.find(&node);
  return found != inner_calls_.end() ? &found->second : nullptr;
}

void Evaluator::run_nodes(const Region& region) {
  const OpenLevels::InRegion levels(open_levels_);
  for (const Node& node : region.nodes) {
    try {
      detail::throw_if_cancelled(env());
      run_node(node, data_.step(node));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::data_dependent) throw;  // It says who asked.
      throw_located(error, node);
    }
  }
  levels.require_ended();
}

void Evaluator::run_node(const Node& node, const Step& step) {
  const ShapeEnv::Origin origin(env(), step.origin, node.id);
  try {
    if (!node.modes) return store(node.result, call(node, step));
    const Context::ModeScope modes(context_, *node.modes);
    store(node.result, call(node, step));
  } catch (const Error& error) {
    const bool has_run_regions = step.builtin != nullptr && !node.regions.empty() && !step.problem;
    if (!options_.keep_going || error.kind() != ErrorKind::unsupported || has_run_regions) throw;
    if (open_levels_.is_batching()) throw;  // Stored metadata does not say what is batched.
    assume_node(node, error);
  }
}

Value Evaluator::call(const Node& node, const Step& step) {
  if (step.problem) throw Error(*step.problem);
  arguments_.clear();
  for (const Operand& argument : node.arguments) arguments_.push_back(fetch(argument));
  if (step.builtin != nullptr) {
    if (node.regions.empty()) return step.builtin->run(*this, node, arguments_);
    const Values own(arguments_);  // Its nodes reuse `arguments_`.
    Value result = step.builtin->run(*this, node, own);
    if (open_levels_.is_batching()) doubt_batched_strides(result);
    if (!context_.stack().empty()) mask_counts_.forget();  // Another evaluator may have run them.
    return result;
  }
  if (step.binds_late) arguments_ = bind_again(*node.op, arguments_);
  if (node.op->mutates()) return call_mutating(*node.op, arguments_);
  if (open_levels_.is_batching()) {
    Value result = context_.call(*node.op, arguments_);
    doubt_batched_strides(*node.op, result);
    return result;
  }
  if (step.parent != nullptr) return context_.call(*node.op, arguments_);
  if (node.op->traits().data_dependent && context_.stack().empty()) {
    return mask_counts_.call(context_, *node.op, arguments_);
  }
  return repeated_calls_ ? repeated_calls_->call(*node.op, arguments_)
                         : context_.call(*node.op, arguments_);
}

bool Evaluator::is_among_first(std::size_t count, const Tensor& tensor, bool or_its_storage) const {
  bool found = false;
  for (std::size_t place = 0; place < std::min(count, defined_.size()) && !found; ++place) {
    for_each_tensor(values_[defined_[place]], [&](const Tensor& outer) {
      found = found || outer == tensor || (or_its_storage && outer.storage() == tensor.storage());
    });
  }
  return found;
}

void Evaluator::note_write(const Tensor& tensor) {
  // The result of a branch or a loop may be another tensor, whose version does not count this.
  if (!region_runs_.empty()) mask_counts_.forget();
  const auto count_if_outer = [&](const Tensor& written) {
    if (around_region_ > 0 && contents(written) && is_among_first(around_region_, written, true))
      ++overwritten_contents_;
  };
  count_if_outer(tensor);
  for (const StandIns::Original& original : stand_ins_.originals_of(tensor)) {
    count_if_outer(original.tensor);
    forget_contents(original.tensor);
    const Storage& storage = original.tensor.storage();
    if (storage) perhaps_written_.emplace(&detail::impl(storage), storage);
  }
}

bool Evaluator::may_be_another(const Tensor& tensor) const {
  if (stand_ins_.is_original(tensor)) return true;
  if (tensor.base().defined()) return false;
  const std::vector<StandIns::Original> originals = stand_ins_.originals_of(tensor);
  return std::any_of(originals.begin(), originals.end(), [&](const StandIns::Original& original) {
    return is_among_first(original.before, original.tensor, false);
  });
}

Value Evaluator::call_mutating(const Operator& op, Arguments arguments) {
  const bool keeps_layouts = op.form() == Form::in_place && !op.mutates_layout();
  std::vector<FormerLayout> before;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!op.parameters()[i].written) continue;
    for_each_tensor(arguments[i], [&](const Tensor& tensor) {
      note_write(tensor);
      if (keeps_layouts) return;
      if (options_.vmap && tensor.wrapper() != nullptr && op.mutates_layout()) {
        throw Error(ErrorKind::unsupported,
                    "changing a layout in place is not modelled under vmap");
      }
      before.push_back(
          {defined_.size(), tensor, Tensor(tensor.layout(), tensor.dtype(), tensor.device())});
    });
  }
  Value result = context_.call(op, arguments);
  for (FormerLayout& former : before) {
    if (has_layout(former.original, former.copy.layout())) continue;
    const bool is_outer = is_among_first(around_region_, former.original, false);
    if (is_outer || may_be_another(former.original)) {
      former.original.set_layout(former.copy.layout());
      throw Error(
          ErrorKind::unsupported,
          op.name() + " changes the layout of " + former.copy.str() +
              (is_outer ? ", which is from outside its branch or loop"
                        : ", which a branch or a loop may have passed on; `clone` it first"));
    }
    former_layouts_[former.original.identity()].push_back(std::move(former));
  }
  return result;
}

void Evaluator::assume_node(const Node& node, const Error& cause) {
  mask_counts_.forget();  // It may write to anything.
  for_each_value(node.result, [&](ValueId id) {
    const ValueInfo& info = parts().values[id];
    if (!info.type && info.kind != Value::Kind::none) {
      throw Error(ErrorKind::unsupported, std::string(cause.what()) +
                                              ", and the file stores no metadata for `" +
                                              info.name + "` to go on from");
    }
    Value value = info.type ? stated_.make(info) : Value();
    if (value.is_tensor()) value.as_tensor().set(TensorFlag::requires_grad, false);
    store(Operand::of_value(id), std::move(value));
  });
  assumed_.push_back(&node);
}

Value Evaluator::fetch(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::value:
      return values_[operand.id];
    case Operand::Kind::constant:
      return operand.constant;
    case Operand::Kind::formula:
      return stated_.number(operand.constant.as_string());
    case Operand::Kind::host:
      throw Error(ErrorKind::unsupported, operand.host->name() + " is not modelled");
    case Operand::Kind::slice:
      throw Error(ErrorKind::unsupported, "only the host can evaluate a slice");
    default:
      break;
  }
  Values items;
  items.reserve(operand.items.size());
  for (const Operand& item : operand.items) items.push_back(fetch(item));
  return items;
}

void Evaluator::store(const Operand& pattern, Value value) {
  if (pattern.kind == Operand::Kind::value) {
    const ValueInfo& info = parts().values[pattern.id];
    if (value.is_list() && info.kind != Value::Kind::list && info.kind != Value::Kind::none) {
      wrong_results(value);
    }
    if (learns_) stated_.learn(info, value);
    values_[pattern.id] = std::move(value);
    places_[pattern.id] = defined_.size();
    defined_.push_back(pattern.id);
  } else if (pattern.kind == Operand::Kind::list || pattern.kind == Operand::Kind::tuple) {
    if (!value.is_list() || value.as_list().size() != pattern.items.size()) wrong_results(value);
    for (std::size_t i = 0; i < pattern.items.size(); ++i)
      store(pattern.items[i], value.as_list()[i]);
  }
}

Value Evaluator::value(ValueId id) const {
  const Value& now = values_[id];
  if (!now.is_tensor() || former_layouts_.empty()) return now;
  const auto found = former_layouts_.find(now.as_tensor().identity());
  if (found == former_layouts_.end()) return now;
  const std::vector<FormerLayout>& history = found->second;
  const auto then =
      std::partition_point(history.begin(), history.end(),
                           [&](const FormerLayout& old) { return old.until <= places_[id]; });
  return then != history.end() ? then->copy : now;
}

bool Evaluator::was_written(ValueId input) const {
  if (!values_[input].is_tensor()) return false;
  const Tensor& tensor = values_[input].as_tensor();
  return tensor.version() > 0 || former_layouts_.contains(tensor.identity()) ||
         (tensor.storage() && perhaps_written_.contains(&detail::impl(tensor.storage())));
}

Evaluator::Attempt::Attempt(Evaluator& evaluator)
    : evaluator_(evaluator),
      transaction_(evaluator.env()),
      assumed_(evaluator.assumed_.size()),
      defined_(evaluator.defined_.size()) {
  if (evaluator.learns_) stated_ = evaluator.stated_;
}

Evaluator::Attempt::~Attempt() {
  if (!committed_) restore_notes();
}

void Evaluator::Attempt::roll_back() {
  transaction_.roll_back();
  restore_notes();
}

void Evaluator::Attempt::commit() {
  transaction_.commit();
  committed_ = true;
}

void Evaluator::Attempt::restore_notes() {
  evaluator_.assumed_.resize(assumed_);
  // Those values may have symbols that are gone.
  for (auto& defined = evaluator_.defined_; defined.size() > defined_; defined.pop_back()) {
    evaluator_.values_[defined.back()] = Value();
  }
  if (stated_) evaluator_.stated_ = *stated_;
}

}  // namespace symshape::graph

#include "graph/runner.hpp"

#include <algorithm>
#include <symshape/stack.hpp>
#include <utility>

#include "env/cancel.hpp"
#include "graph/bind.hpp"
#include "graph/exporter_guards.hpp"

namespace symshape::graph {
namespace {

void refuse_missing(const std::vector<std::string>& operators) {
  if (operators.empty()) return;
  std::string message = operators.size() == 1
                            ? "no rule for the operator "
                            : "no rule for " + std::to_string(operators.size()) + " operators: ";
  for (const std::string& name : operators) message += (&name == &operators[0] ? "" : ", ") + name;
  throw Error(ErrorKind::unsupported, message);
}

[[noreturn]] void wrong_results(const Value& value) {
  throw Error(ErrorKind::invalid_file, "the file names other results than " + value.str());
}

}  // namespace

Runner::Runner(Context& context, std::shared_ptr<const Program> program, InferOptions options)
    : context_(context),
      program_(std::move(program)),
      options_(std::move(options)),
      slots_(program_->slots.size()),
      stored_(context.env(), *program_) {}

void Runner::declare_symbols() {
  std::size_t replaced = 0;
  for (const InputSymbol& symbol : program_->symbols) {
    const bool hinted = !symbol.hint.is_none();
    if (symbol.is_float) {
      env().float_symbol(symbol.name,
                         {.hint = hinted ? symbol.hint.as_float().concrete() : std::nullopt,
                          .source = symbol.source});
      continue;
    }
    Bounds bounds = symbol.bounds;
    for (const SymbolBounds& given : options_.bounds) {
      if (given.symbol != symbol.name) continue;
      bounds = given.bounds;
      ++replaced;
    }
    env().symbol(symbol.name, {.min = bounds.min,
                               .max = bounds.max,
                               .hint = hinted ? symbol.hint.as_int().concrete() : std::nullopt,
                               .source = symbol.source});
  }
  if (replaced != options_.bounds.size()) {
    throw Error(ErrorKind::invalid_argument, "bounds were given for what is no input symbol");
  }
}

void Runner::run_program() {
  if (!options_.keep_going) refuse_missing(program_->missing_operators);
  ShapeEnv::Transaction transaction(env());
  Modes modes = context_.modes();
  modes.grad = false;
  const Context::ModeScope scope(context_, modes);

  declare_symbols();
  for (const Argument& input : program_->body.inputs) {
    for_each_slot(input, [&](Slot slot) {
      if (program_->slots[slot].stored) slots_[slot] = stored_.make(slot);
      defined_ = slot + 1;
    });
  }
  if (options_.vmap) {
    run_batched();
  } else {
    run_nodes(program_->body);
  }
  if (!assumed_.empty()) {
    const ShapeEnv::Origin origin(env(), "the exporter, whose metadata was used");
    for (const Guard& guard : read_exporter_guards(*this).guards) env().check(guard.condition);
  }
  transaction.commit();
}

void Runner::run_batched() {
  if (options_.keep_going) {
    throw Error(ErrorKind::unsupported, "stored metadata does not say what vmap batches");
  }
  const SymInt batch = env().symbol("batch", {.min = 2, .hint = 2});
  const VmapScope vmap(context_, batch, Randomness::different);
  for (const UserInput& input : program_->user_inputs) {
    for_each_slot(program_->body.inputs[input.position], [&](Slot slot) {
      if (!slots_[slot].is_tensor()) return;
      const Tensor example = slots_[slot].as_tensor();
      Layout layout = example.layout();
      layout.insert(0, batch, storage_extent(layout));
      slots_[slot] = vmap.wrap(Tensor(layout, example.dtype(), example.device()), 0);
    });
  }
  run_nodes(program_->body);

  std::vector<bool> is_output(slots_.size());
  for (const Argument& output : program_->body.outputs) {
    for_each_slot(output, [&](Slot slot) { is_output[slot] = true; });
  }
  for (Slot slot = 0; slot < slots_.size(); ++slot) {
    const Value example = value(slot);
    const bool batched = example.is_tensor() && (is_output[slot] || example.as_tensor().wrapper());
    batched_slots_.push_back(batched ? Value(vmap.unwrap(example.as_tensor(), 0)) : example);
  }
}

Value Runner::whole_value(Slot slot) const {
  return options_.vmap ? batched_slots_[slot] : value(slot);
}

Values Runner::run(const Body& body, Arguments inputs) {
  if (inputs.size() != body.inputs.size()) {
    throw Error(ErrorKind::invalid_file, "a subgraph takes " + std::to_string(body.inputs.size()) +
                                             " inputs, but gets " + std::to_string(inputs.size()));
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) store(body.inputs[i], inputs[i]);
  run_nodes(body);
  Values outputs;
  for (const Argument& output : body.outputs) outputs.push_back(fetch(output));
  return outputs;
}

void Runner::run_nodes(const Body& body) {
  for (const Node& node : body.nodes) {
    try {
      detail::throw_if_cancelled(env());
      run_node(node);
    } catch (const Error& error) {
      const std::string_view message = error.what();
      if (error.kind() == ErrorKind::data_dependent) throw;  // It says who asked.
      throw Error(error.kind(), node.origin + ": " + std::string(message));
    }
  }
}

void Runner::run_node(const Node& node) {
  const ShapeEnv::Origin origin(env(), node.origin);
  if (!options_.keep_going) return infer_node(node);
  try {
    infer_node(node);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported || (node.builtin && !node.bodies.empty())) throw;
    assume_node(node, error);
  }
}

void Runner::infer_node(const Node& node) {
  if (node.problem) throw Error(*node.problem);
  arguments_.clear();
  for (const Argument& argument : node.arguments) arguments_.push_back(fetch(argument));
  Value result;
  if (node.op != nullptr) {
    if (node.binds_late) arguments_ = bind_again(*node.op, arguments_);
    if (node.op->mutates()) keep_former_layouts(node, arguments_);
    result = context_.call(*node.op, arguments_);
  } else if (node.bodies.empty()) {
    result = node.builtin->run(*this, node, arguments_);
  } else {
    result = node.builtin->run(*this, node, Values(arguments_));  // Its nodes reuse `arguments_`.
  }

  if (node.outputs.size() == 1) {
    // A subgraph's only result comes in a tuple.
    const bool wrapped = !node.bodies.empty() && node.outputs[0].kind != Argument::Kind::list &&
                         result.as_list().size() == 1;
    store(node.outputs[0], wrapped ? result.as_list()[0] : std::move(result));
  } else if (!node.outputs.empty()) {
    if (!result.is_list() || result.as_list().size() != node.outputs.size()) wrong_results(result);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
      store(node.outputs[i], result.as_list()[i]);
    }
  }
}

void Runner::assume_node(const Node& node, const Error& cause) {
  for (const Argument& output : node.outputs) {
    for_each_slot(output, [&](Slot slot) {
      const SlotInfo& info = program_->slots[slot];
      if (!info.stored && info.kind != Value::Kind::none) {
        throw Error(ErrorKind::unsupported, std::string(cause.what()) +
                                                ", and the file stores no metadata for `" +
                                                info.name + "` to go on from");
      }
      Value value = info.stored ? stored_.make(slot) : Value();
      if (value.is_tensor()) value.as_tensor().set(TensorFlag::requires_grad, false);
      store({.kind = Argument::Kind::slot, .slot = slot}, std::move(value));
    });
  }
  assumed_.push_back(&node);
}

void Runner::keep_former_layouts(const Node& node, Arguments arguments) {
  if (node.op->form() == Form::in_place && !node.op->mutates_layout()) return;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!node.op->parameters()[i].written) continue;
    for_each_tensor(arguments[i], [&](const Tensor& tensor) {
      if (options_.vmap && tensor.wrapper() != nullptr) {
        throw Error(ErrorKind::unsupported,
                    "changing a layout in place is not modelled under vmap");
      }
      former_layouts_[tensor.identity()].push_back(
          {defined_, tensor, Tensor(tensor.layout(), tensor.dtype(), tensor.device())});
    });
  }
}

Value Runner::fetch(const Argument& argument) const {
  if (argument.kind == Argument::Kind::slot) return slots_[argument.slot];
  if (argument.kind == Argument::Kind::constant) return argument.constant;
  Values items;
  items.reserve(argument.items.size());
  for (const Argument& item : argument.items) items.push_back(fetch(item));
  return items;
}

void Runner::store(const Argument& target, Value value) {
  if (target.kind == Argument::Kind::slot) {
    if (value.is_list()) wrong_results(value);
    if (options_.keep_going) stored_.learn(target.slot, value);
    slots_[target.slot] = std::move(value);
    defined_ = std::max(defined_, target.slot + 1);
  } else if (target.kind == Argument::Kind::list) {
    if (!value.is_list() || value.as_list().size() != target.items.size()) wrong_results(value);
    for (std::size_t i = 0; i < target.items.size(); ++i)
      store(target.items[i], value.as_list()[i]);
  }
}

Value Runner::value(Slot slot) const {
  const Value& now = slots_[slot];
  if (!now.is_tensor() || former_layouts_.empty()) return now;
  const auto found = former_layouts_.find(now.as_tensor().identity());
  if (found == former_layouts_.end()) return now;
  const std::vector<FormerLayout>& history = found->second;
  const auto then = std::partition_point(
      history.begin(), history.end(), [&](const FormerLayout& old) { return old.until <= slot; });
  return then != history.end() ? then->copy : now;
}

Value Runner::value(const Argument& argument) const {
  if (argument.kind == Argument::Kind::slot) return value(argument.slot);
  if (argument.kind == Argument::Kind::constant) return argument.constant;
  Values items;
  for (const Argument& item : argument.items) items.push_back(value(item));
  return items;
}

const Node* Runner::find_node(const Body& body, std::string_view origin) {
  auto& nodes = by_origin_[&body];
  if (nodes.empty()) {
    for (const Node& node : body.nodes) nodes.emplace(node.origin, &node);
  }
  const auto found = nodes.find(origin);
  return found == nodes.end() ? nullptr : found->second;
}

Runner::Attempt::Attempt(Runner& runner)
    : runner_(runner), transaction_(runner.env()), assumed_(runner.assumed_.size()) {
  if (runner.options_.keep_going) stored_ = runner.stored_;
}

Runner::Attempt::~Attempt() {
  if (!committed_) restore_notes();
}

void Runner::Attempt::roll_back() {
  transaction_.roll_back();
  restore_notes();
}

void Runner::Attempt::commit() {
  transaction_.commit();
  committed_ = true;
}

void Runner::Attempt::restore_notes() {
  runner_.assumed_.resize(assumed_);
  if (stored_) runner_.stored_ = *stored_;
}

}  // namespace symshape::graph

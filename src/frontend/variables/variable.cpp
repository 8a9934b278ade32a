#include <array>

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

std::string_view name(BreakReason reason) {
  static constexpr std::array<std::string_view, 9> kNames = {
      "unsupported_value",  "unsupported_use",  "unsupported_op",
      "unsupported_result", "skipped_function", "custom_derivative",
      "side_effect",        "not_rebuildable",  "raises"};
  return kNames.at(static_cast<std::size_t>(reason));
}

Break::Break(BreakReason reason, Source source, const std::string& message)
    : Error(ErrorKind::graph_break, source ? in_backticks(source.str()) + ": " + message : message),
      reason_(reason),
      source_(std::move(source)) {}

Raised::Raised(Fault fault, Source source, const std::string& message, Var exception)
    : Break(BreakReason::raises, std::move(source), message),
      fault_(fault),
      exception_(exception) {}

Variable& TraceState::unbuilt(Var value) {
  if (!value) throw Error(ErrorKind::misuse, "there is no variable");
  return *value.variable_;
}

Variable& Var::operator*() const { return TraceState::unbuilt(*this).built(); }

Variable::Variable(Trace& trace, HostKind kind, Source source, HostValue example)
    : trace_(trace), kind_(kind), source_(std::move(source)), example_(std::move(example)) {}

Variable::~Variable() = default;

std::size_t Variable::recipe_of(Var part) const { return state_of(trace_).recipe(part); }

std::size_t Variable::region() const { return state_of(trace_).graph.block(); }

void Variable::require_writable(std::size_t born) const {
  state_of(trace_).require_writable(source_, born);
}

void Variable::write_later(std::string_view method, Vars arguments) {
  arguments.insert(arguments.begin(), self());
  state_of(trace_).add_effect(
      {Effect::Kind::call_method, std::string(method), std::move(arguments)});
}

void Variable::refuse(std::string_view what, BreakReason reason) const {
  const std::string subject = example_ ? show(example_) : "a value made in the trace";
  throw Break(reason, source_, subject + " does not support " + std::string(what));
}

void Variable::lacks(Fault fault, std::string_view what) const {
  const std::string subject = example_ ? show(example_) : "a value made in the trace";
  throw Raised(fault, source_, subject + " has no " + std::string(what));
}

HostValue Variable::type() {
  if (example_) return example_->type();
  const bool is_vague = kind_ == HostKind::object || kind_ == HostKind::unknown;
  return is_vague ? nullptr : trace_.host().type_of(kind_);
}

bool Variable::is_constant() { return false; }

HostValue Variable::constant() {
  if (!example_ || !is_constant()) refuse("being a constant");
  return example_;
}

Value Variable::meta() { refuse("being an operator's argument"); }
bool Variable::truth() { refuse("a branch"); }
Var Variable::attribute(std::string_view name) { refuse("reading " + in_backticks(name)); }
bool Variable::has_attribute(std::string_view name) { refuse("asking for " + in_backticks(name)); }
Var Variable::find_attribute(std::string_view name) {
  return has_attribute(name) ? attribute(name) : Var();
}
void Variable::set_attribute(std::string_view name, Var) {
  refuse("setting " + in_backticks(name), BreakReason::side_effect);
}
void Variable::delete_attribute(std::string_view name) {
  refuse("deleting " + in_backticks(name), BreakReason::side_effect);
}
std::int64_t Variable::length() { refuse("a length"); }
Vars Variable::items() { refuse("iteration"); }
Var Variable::item(Var) { refuse("indexing"); }
bool Variable::contains(Var) { refuse("`in`"); }
void Variable::set_item(Var, Var) { refuse("setting an item", BreakReason::side_effect); }
void Variable::delete_item(Var) { refuse("deleting an item", BreakReason::side_effect); }
Var Variable::next() { refuse("`next`"); }
Var Variable::contents() { return self(); }
Var Variable::call(const CallArguments&) { refuse("a call"); }

Var Variable::call_method(std::string_view name, const CallArguments& arguments) {
  return attribute(name)->call(arguments);
}

Operand Variable::operand() {
  if (!is_constant()) refuse("being in the graph");
  return {.kind = Operand::Kind::host, .host = constant()};
}

Recipe Variable::recipe() {
  if (!source_) refuse("being rebuilt", BreakReason::not_rebuildable);
  TraceState& state = state_of(trace_);
  if (!state.exists(source_)) throw Break(BreakReason::raises, source_, "there is no such value");
  if (is_constant_source(source_)) return {.kind = Recipe::Kind::host, .host = state.peek(source_)};
  return {.kind = Recipe::Kind::source, .source = source_};
}

std::int64_t to_index(Trace& trace, Var number) {
  if (number->kind() != HostKind::integer && number->kind() != HostKind::boolean) {
    throw Break(BreakReason::unsupported_use, number->source(), "an index must be an integer");
  }
  return trace.env().guard(number->meta().as_int());
}

bool is_callable(HostKind kind) {
  return kind == HostKind::function || kind == HostKind::method || kind == HostKind::builtin;
}

void require_unrollable(std::int64_t count, const Source& source) {
  if (count <= std::int64_t{1} << 20) return;
  throw Break(BreakReason::unsupported_use, source,
              std::to_string(count) + " steps are too many to unroll");
}

CallArguments with_first(Var first, CallArguments arguments) {
  arguments.positional.insert(arguments.positional.begin(), first);
  return arguments;
}

bool all_constant(const CallArguments& arguments) {
  Vars values;
  spread(arguments, values);
  for (const Var value : values) {
    if (!value->is_constant()) return false;
  }
  return true;
}

std::vector<std::string> spread(const CallArguments& arguments, Vars& values) {
  values.insert(values.end(), arguments.positional.begin(), arguments.positional.end());
  std::vector<std::string> names;
  for (const auto& [name, value] : arguments.named) {
    names.push_back(name);
    values.push_back(value);
  }
  return names;
}

void add_operands(Node& node, const CallArguments& arguments) {
  for (const Var value : arguments.positional) node.arguments.push_back(value->operand());
  for (const auto& [name, value] : arguments.named) node.named.push_back({name, value->operand()});
}

bool takes(const CallArguments& arguments, std::size_t least, std::size_t most) {
  return arguments.named.empty() && arguments.positional.size() >= least &&
         arguments.positional.size() <= most;
}

std::string in_backticks(std::string_view name) { return "`" + std::string(name) + "`"; }

}  // namespace symshape::frontend

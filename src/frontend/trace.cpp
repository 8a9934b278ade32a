#include <symshape/inspect.hpp>

#include "frontend/function_state.hpp"
#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// A guard's text is as long as its source, so a chain of guards costs the square of this.
constexpr std::size_t kMaxSourceSteps = 256;

std::int64_t count_writes(const Tensors& tensors) {
  std::int64_t writes = 0;
  for (const Tensor& tensor : tensors) writes += tensor.version();
  return writes;
}

/// A constant offset is guarded, and so is a symbol that some guard names.
std::vector<Source> offsets_that_matter(const TraceState& state) {
  std::unordered_set<std::string> named;
  for (const Guard& guard : state.env->recorded_guards()) {
    for (std::string& symbol : free_symbols(guard.condition)) named.insert(std::move(symbol));
  }
  std::vector<Source> sources;
  for (const auto& [source, offset] : state.offsets) {
    const std::vector<std::string> symbols = free_symbols(offset);
    if (symbols.size() != 1 || named.contains(symbols[0]) ||
        !state.env->simplify(offset).identical(offset)) {
      sources.push_back(source);
    }
  }
  return sources;
}

}  // namespace

TraceState::TraceState(Trace& owner, std::shared_ptr<FunctionState> its_function,
                       const Frame& its_frame)
    : trace(owner),
      function(std::move(its_function)),
      frame(its_frame),
      env(std::make_shared<ShapeEnv>()),
      context(*env),
      modes(context, frame.modes()),
      converter(*env),
      guards{FrameCheck(frame)} {}

const Options& TraceState::options() const { return function->options; }

HostValue TraceState::peek(const Source& source) {
  if (!source) return nullptr;
  if (const auto found = fetched.find(source); found != fetched.end()) return found->second;
  std::size_t steps = 0;
  for (Source prefix = source.parent(); prefix; prefix = prefix.parent()) {
    if (++steps > kMaxSourceSteps)
      throw Break(BreakReason::unsupported_value, source.root(),
                  "a value lies over 256 steps deep");
  }
  const HostValue key = source.step() == Source::Step::source_key ? peek(source.key()) : nullptr;
  HostValue value =
      function->paths.take_step(frame, source, peek(source.parent()).get(), key.get());
  fetched.emplace(source, value);
  return value;
}

bool TraceState::exists(const Source& source) {
  const bool found = peek(source) != nullptr;
  guard(found ? ValueCheck::Kind::present : ValueCheck::Kind::absent, source);
  return found;
}

void TraceState::guard(ValueCheck::Kind kind, const Source& source, std::string described) {
  if (!source || is_constant_source(source)) return;
  const HostValue value = peek(source);
  if (!value && kind != ValueCheck::Kind::absent)
    throw Break(BreakReason::raises, source, "there is no such value");
  std::uint32_t& done = guarded[source];
  const std::uint32_t bit = 1U << static_cast<unsigned>(kind);
  if ((done & bit) != 0) return;
  guards.values.emplace_back(kind, source, value, std::move(described));
  done |= bit;
}

TraceGuards TraceState::all_guards() const {
  TraceGuards all = guards;
  all.storages = converter.storage_guard();
  all.offsets = offsets_that_matter(*this);
  for (const auto* sources : {&distinct_tensors, &distinct_objects}) {
    if (sources->size() > 1) all.aliases.push_back({false, *sources});
  }
  return all;
}

Source TraceState::constant_source(const HostValue& value) {
  Source& source = constant_sources[value->address()];
  if (!source) {
    source = Source::constant(value->name() + " #" + std::to_string(constant_sources.size()));
    fetched[source] = value;
  }
  return source;
}

Source Trace::hold(const HostValue& value) {
  if (!value) throw Error(ErrorKind::misuse, "the host gave no value");
  auto& weak_sources = state_->weak_sources;
  if (const auto known = weak_sources.find(value->address()); known != weak_sources.end())
    return known->second;
  const Source source = state_->function->paths.hold(value);
  // The address stands for the value only while this keeps it alive.
  const HostValue held = peek(source);
  if (held && held->address() == value->address()) weak_sources.emplace(value->address(), source);
  return source;
}

void TraceState::require_writable(const Source& source, std::size_t born) {
  ++writes;
  if (is_constant_source(source))
    throw Break(BreakReason::side_effect, source, "a constant cannot be changed");
  if (graph.block() == (source ? 0 : born)) return;
  throw Break(BreakReason::side_effect, source, "a subgraph changes a value from outside");
}

void TraceState::add_effect(PendingEffect effect, bool watched) {
  require_writable({}, 0);
  has_unwatched_effects = has_unwatched_effects || !watched;
  effects.push_back(std::move(effect));
}

void TraceState::show_later(Var value) {
  const HostKind kind = value->kind();
  if (is_tensor(kind)) {
    const Tensor tensor = value->meta().as_tensor();
    shown.push_back({tensor, tensor.version(), count_writes(inputs)});
  } else if (kind == HostKind::tuple) {
    const Descent descent(trace, value->source());
    for (const Var item : value->items()) show_later(item);
  } else if (!is_literal(kind) && !value->is_constant()) {
    throw Break(BreakReason::side_effect, value->source(),
                "it could change before it is shown after the graph");
  }
}

bool TraceState::has_changed(const ShownTensor& earlier) const {
  if (earlier.tensor.version() != earlier.version) return true;
  // In another call any two inputs may share a storage.
  for (const Tensor& input : inputs) {
    if (input.may_share_storage(earlier.tensor))
      return count_writes(inputs) != earlier.input_writes;
  }
  return false;
}

Trace::Trace(TracedFunction& function, const Frame& frame)
    : state_(std::make_unique<TraceState>(*this, function.state_, frame)) {}

Trace::~Trace() = default;

ShapeEnv& Trace::env() const { return *state_->env; }
Context& Trace::context() const { return state_->context; }
Host& Trace::host() const { return *state_->function->host; }
HostValue Trace::peek(const Source& source) const { return state_->peek(source); }
const std::vector<Node>& Trace::nodes() const { return state_->graph.nodes(); }

bool Trace::has_effects() const { return !state_->effects.empty(); }
bool Trace::writes_to_inputs() const { return count_writes(state_->inputs) != 0; }
std::size_t Trace::write_count() const { return state_->writes + state_->later_modes.size(); }
void Trace::set_modes(const Modes& modes) { state_->later_modes.emplace_back(context(), modes); }
void Trace::show_later(Var value) { state_->show_later(value); }

void Trace::defer(Var function, const CallArguments& arguments) {
  Vars operands{function};
  std::vector<std::string> keywords = spread(arguments, operands);
  state_->add_effect({Effect::Kind::call, "", std::move(operands), std::move(keywords)}, true);
}

Var Trace::adopt(std::unique_ptr<Variable> variable) {
  return Var(state_->variables.emplace_back(std::move(variable)).get());
}

Var Trace::wrap(const Source& source) {
  if (!source) throw Error(ErrorKind::misuse, "`wrap` needs a source; see `sourceless`");
  if (source.step() == Source::Step::global) {
    const auto written = state_->written_globals.find(std::string(source.name()));
    if (written != state_->written_globals.end()) return written->second;
  }
  Var& variable = state_->wrapped[source];
  if (!variable) variable = make_lazy(*this, source);
  return variable;
}

void Trace::guard(const Source& source, Check check) {
  using Kind = ValueCheck::Kind;
  switch (check) {
    case Check::type:
      return state_->guard(Kind::type, source);
    case Check::identity:
      return state_->guard(Kind::identity, source);
    case Check::equals:
      return state_->guard(Kind::equals, source);
    case Check::length:
      return state_->guard(Kind::length, source);
    case Check::keys:
      return state_->guard(Kind::keys, source);
    case Check::presence:
      state_->exists(source);
      return;
    case Check::ordinary:
      return state_->guard(Kind::ordinary, source);
  }
}

void Trace::set_global(std::string_view name, Var value) {
  state_->add_effect({Effect::Kind::set_global, std::string(name), {value}});
  state_->written_globals[std::string(name)] = value;
}

std::string Trace::spell(const Source& source) const {
  return state_->function->paths.spell(source);
}

std::vector<std::string> Trace::guards() const {
  const TraceGuards all = state_->all_guards();
  std::vector<std::string> lines{all.frame.text()};
  for (const ValueCheck& check : all.values) lines.push_back(check.text(spell(check.source)));
  for (const AliasCheck& check : all.aliases)
    lines.push_back(check.text([this](const Source& source) { return spell(source); }));
  for (std::string& line : all.storages.texts()) lines.push_back(std::move(line));
  for (std::string& line : env().source_guards()) lines.push_back(std::move(line));
  return lines;
}

bool Trace::install(std::shared_ptr<void> payload, const std::vector<Source>& inputs) {
  if (!payload) throw Error(ErrorKind::misuse, "a variant needs a payload");
  return state_->function->guards.add(state_->all_guards(), env(), std::move(payload), inputs);
}

}  // namespace symshape::frontend

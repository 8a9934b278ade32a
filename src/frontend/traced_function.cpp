#include "frontend/function_state.hpp"

namespace symshape::frontend {

HostValue FunctionState::take_step(const Frame& frame, const Source& source,
                                   const HostValue& parent, const HostValue& key) const {
  const Source::Step step = source.step();
  if (step < Source::Step::size) return guards.take_step(frame, source, parent, key);
  if (!parent || (parent->kind() != HostKind::tensor && parent->kind() != HostKind::array))
    return nullptr;
  TensorFacts facts;
  parent->read_facts(facts);
  if (step == Source::Step::storage_offset) return host->make(facts.storage_offset);
  const Ints& numbers = step == Source::Step::size ? facts.sizes : facts.strides;
  const auto rank = static_cast<std::int64_t>(numbers.size());
  const std::int64_t dim = source.number() < 0 ? source.number() + rank : source.number();
  return dim >= 0 && dim < rank ? host->make(numbers[dim]) : nullptr;
}

TracedFunction::TracedFunction(std::shared_ptr<Host> host, Options options) {
  if (!host) throw Error(ErrorKind::misuse, "a traced function needs a host");
  state_ = std::make_shared<FunctionState>(std::move(host), std::move(options));
}

TracedFunction::~TracedFunction() = default;

std::shared_ptr<void> TracedFunction::find(const Frame& frame) const {
  return state_->guards.find(frame);
}

std::vector<GuardFailure> TracedFunction::explain_miss(const Frame& frame) const {
  return state_->guards.explain_miss(frame);
}

std::size_t TracedFunction::variant_count() const { return state_->guards.size(); }

HostValue TracedFunction::fetch(const Frame& frame, const Source& source) const {
  if (!source) return nullptr;
  const HostValue key =
      source.step() == Source::Step::source_key ? fetch(frame, source.key()) : nullptr;
  return state_->take_step(frame, source, fetch(frame, source.parent()), key);
}

}  // namespace symshape::frontend

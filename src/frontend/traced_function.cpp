#include "frontend/function_state.hpp"

namespace symshape::frontend {

TracedFunction::TracedFunction(std::shared_ptr<Host> host, Options options) {
  if (!host) throw Error(ErrorKind::misuse, "a traced function needs a host");
  state_ = std::make_shared<FunctionState>(std::move(host), std::move(options));
}

TracedFunction::~TracedFunction() = default;

std::shared_ptr<void> TracedFunction::find(const Frame& frame, HostValues* inputs) const {
  return state_->guards.find(frame, inputs);
}

std::vector<GuardFailure> TracedFunction::explain_miss(const Frame& frame) const {
  return state_->guards.explain_miss(frame);
}

std::size_t TracedFunction::variant_count() const { return state_->guards.size(); }

std::vector<std::shared_ptr<void>> TracedFunction::evict(std::uint64_t idle) {
  return state_->guards.evict(idle);
}

HostValue TracedFunction::fetch(const Frame& frame, const Source& source) const {
  return state_->paths.fetch(frame, source);
}

}  // namespace symshape::frontend

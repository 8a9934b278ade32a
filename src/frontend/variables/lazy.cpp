#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// An outside value that has not been used yet. If it never is, it is rebuilt from its source.
class LazyVariable final : public Variable {
 public:
  LazyVariable(Trace& trace, const Source& source) : Variable(trace, HostKind::unknown, source) {}

 private:
  Variable& built() override {
    if (built_ == nullptr) built_ = &*state_of(trace()).build(source());
    return *built_;
  }

  Variable* built_ = nullptr;
};

}  // namespace

Var make_lazy(Trace& trace, const Source& source) { return trace.make<LazyVariable>(source); }

}  // namespace symshape::frontend

#include <symshape/branch.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_scope {
  std::shared_ptr<symshape_env> env;
  std::size_t place = 0;
  /// Expired once the scope has ended with one around it.
  std::weak_ptr<void> open;
  ShapeEnv::Transaction* trial = nullptr;
  bool is_dead = false;
};

namespace {

template <class Scope>
symshape_scope* new_scope(symshape_env& env, const std::shared_ptr<Scope>& scope) {
  auto handle = std::make_unique<symshape_scope>(
      symshape_scope{env.shared_from_this(), env.scopes.size(), scope});
  env.scopes.push(scope);
  return handle.release();
}

}  // namespace

symshape_status symshape_assume(symshape_env* env, const symshape_value* condition,
                                symshape_scope** scope) {
  return give(scope, [&] {
    const SymBool fact = value_in(need(env), condition).as_bool();
    const auto branch = std::make_shared<Branch>(*env->shapes, fact);
    symshape_scope* const handle = new_scope(*env, branch);
    handle->is_dead = branch->is_dead();
    return handle;
  });
}

symshape_status symshape_trial(symshape_env* env, symshape_scope** scope) {
  return give(scope, [&] {
    const auto trial = std::make_shared<ShapeEnv::Transaction>(*need(env).shapes);
    symshape_scope* const handle = new_scope(*env, trial);
    handle->trial = trial.get();
    return handle;
  });
}

symshape_status symshape_suppress_guards(symshape_env* env, symshape_scope** scope) {
  return give(scope, [&] {
    const auto suppression = std::make_shared<ShapeEnv::SuppressGuards>(*need(env).shapes);
    return new_scope(*env, suppression);
  });
}

symshape_status symshape_scope_is_dead(const symshape_scope* scope, bool* answer) {
  return give(answer, [&] { return need(scope).is_dead; });
}

symshape_status symshape_scope_commit(symshape_scope* trial) {
  return guarded([&] {
    if (need(trial).trial == nullptr || trial->open.expired()) {
      throw Error(ErrorKind::misuse, "only a trial that is still open can be committed");
    }
    trial->trial->commit();
  });
}

symshape_status symshape_scope_end(symshape_scope* scope) {
  return guarded([&] {
    if (scope != nullptr && !scope->open.expired()) {
      if (!scope->env->scopes.can_end_from(scope->place)) {
        throw Error(ErrorKind::misuse, "a callback cannot end a scope that began before it");
      }
      scope->env->scopes.end_from(scope->place);
    }
    delete scope;
  });
}

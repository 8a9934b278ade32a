#include <symshape/compile.hpp>
#include <unordered_set>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "guards/lower.hpp"
#include "guards/machine_code.hpp"

namespace symshape {
namespace {

using detail::SymAccess;

GuardProgram finish(runtime::Program program, const CompileOptions& options) {
  for (const auto& predicate : options.predicates) {
    if (predicate == nullptr || !predicate->holds) {
      throw Error(ErrorKind::invalid_argument, "a predicate has no function");
    }
  }
  program.predicates = options.predicates;
  if (options.machine_code) program.machine_code = detail::assemble(program);
  return runtime::ProgramAccess::make(std::move(program));
}

}  // namespace

Signature scalar_signature(ShapeEnv& shape_env, bool unbacked) {
  detail::Env& env = SymAccess::env(shape_env);
  std::vector<detail::Expr> bound;
  for (const SourceBinding& binding : env.bindings()) {
    collect_symbols(SymAccess::node(env, binding.value), bound);
  }
  const std::unordered_set<detail::Expr> inputs(bound.begin(), bound.end());

  Signature signature;
  std::unordered_set<Source> listed;
  for (const detail::SymbolEntry& entry : env.symbols().entries()) {
    if (entry.is_hidden()) continue;
    // An unbacked symbol that a binding uses is an input, so the guards read it too.
    if (entry.role == detail::SymbolRole::unbacked && !unbacked && !inputs.contains(entry.node))
      continue;
    const Source source = input_source(entry);
    if (!listed.insert(source).second) continue;
    entry.info.is_float ? signature.floats.push_back(source) : signature.ints.push_back({source});
  }
  for (const SourceBinding& binding : env.bindings()) {
    if (listed.insert(binding.source).second) signature.ints.push_back({binding.source});
  }
  return signature;
}

GuardProgram compile_guards(ShapeEnv& shape_env, const Signature& signature,
                            const CompileOptions& options) {
  detail::Env& env = SymAccess::env(shape_env);
  return finish(lower(env, signature, plan_guards(env, signature, options)), options);
}

GuardProgram compile_asserts(ShapeEnv& shape_env, const Signature& signature,
                             const CompileOptions& options) {
  detail::Env& env = SymAccess::env(shape_env);
  return finish(lower(env, signature, plan_asserts(env, signature, options)), options);
}

}  // namespace symshape

#include <algorithm>
#include <symshape/prove.hpp>

#include "env/access.hpp"

namespace symshape {
namespace {

using detail::Conclusion;
using detail::Env;
using detail::Expr;
using detail::Solver;
using detail::SymAccess;

void assume_all(Env& env, const std::vector<SymBool>& assumptions) {
  const detail::Reserve::Call call(env.solver().reserve());
  for (const SymBool assumption : assumptions) {
    const Expr condition = SymAccess::holds(env, assumption);
    if (env.solver().assume(condition)) continue;
    throw Error(ErrorKind::contradiction, "the assumption `" + env.print(condition) +
                                              "` contradicts the bounds or those before it");
  }
}

/// That `query` has `value` wherever it has one.
Expr theorem_of(Env& env, SymBool query, bool value) {
  detail::Arena& arena = env.arena();
  const Expr node = SymAccess::node(env, query);
  const Expr claim = value ? node : arena.logical_not(node);
  const Expr defined = SymAccess::defined(query);
  return defined ? arena.logical_or(arena.logical_not(defined), claim) : claim;
}

Witness witness_of(Env& env, const detail::Model& model) {
  Witness witness;
  witness.reserve(model.size());
  for (const detail::Binding& binding : model) {
    if (!env.symbols().find(binding.symbol)) continue;
    WitnessValue& entry = witness.emplace_back();
    entry.name = binding.symbol->name();
    if (binding.symbol->type == detail::Type::real) {
      entry.value = binding.real;
    } else if (binding.integer.is_small()) {
      entry.value = SymInt(binding.integer.small());
    } else {
      entry.value = SymAccess::make_int(env, env.arena().integer(binding.integer));
    }
  }
  return witness;
}

Proof judge(Env& env, SymBool query, const ProveOptions& options) {
  Solver& solver = env.solver();
  const Solver::Scope scope(solver);
  const std::size_t own_facts = solver.facts().size();
  assume_all(env, options.assumptions);
  const detail::Reserve::Call call(solver.reserve());
  const detail::Judgement judgement =
      solver.prove(SymAccess::node(env, query), SymAccess::defined(query), options.effort);
  Proof proof;
  switch (judgement.conclusion) {
    case Conclusion::contradiction:
      throw Error(ErrorKind::contradiction, "no values meet the bounds and all the assumptions");
    case Conclusion::unknown:
      proof.exhausted = judgement.exhausted == detail::Exhausted::smt
                            ? Effort::full
                            : std::min(options.effort, Effort::built_in);
      return proof;
    case Conclusion::contingent:
      return {Verdict::contingent, witness_of(env, judgement.true_at),
              witness_of(env, judgement.false_at)};
    case Conclusion::always:
    case Conclusion::never:
      break;
  }
  const bool value = judgement.conclusion == Conclusion::always;
  proof.verdict = value ? Verdict::always : Verdict::never;
  if (!options.explain) return proof;
  for (const std::size_t place : solver.facts_used(theorem_of(env, query, value), options.effort)) {
    if (place < own_facts) {
      proof.facts_used.push_back(env.print(solver.facts()[place]));
    } else {
      proof.assumptions_used.push_back(place - own_facts);
    }
  }
  return proof;
}

}  // namespace

Proof prove(ShapeEnv& env, SymBool query, const ProveOptions& options) {
  Env& inner = SymAccess::env(env);
  return inner.atomically([&] { return judge(inner, query, options); });
}

std::string to_smtlib(ShapeEnv& env, SymBool query, const std::vector<SymBool>& assumptions) {
  Env& inner = SymAccess::env(env);
  const Solver::Scope scope(inner.solver());
  assume_all(inner, assumptions);
  return inner.solver().smtlib(theorem_of(inner, query, true));
}

}  // namespace symshape

#include "solve/audit.hpp"

#include <algorithm>
#include <symshape/error.hpp>

#include "expr/evaluate.hpp"
#include "expr/print.hpp"
#include "expr/substitute.hpp"
#include "solve/z3_check.hpp"

namespace symshape::detail {
namespace {

bool is_within(const Declaration& declared, const Binding& binding) {
  return (!declared.min || binding.integer >= *declared.min) &&
         (!declared.max || binding.integer <= *declared.max) &&
         (!declared.real_min || binding.real >= *declared.real_min) &&
         (!declared.real_max || binding.real <= *declared.real_max);
}

}  // namespace

bool holds_at(const Model& model, std::span<const Expr> conditions) {
  Evaluator evaluator;
  for (const Binding& binding : model) {
    if (binding.symbol->type == Type::real) {
      evaluator.assign_real(binding.symbol, binding.real);
    } else {
      evaluator.assign(binding.symbol, binding.integer);
    }
  }
  return std::all_of(conditions.begin(), conditions.end(),
                     [&](Expr condition) { return evaluator.truth(condition) == true; });
}

bool is_witness(const Facts& facts, const Model& model, Expr condition) {
  std::vector<Expr> conditions(facts.given().begin(), facts.given().end());
  conditions.push_back(condition);
  return std::all_of(model.begin(), model.end(),
                     [&](const Binding& binding) {
                       return is_within(facts.declaration(binding.symbol), binding);
                     }) &&
         holds_at(model, conditions);
}

SmtScript script_of(Arena& arena, const Facts& facts, Expr condition) {
  SmtScript script;
  for (const Expr symbol : facts.declared()) {
    const Declaration& declared = facts.declaration(symbol);
    if (declared.min) script.require(arena.ge(symbol, arena.integer(*declared.min)));
    if (declared.max) script.require(arena.le(symbol, arena.integer(*declared.max)));
  }
  const auto require = [&](Expr fact) {
    if (fact->partial) script.require(definedness(arena, fact));
    script.require(fact);
  };
  std::for_each(facts.given().begin(), facts.given().end(), require);
  require(condition);
  return script;
}

void confirm_impossible(Arena& arena, const Facts& facts, Expr condition,
                        Cancellation* cancellation) {
  const Finding finding = check_with_z3(script_of(arena, facts, condition), cancellation);
  if (finding.outcome != Outcome::found || !is_witness(facts, finding.model, condition)) return;
  std::string message = "the solver ruled out `" + print(condition) + "`, but Z3 finds it true at";
  for (const Binding& binding : finding.model) {
    message += (&binding == finding.model.data() ? " " : ", ") +
               std::string(binding.symbol->name()) + " = " + binding.integer.str();
  }
  throw Error(ErrorKind::mismatch, message);
}

}  // namespace symshape::detail

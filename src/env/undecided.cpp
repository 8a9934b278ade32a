#include "env/undecided.hpp"

#include <algorithm>

#include "env/access.hpp"
#include "env/witness.hpp"

namespace symshape {
namespace detail {
namespace {

/// A message lists no more facts about one symbol.
constexpr std::size_t kMaxFactsShown = 6;

std::string bounds_text(Env& env, Expr symbol) {
  if (symbol->type != Type::integer) return "";
  const Range range = env.solver().range(symbol);
  const std::string name(symbol->name());
  if (!range.has_min()) return range.has_max() ? name + " <= " + range.upper()->str() : "";
  if (!range.has_max()) return name + " >= " + range.lower()->str();
  return range.lower()->str() + " <= " + name + " <= " + range.upper()->str();
}

/// Also adds the symbols that its facts mention to `shown`.
DataDependentError::Symbol describe(Env& env, Expr symbol, std::vector<Expr>& shown) {
  DataDependentError::Symbol described{.name = std::string(symbol->name())};
  if (const SymbolEntry* entry = env.symbols().find(symbol)) {
    if (entry->source()) described.source = entry->source().str();
    described.origin = entry->info.origin;
    described.is_input = !entry->info.depends_on_data;
  }
  if (std::string bounds = bounds_text(env, symbol); !bounds.empty()) {
    described.facts.push_back(std::move(bounds));
  }
  for (const Expr fact : env.solver().facts()) {
    if (described.facts.size() == kMaxFactsShown) break;
    const bool is_bound = fact->kind == Kind::ge && Terms(fact->operand(0)).size() == 1 &&
                          Terms(fact->operand(0)).monomial(0) == symbol;
    if (is_bound || !contains(fact, symbol)) continue;
    described.facts.push_back(env.print(fact));
    collect_symbols(fact, shown);
  }
  return described;
}

/// Whether `check(fact)` would succeed, and then `question` would be decided.
bool settles(Solver& solver, Expr fact, Expr question) {
  if (solver.decide(fact, Effort::built_in) == Truth::no) return false;
  const Solver::Scope scope(solver);
  return solver.assume(fact) && solver.decide(question) != Truth::unknown;
}

/// `asked` is the expression as the user knows it, and `question` what decides it, if anything.
DataDependentError undecided(Env& env, Expr asked, Expr question, std::vector<Expr> remedies) {
  env.refuse_loop_variables(asked);
  DataDependentError::Details details{.expression = env.print(asked),
                                      .is_number = asked->type != Type::boolean,
                                      .asked_by = env.origin()};
  std::vector<Expr> symbols;
  collect_symbols(asked, symbols);
  std::vector<Expr> related = symbols;
  for (const Expr symbol : symbols) {
    if (!env.is_backed(symbol)) details.symbols.push_back(describe(env, symbol, related));
  }
  if (question == nullptr) return DataDependentError(std::move(details));

  std::stable_partition(related.begin(), related.end(), [&](Expr s) { return !env.is_backed(s); });
  const auto example = [&](Expr side) -> std::optional<Assignment> {
    const Finding finding = env.solver().find(side);
    if (finding.outcome != Outcome::found) return std::nullopt;
    return to_assignment(env, finding.model, related);
  };
  details.true_at = example(question);
  details.false_at = example(env.arena().logical_not(question));
  for (const Expr remedy : remedies) {
    if (settles(env.solver(), remedy, question)) details.checks.push_back(env.print(remedy));
  }
  return DataDependentError(std::move(details));
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

std::string message_of(const DataDependentError::Details& details) {
  std::string text = "cannot decide `" + details.expression + "`";
  const auto add_line = [&](std::string_view heading, const std::string& content) {
    constexpr std::size_t kHeadingWidth = 9;
    text.append("\n  ").append(heading);
    text.append(kHeadingWidth - std::min(kHeadingWidth, heading.size()) + 1, ' ').append(content);
  };
  if (!details.asked_by.empty()) add_line("asked by", details.asked_by);
  for (const DataDependentError::Symbol& symbol : details.symbols) {
    std::string about = symbol.is_input ? "is an input" : "depends on data";
    if (!symbol.source.empty()) about = "is " + symbol.source;
    if (symbol.is_input) about += " without a hint";
    if (!symbol.origin.empty()) about += ", from " + symbol.origin;
    if (!symbol.facts.empty()) about += "; known: " + joined(symbol.facts, ", ");
    add_line(symbol.name, about);
  }
  if (details.true_at) add_line(details.is_number ? "one case" : "true at", str(*details.true_at));
  if (details.false_at)
    add_line(details.is_number ? "another" : "false at", str(*details.false_at));
  if (!details.checks.empty()) {
    add_line("help", std::string(details.is_number ? "if it has only one value"
                                                   : "if one case cannot happen") +
                         ", say so first: check(" + joined(details.checks, ") or check(") + ")");
  }
  const auto is_input = [](const DataDependentError::Symbol& symbol) { return symbol.is_input; };
  if (!details.symbols.empty() &&
      std::all_of(details.symbols.begin(), details.symbols.end(), is_input)) {
    add_line("help", "an example of the input would settle it, with a guard");
  }
  return text;
}

}  // namespace

DataDependentError undecided_condition(Env& env, Expr condition) {
  return undecided(env, condition, condition, {env.arena().logical_not(condition), condition});
}

DataDependentError undecided_number(Env& env, Expr value, Expr example) {
  const Expr same = example != nullptr ? same_value(env.arena(), value, example) : nullptr;
  return undecided(env, value, same, {same});
}

std::string why_false(Env& env, Expr condition) {
  const std::string origin = env.origin();
  const std::string asker = origin.empty() ? "" : " for " + origin;
  if (condition->is_constant()) return asker;
  if (!env.is_backed(condition) || env.hints().truth(condition) == true) {
    return asker + ": the facts rule it out";
  }
  std::vector<Expr> symbols;
  collect_symbols(condition, symbols);
  std::vector<std::string> values;
  for (const Expr symbol : symbols) {
    const Declaration& declared = env.solver().declaration(symbol);
    values.push_back(std::string(symbol->name()) + " = " +
                     (declared.hint ? declared.hint->str() : SymFloat(*declared.real_hint).str()));
  }
  return asker + ": it fails at the hints, " + joined(values, ", ");
}

}  // namespace detail

DataDependentError::DataDependentError(Details details)
    : Error(ErrorKind::data_dependent, detail::message_of(details)),
      details_(std::make_shared<const Details>(std::move(details))) {}

}  // namespace symshape

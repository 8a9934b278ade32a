#include "crossref/self_check.hpp"

#include <algorithm>
#include <set>
#include <symshape/registry.hpp>

#include "crossref/agreement.hpp"
#include "crossref/example_calls.hpp"
#include "crossref/random_tensor.hpp"

namespace symshape::test {
namespace {

constexpr std::array<const char*, std::tuple_size_v<Sizes>> kNames = {"a", "b", "c", "d", "k"};
constexpr std::int64_t kPoints = 16;
/// A chain that splits a large size into its elements would only be slow.
constexpr std::size_t kMostValues = 200;

Assignment assignment_of(const Sizes& numbers) {
  Assignment point;
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    point.push_back({kNames.at(at), numbers.at(at).concrete().value_or(0)});
  }
  return point;
}

/// The guards and the run-time assertions, but for those on sizes that an operator made.
std::vector<Guard> conditions_of(ShapeEnv& env) {
  std::vector<Guard> conditions = env.recorded_guards();
  for (const Guard& assertion : env.recorded_asserts()) {
    const std::vector<std::string> names = free_symbols(assertion.condition);
    const auto is_given = [](const std::string& name) {
      return std::find(kNames.begin(), kNames.end(), name) != kNames.end();
    };
    if (std::all_of(names.begin(), names.end(), is_given)) conditions.push_back(assertion);
  }
  return conditions;
}

/// Guards that pin one size are common, so most points stay near the hints.
Sizes nearby(const Sizes& hints, std::int64_t least, Dice& dice) {
  Sizes point = hints;
  const std::int64_t percent = dice.pick({25, 25, 50, 100});
  for (SymInt& size : point) {
    if (dice.chance(percent))
      size = std::max<std::int64_t>(least, dice.pick({0, 1, 1, 1, 2, 2, 3, 4, 7}));
  }
  return point;
}

/// A refusal without its numbers, which tells how far through its checks a rule got.
std::string wording(const Error& error) {
  std::string text = error.what();
  std::erase_if(text, [](char letter) { return letter < 'a' || letter > 'z'; });
  return text;
}

/// These copy where unbacked sizes leave open whether they could return a view.
bool copies_in_doubt(const RandomCall& call) {
  return mentions(call.op().name(), {".reshape", ".flatten", ".ravel", ".contiguous"});
}

bool is_refusal(const Error& error) {
  return error.kind() == ErrorKind::invalid_argument || error.kind() == ErrorKind::unsupported;
}

}  // namespace

struct SelfCheck::Run {
  /// The arguments and results of all calls.
  Values values;
  Tensor subject;
  std::optional<Error> error;
  /// The calls as they were made, one to a line; only on symbols.
  std::string transcript;
};

SelfCheck::SelfCheck(void (*prepare)(Context&)) : prepare_(prepare) {
  if (prepare_ != nullptr) prepare_(plain_);
}

SelfCheck::Example SelfCheck::random_example(Dice& dice) {
  Example example{dice.pick({0, 1, 1, 2}), {}};
  for (SymInt& hint : example.hints) {
    hint =
        std::max<std::int64_t>(example.least, dice.pick({0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6, 8}));
  }
  if (dice.chance(25)) example.unbacked = dice.next() % (1U << example.hints.size());
  return example;
}

Sizes SelfCheck::Example::declare(ShapeEnv& env) const {
  Sizes symbols;
  for (std::size_t at = 0; at < hints.size(); ++at) {
    const auto hint = ((unbacked >> at) & 1U) != 0 ? std::nullopt : hints.at(at).concrete();
    symbols.at(at) = env.symbol(kNames.at(at), {.min = least, .hint = hint});
  }
  return symbols;
}

SelfCheck::Run SelfCheck::run(Context& context, const Chain& chain, const Sizes& sizes) {
  Run run;
  try {
    for (const RandomCall& call : chain) {
      const Value arguments = call.arguments(sizes, run.subject);
      if (!sizes[0].is_concrete())
        run.transcript += "\n  " + call.op().name() + with_layouts(arguments);
      Values results = flatten(context.call(call.op(), arguments.as_list()));
      // An empty tensor's strides and offset are not promised, and these would show them.
      if (mentions(call.op().name(), {"sym_stride", "sym_storage_offset"})) results.clear();
      for_each_tensor(arguments, [&](const Tensor& tensor) { run.values.emplace_back(tensor); });
      run.values.insert(run.values.end(), results.begin(), results.end());
      if (!results.empty() && results[0].is_tensor()) run.subject = results[0].as_tensor();
    }
  } catch (const Error& error) {
    run.error = error;
  }
  return run;
}

// A climb: a change is kept if the refusal stays the same or is one not met before.
bool SelfCheck::repair_last_call(Chain& chain, const Example& example, std::int64_t attempts,
                                 Dice& dice) {
  constexpr std::int64_t kPatience = 60;
  std::set<std::string> met;
  std::string current;
  RandomCall kept = chain.back();
  for (std::int64_t attempt = 0, stuck = 0; attempt < attempts; ++attempt, ++stuck) {
    const Run trial = run(plain_, chain, example.hints);
    if (!trial.error) return trial.values.size() <= kMostValues;
    if (!is_refusal(*trial.error)) {
      report(std::string("on numbers it throws: ") + trial.error->what(), chain, example);
      return false;
    }
    const std::string refusal = wording(*trial.error);
    if (met.insert(refusal).second) {
      current = refusal;
      stuck = 0;
    }
    if (refusal == current) kept = chain.back();
    if (stuck > kPatience) {
      kept = RandomCall(kept.op(), dice);
      met.clear();
    }
    chain.back() = kept;
    chain.back().mutate(dice);
  }
  return false;
}

bool SelfCheck::compare(const Chain& chain, const Example& example, Dice& dice) {
  const bool has_hints = example.unbacked == 0;
  if (!has_hints && std::any_of(chain.begin(), chain.end(), copies_in_doubt)) return false;
  // Z3 only turns guards into facts, and has its own tests.
  ShapeEnv env({.use_smt = false});
  Context context(env);
  if (prepare_ != nullptr) prepare_(context);
  const Run symbolic = run(context, chain, example.declare(env));
  const Run at_hints = run(plain_, chain, example.hints);
  // Without hints a rule may give up, or assert what only some valid inputs meet.
  if (!has_hints && symbolic.error &&
      (is_refusal(*symbolic.error) || symbolic.error->kind() == ErrorKind::data_dependent)) {
    return false;
  }
  if (symbolic.error || (at_hints.error && has_hints)) {
    const auto says = [](const Run& side) -> std::string {
      return side.error ? side.error->what() : "runs";
    };
    const bool declines = symbolic.error && symbolic.error->kind() == ErrorKind::unsupported;
    const bool both_refuse = symbolic.error && at_hints.error && is_refusal(*symbolic.error);
    if (!declines && !both_refuse) {
      report("on symbols: " + says(symbolic) + "; on numbers: " + says(at_hints), chain, example);
    }
    return false;
  }

  const std::vector<Guard> guards = conditions_of(env);
  bool compared = false;
  for (std::int64_t probe = 0; probe <= kPoints; ++probe) {
    const Sizes numbers = probe == 0 ? example.hints : nearby(example.hints, example.least, dice);
    const Assignment point = assignment_of(numbers);
    std::string fault;
    if (std::all_of(guards.begin(), guards.end(),
                    [&](const Guard& guard) { return accepts(guard.condition, point); })) {
      const Run real = probe == 0 ? at_hints : run(plain_, chain, numbers);
      fault = real.error ? real.error->what() : impossibility(real.values);
      if (fault.empty()) fault = disagreement(plain_env_, symbolic.values, point, real.values);
      compared = true;
      comparisons_ += point != assignment_of(example.hints) ? 1 : 0;
    } else if (probe == 0 && has_hints) {
      fault = "the guards reject the hints";
    }
    if (fault.empty()) continue;
    report("at " + str(point) + ": " + fault, chain, example);
    break;
  }
  return compared;
}

void SelfCheck::report(const std::string& fault, const Chain& chain, const Example& example) {
  ShapeEnv env({.use_smt = false});
  Context context(env);
  if (prepare_ != nullptr) prepare_(context);
  const Run symbolic = run(context, chain, example.declare(env));
  std::string guards;
  for (const Guard& guard : conditions_of(env)) guards += "\n  guard " + guard.text;
  for (const SymbolInfo& symbol : env.symbols()) {
    if (!symbol.spec.hint) guards += "\n  unbacked " + symbol.name;
  }
  faults_.push_back(chain.back().op().name() + ": " + fault + "\n  symbols of at least " +
                    std::to_string(example.least) + ", hints " + str(assignment_of(example.hints)) +
                    symbolic.transcript + guards);
}

std::int64_t SelfCheck::check_operator(const Operator& op, std::int64_t calls, Dice& dice) {
  constexpr std::int64_t kAttempts = 400;
  constexpr std::int64_t kMostStarts = 40;
  const bool has_example = !example_call(op).empty();
  const std::size_t faults_before = faults_.size();
  std::int64_t found = 0;
  Chain chain = {RandomCall(op, dice)};
  for (std::int64_t call = 0; call < calls || (found == 0 && call < kMostStarts); ++call) {
    const Example example = random_example(dice);
    const bool follows_example = has_example && (found == 0 || dice.chance(50));
    if (follows_example) chain.back().follow_example();
    // What keeps an example from running is the hints, which no change of the call mends.
    if (repair_last_call(chain, example, follows_example ? 1 : kAttempts, dice)) {
      found += compare(chain, example, dice) ? 1 : 0;
      // One step away from a valid call is where a missing check shows.
      chain.back().mutate(dice);
      if (faults_.size() == faults_before) compare(chain, example, dice);
    }
    if (faults_.size() > faults_before) break;
    for (std::int64_t step = 0; step < 4; ++step) chain.back().mutate(dice);
    if (dice.chance(50)) chain.back() = RandomCall(op, dice);
  }
  return found;
}

std::int64_t SelfCheck::check_chain(const std::vector<const Operator*>& operators,
                                    std::int64_t length, Dice& dice) {
  constexpr std::int64_t kAttempts = 12;
  const Example example = random_example(dice);
  const std::size_t faults_before = faults_.size();
  Chain chain;
  for (std::int64_t draw = 0; draw < 4 * length && std::ssize(chain) < length; ++draw) {
    chain.emplace_back(*dice.among(operators), dice);
    if (!repair_last_call(chain, example, kAttempts, dice)) chain.pop_back();
  }
  compare(chain, example, dice);
  // The shortest chain that fails ends with the rule at fault.
  for (Chain shorter = chain; faults_.size() > faults_before && shorter.size() > 1;) {
    shorter.pop_back();
    const std::size_t count = faults_.size();
    compare(shorter, example, dice);
    if (faults_.size() > count) faults_.erase(faults_.end() - 2);
  }
  return std::ssize(chain);
}

}  // namespace symshape::test

// An expression in Python's syntax or SymPy's `srepr`.

#include <cmath>
#include <symshape/compile.hpp>

#include "fuzz/oracles.hpp"
#include "fuzz/target.hpp"

namespace symshape::fuzz {
namespace {

struct Sample {
  std::int64_t a, b, n;
  double x;

  Assignment assignment() const { return {{"a", a}, {"b", b}, {"n", n}, {"x", x}}; }
};

constexpr Sample kSamples[] = {
    {7, 3, 8, 0.5}, {0, 0, 2, 0.0}, {-5, 1, 3, -2.5}, {1, 12, 64, 3.0}, {-1, 2, 5, 1.5}};

void declare_samples(ShapeEnv& env) {
  const Sample& hints = kSamples[0];
  env.symbol("a", {.hint = hints.a});
  env.symbol("b", {.min = 0, .hint = hints.b});
  env.symbol("n", {.min = 2, .max = 64, .hint = hints.n});
  env.float_symbol("x", {.hint = hints.x});
}

bool same_number(std::int64_t a, std::optional<std::int64_t> b) { return a == b; }
bool same_number(double a, std::optional<double> b) {
  return b && (a == *b || (std::isnan(a) && std::isnan(*b)));
}

SymValue parse_printed(ShapeEnv& env, const std::string& text) {
  try {
    return parse(env, text);
  } catch (const Error& error) {
    require(error.kind() != ErrorKind::syntax, "printed text parses", error.what());
    throw;
  }
}

template <class Number>
void examine(ShapeEnv& env, Number number) {
  const std::string text = number.str();
  const SymValue again = parse_printed(env, text);
  require(std::holds_alternative<Number>(again), "printing keeps the type", text);
  const Number simple = env.simplify(number);
  const std::vector<Guard> guards = env.recorded_guards();
  for (const Sample& sample : kSamples) {
    const Assignment at = sample.assignment();
    const auto value = all_accept(guards, at) ? evaluate(number, at) : std::nullopt;
    if (!value) continue;
    require(same_number(*value, evaluate(std::get<Number>(again), at)), "printing keeps the value",
            text);
    require(same_number(*value, evaluate(simple, at)), "simplifying keeps the value", simple.str());
  }
}

void examine(ShapeEnv& env, SymBool condition) {
  const std::string text = condition.str();
  const SymValue again = parse_printed(env, text);
  require(std::holds_alternative<SymBool>(again), "printing keeps the type", text);
  const Truth truth = env.known(condition, Effort::built_in);
  const GuardProgram program =
      compile_guards(env, scalar_signature(env), {.extra_guards = {{condition}}});
  for (const Sample& sample : kSamples) {
    const bool holds = accepts(condition, sample.assignment());
    const std::string subject = text + " at " + str(sample.assignment());
    const std::int64_t ints[] = {sample.a, sample.b, sample.n};
    // A power may be too large to compute. Then the order of an `or` decides whether it has to be,
    // and a program may still tell the answer from its sign.
    const bool has_power =
        text.find("**") != std::string::npos || text.find("<<") != std::string::npos;
    const bool compiled = program.accepts({.ints = ints, .floats = {&sample.x, 1}});
    require(compiled == holds || (compiled && has_power), "a compiled guard agrees with evaluation",
            subject);
    require(!holds || has_power || accepts(std::get<SymBool>(again), sample.assignment()),
            "printing keeps the value", subject);
    require(!holds || truth != Truth::no, "what is known is so", subject);
    require(truth != Truth::yes || !accepts(!condition, sample.assignment()), "what is known is so",
            subject);
  }
}

}  // namespace

void fuzz_expression(std::string_view input) {
  ShapeEnv env({.use_smt = false});
  declare_samples(env);
  SymValue value;
  if (!succeeds_or_leaves_no_trace(env, [&] { value = parse(env, input); })) return;
  succeeds([&] { std::visit([&](auto parsed) { examine(env, parsed); }, value); });
}

}  // namespace symshape::fuzz

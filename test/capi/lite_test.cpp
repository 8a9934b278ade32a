// The C API's expressions, scopes and loops, through the layer that is made of nothing else.

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <symshape/lite.hpp>
#include <thread>
#include <unordered_set>

using namespace symshape::lite;

TEST_CASE("an analysis builds, bounds and simplifies without recording anything") {
  Env env;
  const Expr a = env.input("a", 0, 100);
  const Expr d = env.input("d", 0);
  const Expr quotient = select(d == 0, 0, floordiv(a, d));
  CHECK(env.proves(quotient <= a));
  CHECK(env.known(d >= 1).value() == SYMSHAPE_NOT_KNOWN);
  CHECK_FALSE(env.bounds(env.parse("a // d > 1")).ok());
  CHECK(env.guards().value().empty());

  const Bounds doubled = env.bounds(2 * a + 1).value();
  CHECK((doubled.min == 1 && doubled.max == 201));
  CHECK_FALSE(env.bounds(d).value().max.has_value());
  CHECK(env.simplify(truncmod(a, 8)).str() == "a % 8");
  CHECK(truncdiv(env.constant(-7), 2).as_int() == -3);
  CHECK(quotient.substitute({{d, env.constant(2)}}).str() == "a // 2");
  CHECK(quotient.symbols().value().size() == 2);
  CHECK((env.constant(0.5) * 3.0).as_float() == 1.5);
}

TEST_CASE("constants may pass 64 bits") {
  Env env;
  const Expr modulus = env.constant(std::numeric_limits<std::uint64_t>::max()) + 1;
  CHECK(modulus.identical(env.constant(1) << 64));
  CHECK(modulus.op().value() == SYMSHAPE_OP_CONSTANT);
  CHECK_FALSE(modulus.as_int().has_value());
  CHECK(modulus.str() == "18446744073709551616");
}

TEST_CASE("an error passes through all that is built from it, and proves nothing") {
  Env env;
  const Expr n = env.input("n", 1);
  const Expr broken = max(floordiv(n, 0) + 1, n) >= 1;
  CHECK(broken.error().status == SYMSHAPE_ARITHMETIC);
  CHECK(env.known(broken).error().message == broken.error().message);
  CHECK_FALSE(env.proves(broken));
  CHECK(env.prove(broken).verdict() == SYMSHAPE_UNDECIDED);
  CHECK_FALSE(env.assume(broken).ok());
  CHECK_FALSE(walk(broken).ok());
  CHECK((Expr() + n).error().status == SYMSHAPE_MISUSE);
  CHECK((n + Env().input("m")).error().status == SYMSHAPE_MISUSE);
  CHECK((n && n).error().message == "`logical_and` takes conditions");
  CHECK(env.check(n < 1).error().status == SYMSHAPE_CONTRADICTION);
  CHECK(Env(1U << 20).input("n").error().status == SYMSHAPE_INVALID_ARGUMENT);
  CHECK(env.proves(n >= 1));
}

TEST_CASE("an assumption that the facts rule out marks a dead branch") {
  Env env;
  const Expr n = env.input("n", 1);
  {
    const Scope aligned = env.assume(mod(n, 8) == 0);
    CHECK_FALSE(aligned.is_dead());
    const Scope small = env.assume(n < 8);
    CHECK(small.ok());
    CHECK(small.is_dead());
    CHECK(env.check(n >= 64).ok());
  }
  CHECK(env.guards().value().empty());
  CHECK_FALSE(env.proves(n >= 8));
}

TEST_CASE("scopes may end in any order, and after their environment is freed") {
  std::vector<Scope> scopes;
  Env env;
  const Expr n = env.input("n");
  for (const int least : {1, 2, 3}) scopes.push_back(env.assume(n >= least));
  scopes[1].end();
  CHECK(env.proves(n >= 1));
  CHECK_FALSE(env.proves(n >= 2));
  scopes.push_back(env.assume(n >= 4));
  scopes[2].end();
  CHECK(env.proves(n >= 4));
}

TEST_CASE("a trial is undone unless it is committed") {
  Env env;
  const Expr n = env.input("n");
  for (const int least : {9, 5}) {
    Scope trial = env.trial();
    CHECK(env.check(n >= least).ok());
    if (least == 5) CHECK(trial.commit().ok());
  }
  const std::vector<Guard> guards = env.guards().value();
  REQUIRE(guards.size() == 1);
  CHECK(guards[0].condition.identical(n >= 5));
  CHECK(env.assume(n > 7).commit().error().status == SYMSHAPE_MISUSE);
}

TEST_CASE("a callback's scopes end with it, and it cannot end its caller's") {
  struct Shared {
    symshape_scope* outer = nullptr;
    symshape_scope* inner = nullptr;
    symshape_status ending = SYMSHAPE_OK;
  } shared;
  const symshape_callback body = [](symshape_env* env, const symshape_value* inputs,
                                    symshape_value** output, void* data) {
    Shared& with = *static_cast<Shared*>(data);
    with.ending = symshape_scope_end(with.outer);
    symshape_list_item(inputs, 0, output);
    return symshape_assume(env, *output, &with.inner);
  };
  Env env;
  const Expr large = env.input("n") >= 64;
  symshape_value* const items[] = {large.get()};
  symshape_value* inputs = nullptr;
  symshape_value* outputs = nullptr;
  symshape_function* function = nullptr;
  REQUIRE(symshape_trial(env.get(), &shared.outer) == SYMSHAPE_OK);
  REQUIRE(symshape_list(env.get(), items, 1, &inputs) == SYMSHAPE_OK);
  REQUIRE(symshape_function_new(env.get(), body, &shared, &function) == SYMSHAPE_OK);
  CHECK(symshape_function_call(function, inputs, &outputs) == SYMSHAPE_OK);
  CHECK(shared.ending == SYMSHAPE_MISUSE);
  CHECK_FALSE(env.proves(large));
  CHECK(symshape_scope_end(shared.inner) == SYMSHAPE_OK);
  CHECK(symshape_scope_end(shared.outer) == SYMSHAPE_OK);
  symshape_function_free(function);
  symshape_value_free(inputs);
  symshape_value_free(outputs);
}

TEST_CASE("a walk gives the parts from which an expression is built again") {
  Env env;
  const Expr n = env.input("n");
  const Expr index = mod(n + 3, 8) * n;
  CHECK(index.op().value() == SYMSHAPE_OP_MUL);
  CHECK(index.operands().value().at(1).str() == "(n + 3) % 8");

  const Walk steps = walk({index, index < n}).value();
  std::vector<Expr> built;
  for (const Part& part : steps.parts) {
    std::vector<Expr> operands;
    for (const std::size_t operand : part.operands) operands.push_back(built[operand]);
    built.push_back(operands.empty() ? part.value : build(part.op, operands));
  }
  CHECK(built[steps.roots[0]].identical(index));
  CHECK(built[steps.roots[1]].identical(index < n));
  const std::unordered_set<Expr, Hash, Identical> distinct(built.begin(), built.end());
  CHECK(distinct.size() == built.size());
  CHECK(distinct.count(3 + n) == 1);
}

TEST_CASE("text with named parts reads back") {
  Env env;
  Expr rest = env.input("x");
  for (int i = 0; i < 16; ++i) rest = rest - min(3, floordiv(rest, 2));
  const std::string text = env.str_with_parts({rest}).value();
  CHECK(text.size() < 600);
  CHECK(env.parse(text).identical(rest));
}

TEST_CASE("a counterexample, and the fewest conditions") {
  Env env;
  const Expr n = env.input("n", 1);
  const Proof proof = env.prove(mod(n, 4) != 3);
  REQUIRE(proof.verdict() == SYMSHAPE_CONTINGENT);
  CHECK(proof.witness(false, n).as_int().value() % 4 == 3);
  const std::vector<Guard> fewest = env.minimize({n >= 2, mod(n, 8) == 0, n >= 1}).value();
  REQUIRE(fewest.size() == 1);
  CHECK(fewest[0].text == "n % 8 == 0");
}

TEST_CASE("a copy of an environment goes its own way on another thread") {
  Env env;
  const Expr n = env.input("n", 1);
  REQUIRE(env.check(mod(n, 2) == 0).ok());
  Env other = env.copy();
  const Expr m = other.carry(n);
  bool learnt = false;
  std::thread([&] { learnt = other.check(m >= 3).ok() && other.proves(m >= 4); }).join();
  CHECK(learnt);
  CHECK_FALSE(env.proves(n >= 4));
}

TEST_CASE("a nest simplifies and bounds an index") {
  Env env;
  const Expr n = env.input("n", 1);
  Nest outer(env);
  const Expr i = outer.loop("i", n);
  Nest nest = outer;
  const Expr j = nest.loop("j", 8);
  const Expr flat = 8 * i + j;
  CHECK(nest.simplify(mod(flat, 8) * n + floordiv(flat, 8)).identical(j * n + i));
  CHECK(nest.bounds(flat).value().max.value().str() == "8 * n - 1");
  CHECK(nest.bounds(flat, {j}).value().min.value().identical(8 * i));
  CHECK(nest.bounds(flat, {}).value().max.value().identical(flat));
  CHECK(nest.stride(flat, i).value().value().as_int() == 8);
  CHECK_FALSE(nest.stride(floordiv(i, 2), i).value().has_value());
  CHECK(nest.fits(flat).str() == "n <= 268435456");
  CHECK(nest.assume(j < 4).ok());
  CHECK(nest.proves(flat < 8 * n - 4));
  CHECK(outer.simplify(j).error().status == SYMSHAPE_MISUSE);
}

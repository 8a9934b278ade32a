#include <limits>
#include <symshape/compile.hpp>

#include "runtime/program.hpp"
#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/records.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

/// For a contiguous `x` of `rows` by 5, and a scalar `k`. Its environment is gone.
GuardProgram matrix_program(std::vector<std::shared_ptr<const Predicate>> predicates = {}) {
  Trace trace;
  const Source x = Source::named("x");
  const SymInt rows = trace.size("rows", 16, x.size(0));
  const SymInt columns = trace.size("columns", 5, x.size(1));
  trace.env.bind(x.stride(0), columns);
  trace.env.bind(x.stride(1), 1);
  const ShapeEnv::Origin origin(trace.env, "view");
  trace.guard("rows % 8 == 0");
  return compile_guards(trace.env, {.tensors = {{x, 2, 7}}, .ints = {{Source::named("k"), 3}}},
                        {.outputs = {rows * columns, 4}, .predicates = std::move(predicates)});
}

RecordedCall matrix(std::int64_t rows, std::int64_t columns) {
  return {{{{rows, columns}, {columns, 1}, 0, 7}}, {3}};
}

/// One program as machine code, where there is such, and one that is interpreted.
std::vector<GuardProgram> both_forms(ShapeEnv& env, const Signature& signature,
                                     CompileOptions options = {}) {
  const GuardProgram translated = compile_guards(env, signature, options);
  options.machine_code = false;
  return {translated, compile_guards(env, signature, options)};
}

std::string why_not(const GuardProgram& program, const RecordedCall& call) {
  const std::optional<GuardFailure> failure = program.explain(call);
  CHECK(program.accepts(call) == !failure);
  return failure ? failure->str() : "accepted";
}

}  // namespace

TEST_CASE("a program outlives its environment, binds the symbols and computes the outputs") {
  const GuardProgram program = matrix_program();
  std::int64_t symbols[2];
  std::int64_t outputs[2];
  REQUIRE(program.run(matrix(24, 3), symbols, outputs));
  CHECK(TextLines(program.symbols()) == TextLines{"rows", "columns"});
  CHECK(symbols[0] == 24);
  CHECK(symbols[1] == 3);
  CHECK(outputs[0] == 72);
  CHECK(outputs[1] == 4);
  CHECK_FALSE(program.run(matrix(25, 3), symbols, outputs));
  CHECK(program.run(matrix(8, kLargest), symbols));
  CHECK(error_kind_of([&] { program.run(matrix(8, kLargest), symbols, outputs); }) == "arithmetic");
  CHECK(error_kind_of([&] { program.run(matrix(8, 2), {symbols, 1}); }) == "invalid_argument");
}

TEST_CASE("a failure names the guard, its origin and the values") {
  const GuardProgram program = matrix_program();
  CHECK(why_not(program, matrix(8, 2)) == "accepted");
  CHECK(why_not(program, matrix(12, 2)) ==
        "x.size(0) % 8 == 0 (from view) fails at x.size(0) = 12");
  CHECK(why_not(program, matrix(8, 1)) ==
        "x.size(1) >= 2 (from the declared bounds) fails at x.size(1) = 1");
  CHECK(why_not(program, {{{{8, 2}, {3, 1}, 0, 7}}, {3}}) ==
        "x.stride(0) == x.size(1) fails at x.stride(0) = 3, x.size(1) = 2");
  CHECK(why_not(program, {{{{8, 2}, {2, 2}, 0, 7}}, {3}}) ==
        "x.stride(1) == 1 fails at x.stride(1) = 2");
  CHECK(why_not(program, {{{{8}, {1}, 0, 7}}, {3}}) == "x.dim() == 2 fails at x.dim() = 1");
  CHECK(why_not(program, {{{{8, 2}, {2, 1}, 0, 6}}, {3}}) == "x has tag 7 fails at tag = 6");
  CHECK(why_not(program, {matrix(8, 2).tensors, {4}}) == "k == 3 fails at k = 4");
  CHECK(why_not(program, ints({3})) ==
        "at least 1 tensors, 1 ints and 0 floats fails at 0 tensors, 1 ints and 0 floats");
}

TEST_CASE("each number of each tensor is checked, whatever its rank and its neighbours") {
  ShapeEnv env;
  Signature signature;
  RecordedCall call;
  for (std::int32_t i = 0; i < 21; ++i) {
    const Source x = Source::named("x").item(i);
    const std::int32_t rank = i % 7;
    RecordedTensor& tensor = call.tensors.emplace_back();
    for (std::int32_t dim = 0; dim < rank; ++dim) {
      env.bind(x.size(dim), tensor.sizes.emplace_back(2 + dim));
      env.bind(x.stride(dim), tensor.strides.emplace_back(i < 14 ? 1 : kLargest - 9));
    }
    env.bind(x.storage_offset(), 0);
    signature.tensors.push_back({x, rank, tensor.tag = i % 3 == 0 ? 0 : 0x80000000 - i % 2});
  }
  const std::vector<GuardProgram> programs = both_forms(env, signature);
  for (const GuardProgram& program : programs) CHECK(why_not(program, call) == "accepted");
  const auto rejects_change = [&](auto& number) {
    ++number;
    for (const GuardProgram& program : programs) CHECK(why_not(program, call) != "accepted");
    --number;
  };
  for (RecordedTensor& tensor : call.tensors) {
    for (std::int64_t& size : tensor.sizes) rejects_change(size);
    for (std::int64_t& stride : tensor.strides) rejects_change(stride);
    rejects_change(tensor.offset);
    rejects_change(tensor.tag);
  }
}

TEST_CASE("a host's predicate is asked after the numbers") {
  int asked = 0;
  const GuardProgram program = matrix_program({std::make_shared<Predicate>(
      Predicate{"grad mode is off", "the call", [&](const Call&) { return ++asked < 0; }})});
  CHECK_FALSE(program.accepts(matrix(9, 2)));
  CHECK(asked == 0);
  CHECK(why_not(program, matrix(8, 2)) == "grad mode is off (from the call) fails");
}

TEST_CASE("a signature must supply all that the guards read") {
  Trace trace;
  const Source x = Source::named("x");
  const SymInt n = trace.size("n", 4, x.size(1));
  CHECK(error_of([&] {
          compile_guards(trace.env, {.tensors = {{x, 1}}});
        }) == "invalid_argument: the signature does not supply `x.size(1)`");
  trace.env.bind(Source::named("length"), n);
  const GuardProgram through_binding =
      compile_guards(trace.env, {.ints = {{}, {Source::named("length")}}});
  CHECK(through_binding.accepts(ints({0, 2})));
  CHECK_FALSE(through_binding.accepts(ints({2, 1})));
}

TEST_CASE("run-time assertions compile like guards") {
  Trace trace;
  trace.size("n", 8);
  trace.count("u");
  trace.check("u <= n");
  const GuardProgram asserts = compile_asserts(trace.env, scalar_signature(trace.env, true));
  CHECK(asserts.accepts(ints({8, 8})));
  CHECK_FALSE(asserts.accepts(ints({8, 9})));
  CHECK_FALSE(asserts.accepts(ints({8, -1})));
}

TEST_CASE("a false guard rejects, even if a binding shares its constant") {
  ShapeEnv env;
  env.bind(Source::named("k"), 0);
  CHECK_FALSE(compile_guards(env, scalar_signature(env), {{{false}}}).accepts(ints({0})));
}

TEST_CASE("division by a constant is exact on both sides of 32 bits") {
  constexpr std::int64_t kEdge = std::int64_t{1} << 32;
  for (const std::int64_t divisor :
       {std::int64_t{3}, std::int64_t{641}, kEdge - 1, kEdge + 1, kLargest}) {
    ShapeEnv env;
    const SymInt n = env.symbol("n", {.hint = 0});
    const GuardProgram program = compile_guards(env, scalar_signature(env),
                                                {.outputs = {floordiv(n, divisor), n % divisor}});
    for (const std::int64_t value :
         {-kLargest - 1, -kEdge, divisor - 1, divisor, kEdge - 2, kEdge - 1, kEdge, kLargest}) {
      std::int64_t outputs[2];
      REQUIRE(program.run(ints({value}), {}, outputs));
      CHECK(floordiv(SymInt(value), divisor).is(outputs[0]));
      CHECK((SymInt(value) % divisor).is(outputs[1]));
    }
  }
}

TEST_CASE("machine code divides by any constant as Python does, up to the ends of 64 bits") {
  for (const std::int64_t divisor : {std::int64_t{3}, std::int64_t{7}, std::int64_t{641},
                                     (std::int64_t{1} << 32) + 1, kLargest - 1, kLargest}) {
    ShapeEnv env;
    const SymInt n = env.symbol("n", {.hint = 0});
    const SymInt quotient = env.symbol("quotient", {.hint = 0});
    const SymInt rest = env.symbol("rest", {.hint = 0});
    const GuardProgram program = compile_guards(
        env, scalar_signature(env), {{{floordiv(n, divisor) == quotient}, {n % divisor == rest}}});
    const std::int64_t last = kLargest / divisor * divisor;
    for (const std::int64_t value : {-kLargest - 1, -last, 1 - last, -divisor, std::int64_t{-1},
                                     divisor - 1, divisor, last - 1, last, kLargest}) {
      const std::int64_t whole = floordiv(SymInt(value), divisor).concrete().value();
      const std::int64_t left = (SymInt(value) % divisor).concrete().value();
      CHECK(program.accepts(ints({value, whole, left})));
      CHECK(!program.accepts(ints({value, whole, left - 1})));
    }
  }
}

TEST_CASE("a shift by any count gives Python's answer") {
  const auto accepts_at = [](std::string_view guard, std::int64_t a, std::int64_t b) {
    Trace trace;
    for (const char* name : {"a", "b"}) trace.env.symbol(name, {.hint = 0});
    return compile_guards(trace.env, scalar_signature(trace.env), {{{trace(guard)}}})
        .accepts(ints({a, b}));
  };
  for (const std::int64_t count : {std::int64_t{70}, std::int64_t{20'000}, kLargest}) {
    CAPTURE(count);
    CHECK(accepts_at("a >> b == 0", 5, count));
    CHECK(accepts_at("a >> b == -1", -5, count));
    CHECK(accepts_at("a << b == 0", 0, count));
    CHECK(accepts_at("(a << b) + a > b", 5, count));
    CHECK(accepts_at("min(a << b, 7) < -b", -5, count));
    CHECK(accepts_at("a % (1 << b) + a // 3 ** b == 5", 5, count));
    CHECK_FALSE(accepts_at("a << b < 100", 5, count));
    CHECK_FALSE(accepts_at("3 ** b <= 1 << b", 5, count));
  }
  CHECK_FALSE(accepts_at("a >> b == 0", 0, -1));
}

TEST_CASE("a program of thousands of instructions still runs") {
  Trace trace;
  const SymInt n = trace.size("n", 8);
  CompileOptions options;
  for (int i = 0; i < 3000; ++i) options.extra_guards.push_back({n != 10 + 2 * i});
  const GuardProgram program = compile_guards(trace.env, scalar_signature(trace.env), options);
  std::int64_t value = 0;
  CHECK(program.run(ints({11}), {&value, 1}));
  CHECK(value == 11);
  CHECK_FALSE(program.accepts(ints({6008})));
}

TEST_CASE("a program agrees with evaluation, on overflow and division by zero too") {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    RandomTrees trees(seed);
    const Tree guards[] = {trees.condition(4), trees.condition(2)};
    CAPTURE(guards[0].text());
    CAPTURE(guards[1].text());
    Trace trace;
    for (const char* name : {"a", "b", "c"}) trace.env.symbol(name, {.hint = 0});
    const std::vector<GuardProgram> programs =
        both_forms(trace.env, scalar_signature(trace.env),
                   {{{trace(guards[0].text())}, {trace(guards[1].text())}}});
    for (int sample = 0; sample < 20; ++sample) {
      NamedValues point = trees.point();
      RecordedCall call;
      for (auto& [name, value] : point) call.ints.push_back((value = value.small()).small());
      const bool expected = guards[0].value(point) == 1 && guards[1].value(point) == 1;
      for (const GuardProgram& program : programs) REQUIRE(program.accepts(call) == expected);
      REQUIRE(programs[0].explain(call).has_value() != expected);
    }
  }
}

TEST_CASE("a guard that a value is some number accepts that number alone") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    RandomTrees trees(seed, {.huge_constants = seed % 2 == 0});
    const Tree value = trees.integer(3);
    CAPTURE(value.text());
    Trace trace;
    for (const char* name : {"a", "b", "c", "wanted"}) trace.env.symbol(name, {.hint = 0});
    const std::vector<GuardProgram> programs = both_forms(
        trace.env, scalar_signature(trace.env), {{{trace("(" + value.text() + ") == wanted")}}});
    for (int sample = 0; sample < 20; ++sample) {
      NamedValues point = trees.point();
      RecordedCall call;
      for (auto& [name, number] : point) call.ints.push_back((number = number.small()).small());
      const std::optional<detail::Integer> expected = value.value(point);
      if (!expected || !expected->is_small()) continue;
      for (const std::int64_t flipped : {0, 1}) {
        call.ints.resize(3);
        call.ints.push_back(expected->small() ^ flipped);
        for (const GuardProgram& program : programs)
          REQUIRE(program.accepts(call) == (flipped == 0));
      }
    }
  }
}

#ifdef SYMSHAPE_MACHINE_CODE
TEST_CASE("integer guards become machine code, unless the host says no") {
  Trace trace;
  trace.size("n", 8);
  trace.guard("n * n % 7 == 1");
  const std::vector<GuardProgram> programs = both_forms(trace.env, scalar_signature(trace.env));
  CHECK((runtime::ProgramAccess::program(programs[0]).machine_code.function != nullptr));
  CHECK((runtime::ProgramAccess::program(programs[1]).machine_code.function == nullptr));
}
#endif

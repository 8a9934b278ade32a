#include <cmath>
#include <symshape/compare.hpp>
#include <symshape/compile.hpp>
#include <symshape/stored.hpp>

#include "support/command.hpp"
#include "support/errors.hpp"
#include "support/paths.hpp"
#include "support/records.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

void trace_model(Trace& trace, std::int64_t hint = 24, std::string_view origin = "view") {
  const Source x = Source::local("x");
  const SymInt rows = trace.size("rows", hint, x.size(0));
  trace.env.float_symbol("scale", {.min = 0.1, .max = INFINITY, .hint = 0.5});
  trace.env.bind(x.stride(0), 2 * rows);
  const ShapeEnv::Origin scope(trace.env, origin);
  trace.env.unbacked("kept", {.min = 0, .max = rows});
  trace.env.unbacked("huge", {.max = trace.env.parse_int("2**70")});
  trace.guard("rows % 8 == 0 and scale < 2.0");
  trace.check("kept != 1");
}

std::string fixture() { return read_file(project_file("test/data/stored/version1.json")); }

std::string refusal_with(const std::string& from, const std::string& to) {
  std::string text = fixture();
  REQUIRE(contains(text, from));
  return error_of([&] { from_stored(text.replace(text.find(from), from.size(), to)); });
}

}  // namespace

TEST_CASE("the same calls give the same bytes, and loading keeps them") {
  Trace one;
  Trace other;
  trace_model(one);
  trace_model(other);
  const TempFile file;
  save(one.env, file.path());
  CHECK(file.read() == to_stored(other.env));
  CHECK(stable_hash(*load(file.path())) == stable_hash(one.env));
  CHECK(to_stored(*load(file.path())) == file.read());
}

TEST_CASE("the hash ignores hints and origins, and nothing else") {
  Trace one;
  Trace other;
  trace_model(one);
  trace_model(other, 32, "reshape \xff");
  CHECK(stable_hash(one.env) == stable_hash(other.env));
  CHECK(stable_hash(one.env) == stable_hash(*from_stored(to_stored(other.env))));
  CHECK(stable_hash(one.env) != stable_hash(one.env, {{one("rows <= 64")}}));
  other.check("kept != 2");
  CHECK(stable_hash(one.env) != stable_hash(other.env));
  other.size("\xff", 2);
  CHECK(error_kind_of([&] { to_stored(other.env); }) == "invalid_argument");
}

TEST_CASE("a file of version 1 keeps opening") {
  const std::unique_ptr<ShapeEnv> env = load(project_file("test/data/stored/version1.json"));
  CHECK(contains(fixture(), stable_hash(*env)));
  CHECK(env->known(env->parse_bool("kept <= rows and kept != 1 and huge <= 2**70")) == Truth::yes);
  const GuardProgram program = compile_guards(*env, scalar_signature(*env));
  CHECK(program.accepts(RecordedCall{{}, {8, 16}, {0.1}}));
  CHECK_FALSE(program.accepts(RecordedCall{{}, {8, 8}, {0.1}}));
  CHECK_FALSE(program.accepts(RecordedCall{{}, {12, 24}, {0.1}}));
  CHECK_FALSE(program.accepts(RecordedCall{{}, {8, 16}, {0.05}}));
}

TEST_CASE("a file of version 2 has inputs without hints, which compiled guards read") {
  Trace trace;
  trace.env.input("batch", {.min = 0, .source = Source::named("x").size(0)});
  trace.size("width", 8);
  trace.check("batch % 4 == 0");
  trace.env.guard_layout(trace("width > 3"));
  const std::string path = project_file("test/data/stored/version2.json");
  const std::unique_ptr<ShapeEnv> env = load(path);
  CHECK(to_stored(*env) == to_stored(trace.env));
  CHECK(to_stored(*env) == read_file(path));
  CHECK(texts(env->size_guards()) == TextLines{"batch % 4 == 0"});
  const GuardProgram program = compile_guards(*env, scalar_signature(*env));
  CHECK(program.accepts(RecordedCall{{}, {12, 8}, {}}));
  CHECK_FALSE(program.accepts(RecordedCall{{}, {13, 8}, {}}));
  CHECK_FALSE(program.accepts(RecordedCall{{}, {-4, 8}, {}}));
}

TEST_CASE("a damaged, foreign or newer file gets a clear error") {
  CHECK(refusal_with("% 8", "% 4") ==
        "invalid_file: the stored environment is damaged: its content does not match its hash");
  CHECK(contains(refusal_with("\"version\": 1", "\"version\": 3"), "has version 3"));
  CHECK(contains(refusal_with("symshape-env", "other"), "no stored environment"));
  CHECK(contains(refusal_with("\"guards\"", "\"guard\""), "damaged"));
  CHECK(contains(refusal_with("\"hint\": 24", "\"hint\": 1"), "below its minimum"));
  const std::string text = fixture();
  for (std::size_t size = 0; size + 2 < text.size(); size += 7) {
    CHECK(error_kind_of([&] { from_stored(text.substr(0, size)); }) == "invalid_file");
  }
}

TEST_CASE("variants are compared by their sources, with witnesses") {
  const Source size = Source::named("x").size(0);
  Trace eights;
  Trace evens;
  Trace three;
  eights.size("a", 8, size);
  eights.guard("a % 8 == 0");
  evens.size("b", 6, size);
  evens.guard("b % 2 == 0");
  three.env.bind(size, 3);
  const Comparison comparison = compare({&eights.env, &evens.env, &three.env}, {.min_size = 2});
  REQUIRE(comparison.pairs.size() == 3);
  const Comparison::Pair& nested = comparison.pairs[0];
  CHECK(nested.first_implies_second.truth == Truth::yes);
  CHECK(nested.second_implies_first.truth == Truth::no);
  CHECK(nested.second_implies_first.witness == Assignment{{"x.size(0)", 2}});
  CHECK(nested.overlap.witness == Assignment{{"x.size(0)", 8}});
  CHECK(comparison.pairs[2].overlap.truth == Truth::no);
  CHECK(comparison.covered.witness == Assignment{{"x.size(0)", 5}});

  Trace odds;
  odds.size("c", 7, size);
  odds.guard("c % 2 == 1");
  CHECK(compare({&evens.env, &odds.env}, {.min_size = 2}).covered.truth == Truth::yes);
  CHECK(compare({&evens.env, &odds.env}).covered.truth == Truth::no);
}

TEST_CASE("a variant does not cover an input at which its guard divides by zero") {
  Trace trace;
  trace.env.symbol("n", {.hint = 3});
  trace.guard("7 % n < 100");
  CHECK(compare({&trace.env}).covered.witness == Assignment{{"n", 0}});
}

TEST_CASE("variants that may differ in rank are not said to imply each other") {
  const Source x = Source::named("x");
  Trace vector;
  Trace matrix;
  vector.size("n", 8, x.size(0));
  matrix.size("n", 8, x.size(0));
  matrix.size("m", 8, x.size(1));
  const std::vector<ShapeEnv*> variants{&vector.env, &matrix.env};
  CHECK(compare(variants).pairs[0].second_implies_first.truth == Truth::unknown);
  CHECK(compare(variants).pairs[0].overlap.truth == Truth::unknown);

  const Comparison told = compare(
      variants, {.min_size = 2, .signatures = {{.tensors = {{x, 1}}}, {.tensors = {{x, 2}}}}});
  CHECK(told.pairs[0].second_implies_first.truth == Truth::no);
  CHECK(told.pairs[0].overlap.truth == Truth::no);
  CHECK(told.covered.truth == Truth::yes);

  const Comparison tagged =
      compare({&vector.env, &vector.env},
              {.signatures = {{.tensors = {{x, 1, 7}}}, {.tensors = {{x, 1, 8}}}}});
  CHECK(tagged.pairs[0].overlap.truth == Truth::no);
}

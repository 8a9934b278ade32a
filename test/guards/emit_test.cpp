#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <symshape/compile.hpp>

#include "support/command.hpp"
#include "support/errors.hpp"
#include "support/random_expression.hpp"
#include "support/records.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();

/// Gathers emitted functions and calls of them into one C and one Python program. Each prints a
/// digit for each call, which must be the guard program's answer. The C may instead print `?` for
/// numbers that are too large, and must then not accept.
class Emitted {
 public:
  void add(ShapeEnv& env, const Signature& signature, const std::vector<RecordedCall>& calls) {
    const std::string name = "guards" + std::to_string(labels_.size());
    c_ += emit_c(env, signature, name);
    python_ += emit_python(env, signature, name);
    const GuardProgram program = compile_guards(env, signature);
    for (const RecordedCall& call : calls) {
      expected_ += program.accepts(call) ? '1' : '0';
      labels_.push_back(fmt::format("{} at {} {}", texts(env.guards()), call.ints, call.floats));
      add_call(name, call);
    }
  }

  /// Gives the digits of the C.
  std::string run() const {
    CHECK(contains(expected_, "0"));
    CHECK(contains(expected_, "1"));
    const TempFile c(c_ + "#include <stdio.h>\n" + kHelpers + "int main(void) {\n" + c_calls_ +
                     "}\n");
    const TempFile binary;
    const std::string digits =
        output_of(fmt::format("cc -std=c99 -Wall -Wextra -Werror -x c {0} -o {1} -lm && {1}",
                              shell_quoted(c.path()), shell_quoted(binary.path())));
    compare(digits);
    CHECK(std::ranges::count(digits, '?') * 3 <= std::ssize(digits));
    const TempFile python(python_ + "\n" + python_calls_);
    compare(output_of("python3 " + shell_quoted(python.path())));
    return digits;
  }

 private:
  static constexpr const char* kHelpers =
      "#define SHOW(f, ...) putchar(\"?0!!!1\"[f##_verdict(__VA_ARGS__) + 1 + 3 * "
      "f(__VA_ARGS__)])\n"
      "static inline double real(uint64_t bits) {\n"
      "  return (union { uint64_t bits; double value; }){bits}.value;\n}\n";

  static std::string c_ints(const std::vector<std::int64_t>& values) {
    std::string text = "(int64_t[]){";
    for (const std::int64_t value : values)
      text += fmt::format("(int64_t){}u, ", static_cast<std::uint64_t>(value));
    return text + "0}";
  }

  void add_call(const std::string& name, const RecordedCall& call) {
    std::string c_tensors, c_floats, python_tensors, python_floats;
    for (const RecordedTensor& t : call.tensors) {
      c_tensors += fmt::format("{{{}, {}, {}, {}, {}}}, ", c_ints(t.sizes), c_ints(t.strides),
                               t.offset, t.sizes.size(), t.tag);
      python_tensors += fmt::format("({}, {}, {}, {}), ", t.sizes, t.strides, t.offset, t.tag);
    }
    for (const double value : call.floats) {
      c_floats += fmt::format("real({}u), ", std::bit_cast<std::uint64_t>(value));
      python_floats += fmt::format("float('{}'), ", value);
    }
    c_calls_ +=
        fmt::format("  SHOW({}, (symshape_tensor[]){{{}{{0}}}}, {}, (double[]){{{}real(0)}});\n",
                    name, c_tensors, c_ints(call.ints), c_floats);
    python_calls_ += fmt::format("print(int({}([{}], {}, [{}])), end='')\n", name, python_tensors,
                                 call.ints, python_floats);
  }

  static std::string output_of(const std::string& command) {
    const TempFile out;
    const int status =
        std::system(("(" + command + ") >" + shell_quoted(out.path()) + " 2>&1").c_str());
    CAPTURE(out.read().substr(0, 2000));
    REQUIRE(status == 0);
    return out.read();
  }

  void compare(const std::string& answers) const {
    REQUIRE(answers.size() == expected_.size());
    for (std::size_t i = 0; i < answers.size(); ++i) {
      CAPTURE(labels_[i]);
      if (answers[i] != '?') CHECK(answers[i] == expected_[i]);
    }
  }

  std::string c_, c_calls_, python_, python_calls_, expected_;
  std::vector<std::string> labels_;
};

}  // namespace

TEST_CASE("emitted C and Python agree with the guard program on random integer guards") {
  Emitted emitted;
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    RandomTrees trees(seed);
    Trace trace({.use_smt = false});
    for (const char* name : {"a", "b", "c"})
      trace.env.symbol(name, {.hint = trees.random.between(1, 5)});
    if (error_kind_of([&] { trace.guard(trees.condition(4).text()); }) != "no error") continue;
    std::vector<RecordedCall> calls(12);
    for (RecordedCall& call : calls) {
      for (int i = 0; i < 3; ++i) {
        call.ints.push_back(trees.random.one_in(3) ? static_cast<std::int64_t>(trees.random.next())
                                                   : trees.random.value().small());
      }
    }
    emitted.add(trace.env, scalar_signature(trace.env), calls);
  }
  emitted.run();
}

TEST_CASE("emitted C and Python agree with the guard program on floats") {
  Emitted emitted;
  Random random(1);
  for (const char* guard : {"x * y + x > 1.0",
                            "x // y == 9.0 or x % y < 0.5",
                            "math.sqrt(x) <= y",
                            "x ** y < 8.0",
                            "a < x",
                            "x <= a * b",
                            "a == x or a > y",
                            "round(x) % 2 == 0",
                            "math.floor(x * a) % 7 >= b % 7",
                            "math.ceil(a / b) * b - a < 2",
                            "int(a * a * a / b) % 2 == 0",
                            "int(float(a * b)) <= a * b",
                            "min(x, y) < max(-x, abs(y))",
                            "x / y - 1.0 != y",
                            "b / a**17 * 2.0**1000 * 2.0**70 % 1.0 < 0.5",
                            "a**18 / b > 0.0",
                            "(x if a > b else y) > 0.5",
                            "math.log2(x) < math.exp(y)",
                            "math.acos(y / 2) > math.tan(x)",
                            "round(x / 3, 2) == 0.83",
                            "math.copysign(1, x) > y",
                            "b == 0 or a % b == 0",
                            "a >> b == 0"}) {
    Trace trace({.use_smt = false});
    for (const char* name : {"a", "b"}) trace.env.symbol(name, {.hint = 3});
    for (const char* name : {"x", "y"}) trace.env.float_symbol(name, {.hint = 1.5});
    trace.guard(guard);
    std::vector<RecordedCall> calls(50);
    for (RecordedCall& call : calls) {
      for (int i = 0; i < 2; ++i) {
        call.ints.push_back(random.pick<std::int64_t>(
            {0, 1, -3, 7, (1LL << 53) + 1, kMost, -kMost - 1, 3 * (1LL << 60) + 5}));
        call.floats.push_back(random.pick<double>(
            {0.0, -0.0, 0.1, 1.0, 2.5, -3.5, 0x1p53, 0x1p63, -1e300, INFINITY, NAN}));
      }
    }
    emitted.add(trace.env, scalar_signature(trace.env), calls);
  }
  emitted.run();
}

TEST_CASE("emitted C says when 64 bits are too few, but not for a division that is protected") {
  Trace trace({.use_smt = false});
  for (const char* name : {"a", "b"}) trace.env.symbol(name, {.hint = 1});
  trace.guard("b == 0 or a * a // b >= 1");
  Emitted emitted;
  emitted.add(trace.env, scalar_signature(trace.env),
              {ints({3, 2}), ints({3, 20}), ints({3, 0}), ints({1LL << 32, 2})});
  CHECK(emitted.run() == "101?");
}

TEST_CASE("emitted code reads tensors, and keeps users' text as data") {
  const std::string awkward = "x\n*/ 'no code' \"\"\" ?\?/ \\";
  const Source x = Source::named(awkward);
  Trace trace;
  const SymInt rows = trace.size("größe", 16, x.size(0));
  trace.env.bind(x.size(1), 4);
  trace.env.bind(x.stride(0), rows * rows - 252);
  trace.env.bind(x.storage_offset(), 0);
  const std::string two_lines = awkward + "\n" + awkward;
  const ShapeEnv::Origin origin(trace.env, two_lines);
  trace.env.guard(rows % 8 == 0);
  const Signature signature{.tensors = {{}, {x, 2, 9}}, .ints = {{Source::local(awkward), 1}}};
  std::vector<RecordedCall> calls;
  for (const RecordedTensor& tensor : std::vector<RecordedTensor>{{{16, 4}, {4, 77}, 0, 9},
                                                                  {{16, 5}, {4, 1}, 0, 9},
                                                                  {{24, 4}, {4, 1}, 0, 9},
                                                                  {{1LL << 32, 4}, {-252, 1}, 0, 9},
                                                                  {{16, 4}, {4, 1}, 1, 9},
                                                                  {{16, 4}, {4, 1}, 0, 8},
                                                                  {{16}, {4}, 0, 9}}) {
    for (const std::int64_t flag : {0, 1}) calls.push_back({{{}, tensor}, {flag}});
  }
  Emitted emitted;
  emitted.add(trace.env, signature, calls);
  emitted.run();
  CHECK(error_kind_of([&] { emit_c(trace.env, signature, "f(); int g"); }) == "invalid_argument");
  CHECK(error_kind_of([&] { emit_python(trace.env, signature, "len"); }) == "invalid_argument");
}

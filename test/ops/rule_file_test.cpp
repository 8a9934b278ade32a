#include <doctest/doctest.h>

#include <symshape/contents.hpp>
#include <symshape/registry.hpp>
#include <symshape/rule_file.hpp>

#include "support/encodings.hpp"
#include "support/ops.hpp"
#include "support/paths.hpp"

namespace symshape::test {
namespace {

struct Written : Calls {
  explicit Written(const std::string& rules = "") {
    parse_rules(context.registry(), "version 1\n" + rules, "my.rules");
  }
  SymInt n = symbol("n", 6);
};

/// What `expression` gives for `x: float32[n, 3, 4]`, `k = n` and `none = None`.
std::string value_in_rule(const std::string& expression, const std::string& type = "SymInt") {
  Written rules("my::f(Tensor x, SymInt k, int? none=None) -> " + type + "\n return " + expression);
  return rules.context.call("my.f", {tensor({rules.n, 3, 4}), rules.n}).str();
}

std::string first_line_of_refusal(const std::string& rules) {
  const std::string error = error_of([&] { Written written(rules); });
  return error.substr(0, error.find('\n'));
}

std::string repeated_text(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

TEST_CASE("a rule file of version 1 gives sizes, dtypes, guards and costs") {
  Written rules;
  load_rules(rules.context.registry(), project_file("test/data/stored/version1.rules"));
  const Operator& op = rules.context.registry().at("demo.pair_max.indexed");
  const Values arguments = op.bind(Values{tensor({3, rules.n}), tensor({1}, DType::float64)});
  const Value result = rules.context.call(op, arguments);
  CHECK(result.str() == "[float64[3, n // 2], int64[3, n // 2]]");
  CHECK(rules.guards() == Lines{"n % 2 == 0"});
  CHECK(rules.context.flops(op, arguments, result)->str() == "3 * (n // 2)");

  const Tensor kept = rules.context.call("demo.keep", {tensor({rules.n})}).as_tensor();
  CHECK(kept.str() == "bool[u0]");
  CHECK(rules.env.known(kept.size(0) <= rules.n) == Truth::yes);
  CHECK(rules.context.registry().at("demo.keep").traits().data_dependent);

  const Tensor x = tensor({rules.n, 2});
  CHECK(rules.context.call("demo.bump", {x, list({}), 1}).str() == "float32[2]");
  CHECK(x.version() == 1);
}

TEST_CASE("a rule's expressions mean what they do in Python") {
  CHECK(value_in_rule("2 + 3 * -2 ** 2 - 7 // 2 % 2") == "-11");
  CHECK(value_in_rule("2 ** 3 ** 2 - (1 - 2 - 3)") == "516");
  CHECK(value_in_rule("math.ceil(x.size(-1) / 3) + int(2.5e0) + x.ndim") == "7");
  CHECK(value_in_rule("prod(x.shape[1:]) * sum([]) + max(x.shape[1:]) + min(1, k)") == "5");
  CHECK(value_in_rule("select(k > 8, 8, k + 1)") == "8 if n >= 9 else n + 1");
  CHECK(value_in_rule("1 if none is not None and none > 0 else len(x.shape[-9:2])") == "2");
  CHECK(value_in_rule("x.dtype not in [float16, torch.bfloat16] and 1 < 2 <= 2 != 3", "bool") ==
        "True");
  CHECK(value_in_rule("(none or 7) + (k or 7) + (k and 2)") == "n + 9");
  CHECK(value_in_rule("[] or x.shape", "SymInt[]") == "[n, 3, 4]");
  CHECK(value_in_rule("not x.shape[1:] == (3, 4) or 'a' == \"b\"", "bool") == "False");
  CHECK(value_in_rule("[x.size(x.dim() - 1 - k) for k in range(2)] + [k] * 2", "SymInt[]") ==
        "[4, 3, n, n]");
  CHECK(value_in_rule("broadcast_shapes(x.shape, [2, 1, 1, 4])", "SymInt[]") == "[2, n, 3, 4]");
  CHECK(value_in_rule("x.stride()", "SymInt[]") == "[12, 4, 1]");
}

TEST_CASE("a branch guards, and `or` protects its second operand") {
  Written rules(R"(
my::f(SymInt a, SymInt b) -> SymInt
    require b == 0 or a % b == 0
    return a if a > 4 else 0)");
  const SymInt b = rules.symbol("b", 0, 0);
  CHECK(rules.context.call("my.f", {rules.n, b}).str() == "n");
  CHECK(rules.guards() == Lines{"n >= 5", "b == 0 or n % b == 0"});
}

TEST_CASE("a failed requirement names its text and its place, and leaves no guard") {
  Written rules("my::f(Tensor x) -> ()\n require x.size(0) > 3\n require x.size(0) % 4 == 0 # Why");
  CHECK(error_of([&] { rules.context.call("my.f", {tensor({rules.n})}); }) ==
        "invalid_argument: my.f.default: it requires x.size(0) % 4 == 0 (with x: float32[n])\n"
        "  in the rule at my.rules:4:2");
  CHECK(rules.guards().empty());
}

TEST_CASE("results must fit the schema, and new ones share nothing") {
  const auto refusal = [](const char* expression, const char* type) {
    return error_kind_of([&] { value_in_rule(expression, type); });
  };
  CHECK(refusal("x", "Tensor") == "misuse");
  CHECK(refusal("k", "Tensor") == "misuse");
  CHECK(refusal("empty_like(x)", "(Tensor, Tensor)") == "misuse");
  CHECK(refusal("empty([-1], int8)", "Tensor") == "invalid_argument");
  CHECK(refusal("none.size(0)", "SymInt") == "invalid_argument");

  Written rules(R"(
my::twice() -> (Tensor, Tensor)
    zeros = aten.zeros([2], dtype=int64)
    return zeros, zeros
my::flip(Tensor(a) x) -> Tensor(a)
    return aten.t(x))");
  const Values both = flatten(rules.context.call("my.twice", {}));
  CHECK(!both[0].as_tensor().shares_storage(both[1].as_tensor()));
  CHECK(!contents(both[0].as_tensor()));
  const Tensor x = tensor({2, 3});
  CHECK(rules.context.call("my.flip", {x}).as_tensor().shares_storage(x));
}

TEST_CASE("a mistake in a rule file is named with its line and column") {
  CHECK(error_of([] { Written rules("my::f(Tensor x) -> Tensor\n  return empty_like(y)"); }) ==
        "syntax: my.rules:3:21: `y` is no parameter, earlier variable or dtype\n"
        "    return empty_like(y)\n"
        "                      ^");
  const auto refusal = [](const std::string& line) {
    return first_line_of_refusal("my::f(Tensor x) -> Tensor\n" + line).substr(17);
  };
  CHECK(refusal("") == "2:1: this operator has results, so its rule needs a `return`");
  CHECK(refusal("return empty([1, 2, x.dtype)") == "3:13: this bracket is never closed");
  CHECK(refusal("return empty([1])") == "3:8: the arguments do not fit empty(sizes, dtype)");
  CHECK(refusal("require x.ndim = 2") == "3:16: write `==` for `=`");
  CHECK(refusal("return empty([...], x.dtype)") == "3:15: fill in the `...`");
  CHECK(refusal("return aten.relu_(x)") == "3:8: a rule cannot call an operator that writes");
  CHECK(refusal("m = unbacked()\nreturn empty([m], int8)\nflops m") ==
        "5:7: `flops` must take a size that depends on data from `result`");
  CHECK(first_line_of_refusal("my::f(x) -> ()") ==
        "syntax: my.rules:2:1: each parameter needs a type and a name of its own");
}

TEST_CASE("a rule file defines all of its operators or none") {
  Registry registry(&Registry::aten());
  CHECK(error_of([&] {
          parse_rules(registry, "version 1\nmy::f() -> ()\nmy::f() -> ()");
        }).starts_with("syntax: rules:3:1: my.f.default has a rule already"));
  CHECK(registry.find("my.f") == nullptr);
  CHECK(error_kind_of([&] { parse_rules(registry, "my::f() -> ()"); }) == "invalid_file");
  CHECK(error_kind_of([&] { parse_rules(registry, "version 2\n"); }) == "invalid_file");

  parse_rules(registry, "version 1\naten::relu(Tensor self) -> Tensor\n return empty([], int8)");
  CHECK(registry.find("aten.relu") == Registry::aten().find("aten.relu"));
}

TEST_CASE("a rule file reads the same as Windows saves it") {
  const std::string text = "version 1\r\n\r\nmy::f() -> SymInt \r\n\treturn 7\r\n";
  for (const std::string& saved : {"\xEF\xBB\xBF" + text, utf16(text)}) {
    Calls calls;
    parse_rules(calls.context.registry(), saved);
    CHECK(calls.context.call("my.f", {}).str() == "7");
  }
}

TEST_CASE("a rule file has limits of size, nesting and steps") {
  const auto refusal = [](const std::string& expression) {
    return error_kind_of([&] { value_in_rule(expression); });
  };
  CHECK(refusal("1" + std::string(1 << 20, ' ')) == "limit");
  CHECK(refusal(std::string(5000, '(') + "1" + std::string(5000, ')')) == "limit");
  CHECK(refusal(std::string(5000, '-') + "1") == "limit");
  CHECK(refusal("1" + repeated_text(" + 1", 100)) == "limit");
  CHECK(refusal("len([] * 10 ** 18)") == "limit");
  CHECK(refusal("len([range(9000) for i in range(9000)])") == "limit");
}

}  // namespace
}  // namespace symshape::test

#include <doctest/doctest.h>

#include <symshape/crossref.hpp>
#include <symshape/registry.hpp>
#include <symshape/stack.hpp>

#include "support/errors.hpp"

using namespace symshape;
using test::error_kind_of;
using test::error_of;

namespace {

using RuleBody = std::function<Value(OpContext&, const Tensor& self)>;

class Rule final : public BoxedRule {
 public:
  explicit Rule(RuleBody body) : body_(std::move(body)) {}
  Value operator()(OpContext& op, Arguments arguments) const override {
    return body_(op, arguments[0].as_tensor());
  }

 private:
  RuleBody body_;
};

Value fresh(OpContext& op, const Tensor& self) { return op.empty(self.sizes(), self.dtype()); }

Value transposed(OpContext& op, const Tensor& self) {
  return op.empty_strided(dense_layout(self.sizes(), Ints{1, 0}), self.dtype());
}

Value built_in(Context& context, const Operator& op, Arguments arguments) {
  const OverrideScope plain(context, false);
  return context.call(op, arguments);
}

Tensor matrix(SymInt rows, SymInt columns) {
  return {dense_layout({rows, columns}), DType::float32};
}

/// Checks overriding rules against the operators' own.
struct Checking {
  Checking() {
    Family(context.registry(), "test")
        .def("copy(Tensor self) -> Tensor", std::make_shared<Rule>(fresh));
  }
  void replace(std::string_view name, RuleBody body) {
    context.override_rule(context.registry().at(name), std::make_shared<Rule>(std::move(body)));
  }
  std::string run(std::string_view name, const Values& arguments, CrossRefOptions options = {}) {
    check = std::make_shared<CrossRef>(built_in, std::move(options));
    const InterpreterScope scope(context, check);
    return error_of([&] { result = context.call(name, arguments); });
  }

  ShapeEnv env;
  Context context{env};
  std::shared_ptr<CrossRef> check;
  Value result;
};

}  // namespace

TEST_CASE_FIXTURE(Checking,
                  "a copy whose rule transposes the strides is caught where that matters") {
  replace("test.copy", transposed);
  CHECK(run("test.copy", {matrix(3, 4)}) ==
        "mismatch: test.copy.default(float32[3, 4]): stride(0) of output 0 is 1 by its rule, "
        "but 4 by the reference");
  CHECK(run("test.copy", {matrix(3, 4)}, {.check_strides = false}) == "no error");
  CHECK(str(result.as_tensor().strides()) == "[4, 1]");
  CHECK(run("test.copy", {matrix(1, 4)}) == "no error");
  CHECK(run("test.copy", {matrix(0, 4)}) == "no error");
  CHECK(check->checked() == 1);
}

TEST_CASE_FIXTURE(Checking, "a view whose rule allocates is an aliasing error") {
  replace("aten.alias", fresh);
  const Tensor x = matrix(3, 4);
  CHECK(run("aten.alias", {x}) ==
        "mismatch: aten.alias.default(float32[3, 4]): whether an output aliases an input is no by "
        "its rule, but yes by the reference");
  CHECK(run("aten.alias", {x}, {.check_aliasing = false}) == "no error");
  const auto is_alias = [](const Operator& op) { return op.name() == "aten.alias.default"; };
  CHECK(run("aten.alias", {x}, {.ignore = is_alias}) == "no error");
  CHECK(result.as_tensor().shares_storage(x));
  CHECK(check->skipped() == 1);
}

TEST_CASE_FIXTURE(Checking, "each kind of difference is named") {
  const auto complaint = [&](RuleBody body) {
    replace("test.copy", std::move(body));
    const std::string text = run("test.copy", {matrix(3, 4)});
    return text.substr(text.find("): ") + 3);
  };
  CHECK(complaint([](OpContext& op, const Tensor& x) {
          return list({fresh(op, x), 1});
        }) == "the number of outputs is 2 by its rule, but 1 by the reference");
  CHECK(complaint([](OpContext&, const Tensor&) { return Value(7); }) ==
        "output 0 is 7 by its rule, but float32[3, 4] by the reference");
  CHECK(complaint([](OpContext&, const Tensor&) { return matrix(3, 5); }) ==
        "size(1) of output 0 is 5 by its rule, but 4 by the reference");
  CHECK(complaint([](OpContext& op, const Tensor& x) {
          return op.empty(x.sizes(), DType::int8);
        }) == "dtype of output 0 is int8 by its rule, but float32 by the reference");
  CHECK(complaint([](OpContext&, const Tensor& x) {
          return Tensor(Layout{x.sizes(), x.strides(), 2}, x.dtype());
        }) == "storage_offset() of output 0 is 2 by its rule, but 0 by the reference");
}

TEST_CASE_FIXTURE(Checking, "the device and the lazy conjugation or negation are compared") {
  const Tensor z(dense_layout({3, 4}), DType::complex64);
  for (const char* name : {"aten._conj", "aten._neg_view"}) {
    CHECK(run(name, {z}) == "no error");
    replace(name, [](OpContext&, const Tensor& x) { return x.view(x.layout()); });
    CHECK(run(name, {z}).starts_with("mismatch"));
  }
  replace("test.copy", [](OpContext&, const Tensor& x) {
    return Tensor(x.layout(), x.dtype(), Device{DeviceType::cuda, 0});
  });
  CHECK(run("test.copy", {matrix(3, 4)}).find("device") != std::string::npos);
}

TEST_CASE_FIXTURE(Checking, "sizes that depend on data, and lifted constants, go unchecked") {
  for (const char* name : {"aten.nonzero", "aten.lift_fresh", "aten.lift_fresh_copy"}) {
    replace(name, [](OpContext&, const Tensor&) { return matrix(7, 7); });
    CHECK(run(name, {matrix(3, 4)}) == "no error");
    CHECK(check->skipped() == 1);
  }
}

TEST_CASE_FIXTURE(Checking, "a refusal that only the rule makes is a mismatch") {
  replace("test.copy", [](OpContext& op, const Tensor&) -> Value { op.fail("never"); });
  CHECK(run("test.copy", {matrix(3, 4)})
            .starts_with("mismatch: test.copy.default(float32[3, 4]) runs"));
  CHECK(run("aten.view", {matrix(3, 4), list({5})}).starts_with("invalid_argument"));
}

TEST_CASE_FIXTURE(Checking, "a call without a rule goes unchecked unless that is switched off") {
  replace("test.copy", [](OpContext& op, const Tensor&) -> Value { op.unsupported("no rule"); });
  CHECK(run("test.copy", {matrix(3, 4)}) == "no error");
  CHECK(check->skipped() == 1);
  CHECK(run("test.copy", {matrix(3, 4)}, {.only_check_ops_with_rule = false})
            .starts_with("unsupported"));
}

TEST_CASE_FIXTURE(Checking, "symbolic calls are checked at the hints, and unbacked ones are not") {
  replace("test.copy", [](OpContext& op, const Tensor& x) {
    return op.guard(x.size(0) > 4) ? transposed(op, x) : fresh(op, x);
  });
  CHECK(run("test.copy", {matrix(env.symbol("n", {.min = 2, .hint = 3}), 4)}) == "no error");
  CHECK(result.str() == "float32[n, 4]");
  CHECK(env.guards().empty());
  CHECK(run("test.copy", {matrix(env.symbol("m", {.min = 2, .hint = 5}), 4)})
            .starts_with("mismatch"));
  CHECK(run("test.copy", {matrix(env.unbacked("u", {.min = 5}), 4)}) == "no error");
  CHECK(check->skipped() == 1);
}

TEST_CASE_FIXTURE(Checking, "a write reaches the arguments once") {
  Family(context.registry(), "test")
      .def("touch_(Tensor(a!) self) -> Tensor(a!)",
           std::make_shared<Rule>([](OpContext&, const Tensor& x) { return x; }));
  const Tensor x = matrix(3, 4);
  CHECK(run("test.touch_", {x}) == "no error");
  CHECK(check->checked() == 1);
  CHECK(x.version() == 1);
  CHECK(run("aten.t_", {x}) == "no error");
  CHECK(check->skipped() == 1);
  CHECK(x.str() == "float32[4, 3]");
}

TEST_CASE_FIXTURE(Checking, "scopes for overriding rules nest, and restore on any exit") {
  replace("test.copy", transposed);
  const auto strides = [&] {
    return str(context.call("test.copy", {matrix(3, 4)}).as_tensor().strides());
  };
  {
    const OverrideScope off(context, false);
    CHECK(error_kind_of([&] {
            const OverrideScope on(context, true);
            CHECK(strides() == "[1, 3]");
            throw Error(ErrorKind::cancelled, "leave");
          }) == "cancelled");
    CHECK(strides() == "[4, 1]");
  }
  CHECK(strides() == "[1, 3]");
}

TEST_CASE("the three aliasing facts") {
  const Tensor x = matrix(3, 4);
  const Tensor view = x.view(x.layout());
  const Tensor other = matrix(3, 4);
  const Tensor bare(Storage(), x.layout(), DType::float32);
  const Values inputs = {1, list({x, bare})};

  CHECK(outputs_alias_inputs(list({other, view}), inputs));
  CHECK_FALSE(outputs_are_inputs(list({other, view}), inputs));
  CHECK_FALSE(outputs_alias_each_other(list({other, view})));
  CHECK(outputs_alias_each_other(list({x, list({view})})));

  CHECK(outputs_are_inputs(bare, inputs));
  CHECK_FALSE(outputs_alias_inputs(bare, inputs));
  CHECK_FALSE(outputs_alias_each_other(list({bare, bare})));
}

// SYMSHAPE_SELF_CHECK=50 runs fifty times as long, SYMSHAPE_SELF_CHECK_SEED picks other calls, and
// SYMSHAPE_SELF_CHECK_OPS=pool keeps to the operators with that word in their names.

#include "crossref/self_check.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <symshape/registry.hpp>

#include "crossref/random_tensor.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

std::int64_t rounds() { return std::stoll(setting("SYMSHAPE_SELF_CHECK", "1")); }
std::uint64_t seed() { return std::stoull(setting("SYMSHAPE_SELF_CHECK_SEED", "1")); }

std::vector<const Operator*> chosen_operators() {
  std::vector<const Operator*> operators = Registry::aten().operators();
  const std::string word = setting("SYMSHAPE_SELF_CHECK_OPS", "");
  std::erase_if(operators, [&](const Operator* op) { return !mentions(op->name(), {word}); });
  return operators;
}

/// The operators that pass a tensor on, weighted to those that make or read unusual strides.
std::vector<const Operator*> chain_operators() {
  std::vector<const Operator*> operators;
  for (const Operator* op : Registry::aten().operators()) {
    if (op->traits().data_dependent || op->form() == Form::out || op->parameters().empty() ||
        op->parameters()[0].type != "Tensor" || op->results().empty() ||
        op->results()[0].type != "Tensor") {
      continue;
    }
    const bool is_sensitive =
        op->returns_view() || mentions(op->name(), {"pool", "conv", "upsample", "cat.", "clone",
                                                    "_like", "norm", "pad", ".add.", ".index."});
    operators.insert(operators.end(), is_sensitive ? 6 : 1, op);
  }
  return operators;
}

void require_no_faults(const SelfCheck& check) {
  for (const std::string& fault : check.faults()) FAIL_CHECK(fault);
  CHECK(check.comparisons() > 0);
}

/// Drops a first dimension of size 1, but asks without a guard.
Tensor careless_squeeze(OpContext& op, const Tensor& self) {
  op.require(self.rank() > 0, "needs a dimension");
  Layout layout = self.layout();
  if (op.env().hint(self.size(0)) == 1) layout.erase(0);
  return self.view(layout);
}

void refuse_all(OpContext& op) { op.fail("no call is valid"); }

}  // namespace

TEST_CASE("every rule gives on symbols what it gives on numbers, wherever its guards accept") {
  SelfCheck check;
  for (const Operator* op : chosen_operators()) {
    Dice dice(seed(), op->name());
    CAPTURE(op->name());
    INFO("an operator that no random call reaches needs an entry in example_calls.cpp");
    const bool is_reached = check.check_operator(*op, rounds(), dice) > 0;
    // An `out` shares the rule of its twin.
    CHECK((is_reached || op->form() == Form::out));
  }
  require_no_faults(check);
}

TEST_CASE("so do chains of rules") {
  SelfCheck check;
  const std::vector<const Operator*> operators = chain_operators();
  const std::int64_t chains = 150 * rounds();
  std::int64_t calls = 0;
  for (std::int64_t number = 0; number < chains; ++number) {
    CAPTURE(number);
    Dice dice(seed(), std::to_string(number));
    calls += check.check_chain(operators, 4, dice);
  }
  require_no_faults(check);
  CHECK(calls >= 3 * chains);
}

TEST_CASE("the self-check finds a rule that forgets a guard") {
  SelfCheck check([](Context& context) {
    Family(context.registry(), "test")
        .def("careless(Tensor(a) self) -> Tensor(a)", careless_squeeze);
  });
  Dice dice(1);
  check.check_operator(check.registry().at("test.careless"), 20, dice);
  REQUIRE(check.faults().size() == 1);
  CHECK(mentions(check.faults()[0], {"the ranks differ"}));
}

TEST_CASE("the self-check does not count an operator that refuses every call") {
  SelfCheck check([](Context& context) {
    Family(context.registry(), "test").def("never(Tensor self) -> ()", refuse_all);
  });
  Dice dice(1);
  CHECK(check.check_operator(check.registry().at("test.never"), 1, dice) == 0);
}

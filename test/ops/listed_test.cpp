#include <doctest/doctest.h>

#include <algorithm>
#include <symshape/registry.hpp>
#include <thread>

#include "ops/listed/list.hpp"
#include "ops/schema.hpp"
#include "support/ops.hpp"

using namespace symshape;
using namespace symshape::test;
using detail::Listed;

TEST_CASE("threads that ask for operators at once get the same ones") {
  const auto find_all = [](std::vector<const Operator*>& found) {
    for (std::size_t number = 0; number < Listed::count(); number += 7) {
      found.push_back(Registry::aten().find(Listed(number).name()));
    }
  };
  std::vector<const Operator*> first;
  std::vector<const Operator*> second;
  std::thread other(find_all, std::ref(first));
  find_all(second);
  other.join();
  CHECK(first == second);
}

TEST_CASE("each overload of PyTorch's list is found by its name, and its schema parses") {
  for (std::size_t number = 0; number < Listed::count(); ++number) {
    const Listed listed(number);
    CAPTURE(listed.schema());
    CHECK(Listed::find(listed.name()).value_or(Listed(Listed::count())).number() == number);
    CHECK_NOTHROW(detail::parse_schema(listed.schema()));
  }
  CHECK(Listed::find("aten.relu"));
  for (const char* name : {"", "aten", "aten.", "aten.add.Tensor.default", "aten.relu.Tensor"}) {
    CHECK(!Listed::find(name));
  }
}

TEST_CASE("an overload of the list has a rule or is missing") {
  const Registry& aten = Registry::aten();
  CHECK(aten.operators().size() == Listed::count());
  CHECK(aten.missing().empty());
}

TEST_CASE_FIXTURE(Calls, "a form that declares nothing leaves an overlap with an operand open") {
  const Tensor x = tensor({4});
  CHECK(error_of([&] {
          context.call("aten.msort.out", {x}, {{"out", x}});
        }).starts_with("unsupported"));
  CHECK(context.call("aten.msort.out", {x}, {{"out", tensor({4})}}).str() == "float32[4]");
}

TEST_CASE("a host defines an operator of the list by its name alone") {
  Registry own;
  const auto rule = +[](OpContext&, const Tensor& self) { return self; };
  Family(own, "aten").def("relu", rule);
  CHECK(own.at("aten.relu").schema() == "relu(Tensor self) -> Tensor");
  CHECK(own.missing().size() == Listed::count() - 1);
  CHECK(error_of([&] { Family(own, "aten").def("rellu", rule); }) ==
        "syntax: expected `(` after `rellu`: only an operator of PyTorch's list needs no schema");
}

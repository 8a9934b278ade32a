#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "interpreter.hpp"
#include "modules.hpp"

namespace symshape::test {
namespace {

using Lines = std::vector<std::string>;

const std::string kCopy = R"(func.func @f(%t: tensor<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = tensor.dim %t, %c0 : tensor<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %inside = arith.cmpi slt, %i, %size : index
    cf.assert %inside, "out of bounds"
  }
  return
})";

}  // namespace

TEST_CASE("a check in a loop becomes a condition on the arguments") {
  const Optimised result = optimise(kCopy, "symshape-guards");
  CHECK(result.diagnostics == Lines{"1: no assertion fails if: arg1 <= arg0_size0"});
  CHECK(result.assertions() == Lines{"out of bounds"});
}

TEST_CASE("on request the condition is checked once, at the entry") {
  const Optimised result = optimise(kCopy, "symshape-guards{check-at-entry=true}");
  CHECK(result.assertions() == Lines{"the arguments must meet arg1 <= arg0_size0"});
  CHECK(interpret(*result.module, {5, 5}, {}).failure.empty());
  CHECK(interpret(*result.module, {0, -3}, {}).failure.empty());
  CHECK_FALSE(interpret(*result.module, {5, 6}, {}).failure.empty());
}

TEST_CASE("a condition that another implies is dropped") {
  const Optimised result = optimise(R"(func.func @f(%n: i32) {
    %c0 = arith.constant 0 : i32
    %c4 = arith.constant 4 : i32
    %c8 = arith.constant 8 : i32
    %by4 = arith.remui %n, %c4 : i32
    %weak = arith.cmpi eq, %by4, %c0 : i32
    cf.assert %weak, "4"
    %by8 = arith.remui %n, %c8 : i32
    %strong = arith.cmpi eq, %by8, %c0 : i32
    cf.assert %strong, "8"
    return
  })",
                                    "symshape-guards");
  CHECK(result.diagnostics == Lines{"1: no assertion fails if: arg0 % 8 == 0"});
}

TEST_CASE("a check at the entry neither divides by zero nor wraps") {
  const Optimised result = optimise(R"(func.func @f(%n: i64, %d: i64) {
    %c0 = arith.constant 0 : i64
    %divides = arith.cmpi ne, %d, %c0 : i64
    scf.if %divides {
      %rest = arith.remui %n, %d : i64
      %exact = arith.cmpi eq, %rest, %c0 : i64
      cf.assert %exact, "inexact"
    }
    return
  })",
                                    "symshape-guards{check-at-entry=true}");
  CHECK_FALSE(result.has("inexact"));
  CHECK(interpret(*result.module, {7, 0}, {}) == Run());
  CHECK(interpret(*result.module, {-1, 5}, {}) == Run());
  CHECK_FALSE(interpret(*result.module, {-5, 5}, {}).failure.empty());
}

TEST_CASE("an assertion on data, or on a turn in the middle, stays where it is") {
  const Optimised result = optimise(R"(func.func @f(%cell: memref<i1>, %n: index, %k: index) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %flag = memref.load %cell[] : memref<i1>
    cf.assert %flag, "data"
    scf.for %i = %c0 to %n step %c1 {
      %other = arith.cmpi ne, %i, %k : index
      cf.assert %other, "middle"
    }
    return
  })",
                                    "symshape-guards{check-at-entry=true}");
  CHECK(result.assertions() == Lines{"data", "middle"});
  CHECK(result.diagnostics ==
        Lines{"1: no assertion but those noted fails",
              "5: no condition on the arguments was found for this assertion",
              "8: no condition on the arguments was found for this assertion"});
}

TEST_CASE("an assertion that must fail gets a counterexample") {
  const Optimised result = optimise(R"(func.func @f(%t: tensor<?xf32>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %size = tensor.dim %t, %c0 : tensor<?xf32>
    scf.for %i = %c0 to %size step %c1 {
      %next = arith.addi %i, %c1 : index
      %inside = arith.cmpi slt, %next, %size : index
      cf.assert %inside, "off by one"
    }
    return
  })",
                                    "symshape-guards");
  CHECK(result.diagnostics ==
        Lines{"8: this assertion must fail once it is reached, as at i0 = 0, arg0_size0 = 1",
              "1: no assertion fails if: arg0_size0 == 0"});
}

TEST_CASE("an assertion that cannot be reached is no failure") {
  const Optimised result = optimise(R"(func.func @f(%t: tensor<?xf32>) {
    %c0 = arith.constant 0 : index
    %never = arith.constant false
    %size = tensor.dim %t, %c0 : tensor<?xf32>
    %negative = arith.cmpi slt, %size, %c0 : index
    scf.if %negative { cf.assert %never, "unreachable" }
    return
  })",
                                    "symshape-guards");
  CHECK(result.diagnostics == Lines{"1: no assertion fails"});
}

}  // namespace symshape::test

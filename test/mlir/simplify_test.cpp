#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "modules.hpp"

namespace symshape::test {
namespace {

using Messages = std::vector<std::string>;

/// A function whose body may use the indices `%c0`, `%c1`, `%c4` and `%c8`.
Optimised simplified(const std::string& arguments, const std::string& body,
                     const std::string& options = "") {
  std::string text = "func.func private @see(index)\nfunc.func private @take(tensor<?xf32>)\n";
  text += "func.func @f(" + arguments + ") {\n";
  for (const std::string value : {"0", "1", "4", "8"}) {
    text += "%c" + value + " = arith.constant " + value + " : index\n";
  }
  Optimised result = optimise(text + body + "\nreturn\n}", "symshape-simplify{" + options + "}");
  REQUIRE(result.succeeded);
  return result;
}

/// An assertion that compares two indices, such as `slt, %i, %n`.
std::string require(const std::string& comparison, const std::string& message) {
  static int count = 0;
  const std::string name = "%test" + std::to_string(count++);
  return name + " = arith.cmpi " + comparison + " : index\ncf.assert " + name + ", \"" + message +
         "\"\n";
}

}  // namespace

TEST_CASE("a fact counts only where it dominates") {
  const Optimised result = simplified(
      "%n: index", R"(
    %small = arith.cmpi slt, %n, %c4 : index
    scf.if %small {)" + require("slt, %n, %c8", "goes") +
                       "} else {" + require("sgt, %n, %c1", "goes") + "}" +
                       require("slt, %n, %c8", "stays") + require("sle, %n, %c8", "goes"));
  CHECK(result.assertions() == Messages{"stays"});
  CHECK_FALSE(result.has("scf.if"));
}

TEST_CASE("a jump gives its condition to the blocks that only it reaches") {
  const Optimised result = simplified("%n: index", R"(
    %small = arith.cmpi slt, %n, %c4 : index
    cf.cond_br %small, ^small, ^join
  ^small:
    %below = arith.cmpi slt, %n, %c8 : index
    cf.cond_br %below, ^join, ^dead
  ^dead:
    func.call @see(%n) : (index) -> ()
    cf.br ^join
  ^join:
    cf.assert %small, "stays")");
  CHECK(result.assertions() == Messages{"stays"});
  CHECK(result.count("cf.cond_br") == 1);
  CHECK_FALSE(result.has("call @see"));
}

TEST_CASE("a loop bounds its variable, and may not run at all") {
  const std::string inside = require("slt, %i, %n", "goes") + require("sge, %i, %c0", "goes") +
                             "%rest = arith.remsi %i, %c4 : index\n" +
                             require("eq, %rest, %c0", "goes") + require("slt, %i, %c8", "inside");
  for (const std::string loop :
       {"scf.for %i = %c0 to %n step %c8", "affine.for %i = 0 to %n step 8",
        "scf.parallel (%i) = (%c0) to (%n) step (%c8)", "scf.forall (%i) = (0) to (%n) step (8)"}) {
    CAPTURE(loop);
    const std::string body = loop + " {" + inside + "}" + require("sgt, %n, %c0", "after");
    CHECK(simplified("%n: index", body).assertions() == Messages{"inside", "after"});
  }
}

TEST_CASE("a loop that cannot run goes, and so does the dead side of an affine.if") {
  const Optimised result = simplified("%n: index", require("sle, %n, %c4", "given") + R"(
    scf.for %i = %c8 to %n step %c1 { func.call @see(%i) : (index) -> () }
    affine.for %j = 0 to %n {
      affine.if affine_set<(d0) : (3 - d0 >= 0)>(%j) {
        func.call @see(%j) : (index) -> ()
      } else {
        func.call @see(%n) : (index) -> ()
      }
    })");
  CHECK(result.count("call @see") == 1);
  CHECK_FALSE(result.has("scf.for"));
  CHECK_FALSE(result.has("affine.if"));
}

TEST_CASE("a sum wraps unless it is flagged, promised or proved not to") {
  const auto body = [](const std::string& flags) {
    return "%next = arith.addi %n, %c1 " + flags + " : index\n" +
           require("sgt, %next, %n", "grows");
  };
  CHECK(simplified("%n: index", body("")).assertions() == Messages{"grows"});
  CHECK(simplified("%n: index", body("overflow<nuw>")).assertions() == Messages{"grows"});
  CHECK(simplified("%n: index", body("overflow<nsw>")).assertions().empty());
  CHECK(simplified("%n: index", body(""), "index-never-wraps=true").assertions().empty());
  CHECK(
      simplified("%n: index, %m: index", require("slt, %n, %m", "given") + body("")).assertions() ==
      Messages{"given"});
}

TEST_CASE("the promise about indices says nothing of other integers") {
  const std::string body = R"(
    %one = arith.constant 1 : i64
    %next = arith.addi %n, %one : i64
    %grows = arith.cmpi sgt, %next, %n : i64
    cf.assert %grows, "stays")";
  CHECK(simplified("%n: i64", body, "index-never-wraps=true").assertions() == Messages{"stays"});
}

TEST_CASE("the width of an index is an option") {
  const std::string body = "%n = arith.index_cast %x : i32 to index\n" +
                           ("%next = index.add %n, %c1\n" + require("sgt, %next, %n", "grows"));
  CHECK(simplified("%x: i32", body).assertions().empty());
  CHECK(simplified("%x: i32", body, "index-width=32").assertions() == Messages{"grows"});

  const Optimised refused =
      optimise("func.func @f() { return }", "symshape-simplify{index-width=0}");
  CHECK_FALSE(refused.succeeded);
  CHECK(refused.diagnostics ==
        Messages{"0: symshape-simplify: index-width must be from 8 to 64, not 0"});
}

TEST_CASE("a signed remainder truncates, and unsigned is not signed") {
  const Optimised result =
      simplified("%n: index",
                 "%rest = arith.remsi %n, %c4 : index\n%least = arith.minsi %n, %c1 : index\n" +
                     require("slt, %rest, %c4", "goes") + require("sge, %rest, %c0", "truncates") +
                     require("sle, %least, %c4", "goes") + require("ule, %least, %c4", "unsigned"));
  CHECK(result.assertions() == Messages{"truncates", "unsigned"});
}

TEST_CASE("a division says nothing of its divisor outside its branch") {
  const Optimised result = simplified("%n: index, %d: index, %p: i1", R"(
    %q = scf.if %p -> index {
      %quotient = arith.divui %n, %d : index
      scf.yield %quotient : index
    } else {
      scf.yield %c1 : index
    })" + require("sgt, %q, %c0", "given") + require("ne, %d, %c0", "stays"));
  CHECK(result.assertions() == Messages{"given", "stays"});
}

TEST_CASE("an unknown operation gives a new symbol each time") {
  const Optimised result = simplified("%cell: memref<index>", R"(
    %first = memref.load %cell[] : memref<index>
    %second = memref.load %cell[] : memref<index>
    )" + require("slt, %first, %c4", "given") + require("slt, %first, %c8", "goes") +
                                                                  require("slt, %second, %c8",
                                                                          "stays"));
  CHECK(result.assertions() == Messages{"given", "stays"});
}

TEST_CASE("clamps bound a value, and decide selects and further clamps") {
  const Optimised result = simplified("%n: index, %x: f32, %y: f32, %cell: memref<f32>", R"(
    %raised = arith.maxsi %n, %c1 : index
    %clamped = arith.minsi %raised, %c4 : index
    %again = arith.minui %clamped, %c8 : index
    func.call @see(%again) : (index) -> ()
    %positive = arith.cmpi sgt, %clamped, %c0 : index
    %chosen = arith.select %positive, %x, %y : f32
    memref.store %chosen, %cell[] : memref<f32>)");
  CHECK(result.has("arith.minsi"));
  CHECK_FALSE(result.has("arith.minui"));
  CHECK(result.has("memref.store %arg1"));
}

TEST_CASE("a flat index is taken apart without a division") {
  const std::string body = R"(
    scf.for %i = %c0 to %m step %c1 {
      scf.for %j = %c0 to %n step %c1 {
        %start = arith.muli %i, %n : index
        %flat = arith.addi %start, %j : index
        %column = arith.remsi %flat, %n : index
        func.call @see(%column) : (index) -> ()
      }
    })";
  CHECK(simplified("%m: index, %n: index", body, "index-never-wraps=true").has("@see(%arg3)"));
  CHECK(simplified("%m: index, %n: index", body).has("arith.remsi"));
}

TEST_CASE("an affine.apply stays affine, so that affine operations can use it") {
  const Optimised result = simplified("%buffer: memref<?xf32>, %x: f32", R"(
    affine.for %i = 0 to 100 {
      affine.for %j = 0 to 4 {
        %k = affine.apply affine_map<(i, j) -> ((i * 3 + j) mod 3 + ((i * 3 + j) floordiv 3) * 3)>(%i, %j)
        %last = affine.apply affine_map<(j, k) -> (k + j floordiv 4)>(%j, %k)
        affine.store %x, %buffer[%last] : memref<?xf32>
      }
    })");
  CHECK(result.count("affine.apply") == 1);
  CHECK_FALSE(result.has("floordiv"));
}

TEST_CASE("sizes pass through slices, pads, concatenations and reshapes") {
  const Optimised result = simplified("%t: tensor<?x?xf32>, %zero: f32", R"(
    %rows = tensor.dim %t, %c0 : tensor<?x?xf32>
    %slice = tensor.extract_slice %t[0, 0] [%rows, 3] [1, 1] : tensor<?x?xf32> to tensor<?x3xf32>
    %padded = tensor.pad %slice low[0, 0] high[0, 1] {
    ^bb0(%i: index, %j: index):
      tensor.yield %zero : f32
    } : tensor<?x3xf32> to tensor<?x4xf32>
    %twice = tensor.concat dim(0) %padded, %padded
      : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    %flat = tensor.collapse_shape %twice [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
    %count = tensor.dim %flat, %c0 : tensor<?xf32>
    %eighth = arith.divui %count, %c8 : index
    )" + require("eq, %eighth, %rows", "goes") + require("ne, %count, %c0", "stays"));
  CHECK(result.assertions() == Messages{"stays"});
}

TEST_CASE("the operands of a linalg operation agree after it, and not before") {
  const Optimised result = simplified("%a: tensor<?xf32>, %b: tensor<?xf32>", R"(
    %m = tensor.dim %a, %c0 : tensor<?xf32>
    %n = tensor.dim %b, %c0 : tensor<?xf32>
    )" + require("sle, %m, %n", "before") + R"(
    %copy = linalg.copy ins(%a : tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
    func.call @take(%copy) : (tensor<?xf32>) -> ()
    %size = tensor.dim %copy, %c0 : tensor<?xf32>
    func.call @see(%size) : (index) -> ()
    )" + require("eq, %m, %n", "after"));
  CHECK(result.assertions() == Messages{"before"});
  CHECK(result.count("tensor.dim") == 2);
  CHECK(result.has("@see(%dim)"));
}

TEST_CASE("a tensor keeps its size through a loop only if each turn does") {
  const auto body = [](const std::string& next) {
    return "%n = tensor.dim %t, %c0 : tensor<?xf32>\n"
           "%end = scf.for %i = %c0 to %c4 step %c1 iter_args(%so_far = %t) -> tensor<?xf32> {\n"
           "%next = " +
           next + "\nscf.yield %next : tensor<?xf32> }\n" +
           "%size = tensor.dim %end, %c0 : tensor<?xf32>\n" + require("eq, %size, %n", "same");
  };
  const std::string arguments = "%t: tensor<?xf32>, %x: f32";
  CHECK(simplified(arguments, body("tensor.insert %x into %so_far[%i] : tensor<?xf32>"))
            .assertions()
            .empty());
  CHECK(simplified(arguments, body("tensor.empty(%i) : tensor<?xf32>")).assertions() ==
        Messages{"same"});
}

TEST_CASE("a tile that divides its loop gets a static size") {
  const Optimised result = simplified("%t: tensor<?xf32>", R"(
    %n = tensor.dim %t, %c0 : tensor<?xf32>
    %rest = arith.remui %n, %c8 : index
    )" + require("eq, %rest, %c0", "given") + R"(
    scf.for %i = %c0 to %n step %c4 {
      %size = affine.min affine_map<(i)[n] -> (4, n - i)>(%i)[%n]
      %tile = tensor.extract_slice %t[%i] [%size] [1] : tensor<?xf32> to tensor<?xf32>
      func.call @take(%tile) : (tensor<?xf32>) -> ()
    })");
  CHECK_FALSE(result.has("affine.min"));
  CHECK(result.has("to tensor<4xf32>"));
}

TEST_CASE("a reshape gets the size that its shape tensor must hold") {
  const Optimised result = simplified("%t: tensor<?xf32>", R"(
    %shape = shape.shape_of %t : tensor<?xf32> -> tensor<1xindex>
    %n = shape.num_elements %shape : tensor<1xindex> -> index
    )" + require("eq, %n, %c8", "given") + R"(
    %same = tensor.reshape %t(%shape) : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>
    func.call @take(%same) : (tensor<?xf32>) -> ())");
  CHECK(result.has("-> tensor<8xf32>"));
}

TEST_CASE("a shape constraint is a fact inside what assumes it") {
  const Optimised result = simplified("%a: tensor<?xf32>, %b: tensor<?xf32>", R"(
    %first = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
    %second = shape.shape_of %b : tensor<?xf32> -> tensor<1xindex>
    %equal = shape.cstr_eq %first, %second : tensor<1xindex>, tensor<1xindex>
    shape.assuming %equal {
      %fits = shape.cstr_broadcastable %first, %second : tensor<1xindex>, tensor<1xindex>
      shape.assuming %fits { func.call @take(%a) : (tensor<?xf32>) -> () }
    }
    %outside = shape.is_broadcastable %first, %second : tensor<1xindex>, tensor<1xindex>
    cf.assert %outside, "stays")");
  CHECK(result.count("shape.assuming ") == 1);
  CHECK_FALSE(result.has("cstr_broadcastable"));
  CHECK(result.assertions() == Messages{"stays"});
}

TEST_CASE("facts reach into the regions of other operations, and not out of them") {
  const Optimised result = simplified(
      "%n: index", "%two = index.constant 2\n" + require("slt, %n, %c8", "given") +
                       "scf.execute_region {" + require("sle, %n, %c8", "goes") +
                       require("slt, %n, %two", "inside") + require("slt, %n, %c4", "goes") +
                       "scf.yield }" + require("slt, %n, %c4", "outside"));
  CHECK(result.assertions() == Messages{"given", "inside", "outside"});
}

TEST_CASE("an elementwise operation keeps sizes") {
  const Optimised result = simplified("%t: tensor<?xf32>", R"(
    %negated = arith.negf %t : tensor<?xf32>
    %m = tensor.dim %t, %c0 : tensor<?xf32>
    %n = tensor.dim %negated, %c0 : tensor<?xf32>
    )" + require("eq, %m, %n", "goes"));
  CHECK(result.assertions().empty());
}

TEST_CASE("an unsigned check of bounds counts after hundreds of others") {
  std::string body = "%n = memref.dim %buffer, %c0 : memref<?xindex>\n";
  for (int i = 0; i < 300; ++i) {
    const std::string x = "%x" + std::to_string(i);
    body += x + " = memref.load %buffer[%c0] : memref<?xindex>\n";
    body += require("ult, " + x + ", %n", "given");
    body += x + "q = arith.divsi " + x + ", %c8 : index\n";
    body += require("slt, " + x + "q, %n", "goes");
  }
  CHECK(simplified("%buffer: memref<?xindex>", body).assertions() == Messages(300, "given"));
}

TEST_CASE("what the engine refuses is only unknown") {
  std::string body = "%x0 = arith.divsi %n, %c0 : index\n";
  for (int i = 0; i < 600; ++i) {
    const std::string last = "%x" + std::to_string(i);
    body += "%x" + std::to_string(i + 1) + (i % 2 == 0 ? " = arith.muli " : " = arith.addi ") +
            last + ", " + (i % 2 == 0 ? last : "%n") + " : index\n";
  }
  CHECK(simplified("%n: index", body + require("sgt, %x600, %c0", "stays")).assertions() ==
        Messages{"stays"});
}

}  // namespace symshape::test

#include <doctest/doctest.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Interfaces/LoopLikeInterface.h>

#include <string>

#include "modules.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace symshape::test {
namespace {

int checks_in_loops(const std::string& text, const std::string& pipeline) {
  const Optimised result = optimise(text, pipeline);
  REQUIRE(result.succeeded);
  int count = 0;
  result.module.get().walk([&](mlir::cf::AssertOp op) {
    count += op->getParentOfType<mlir::LoopLikeOpInterface>() ? 1 : 0;
  });
  return count;
}

}  // namespace

TEST_CASE("no run-time verification is left in the loops of tiled kernels") {
  for (const std::string kernel : {"matmul", "convolution"}) {
    const std::string text = read_file(project_file("bench/data/mlir/" + kernel + ".mlir"));
    for (const std::string to_loops : {"", "convert-linalg-to-loops,"}) {
      CAPTURE(kernel);
      CAPTURE(to_loops);
      const std::string checked =
          "transform-interpreter," + to_loops + "generate-runtime-verification";
      CHECK(checks_in_loops(text, checked) >= 7);
      CHECK(checks_in_loops(text, checked + ",symshape-simplify") == 0);
    }
  }
}

}  // namespace symshape::test

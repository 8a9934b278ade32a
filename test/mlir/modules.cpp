#include "modules.hpp"

#include <doctest/doctest.h>
#include <mlir-c/RegisterEverything.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

#include <symshape/mlir.hpp>

namespace symshape::test {
namespace {

mlir::DialectRegistry everything() {
  mlir::DialectRegistry registry;
  mlirRegisterAllDialects({&registry});
  mlirRegisterAllPasses();
  register_mlir_passes();
  return registry;
}

std::string with_line(const mlir::Diagnostic& diagnostic) {
  const auto place = llvm::dyn_cast<mlir::FileLineColLoc>(diagnostic.getLocation());
  return std::to_string(place ? place.getLine() : 0) + ": " + diagnostic.str();
}

}  // namespace

std::string Optimised::text() const {
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  module.get().print(stream);
  return printed;
}

std::size_t Optimised::count(std::string_view part) const {
  return llvm::StringRef(text()).count(part);
}

std::vector<std::string> Optimised::assertions() const {
  std::vector<std::string> messages;
  module.get().walk([&](mlir::cf::AssertOp op) { messages.push_back(op.getMsg().str()); });
  return messages;
}

Optimised optimise(const std::string& text, const std::string& pipeline) {
  static mlir::MLIRContext context(everything(), mlir::MLIRContext::Threading::DISABLED);
  Optimised result;
  const mlir::ScopedDiagnosticHandler collect(&context, [&](mlir::Diagnostic& diagnostic) {
    result.diagnostics.push_back(with_line(diagnostic));
    for (const auto& note : diagnostic.getNotes()) result.diagnostics.push_back(with_line(note));
  });
  result.module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  REQUIRE_MESSAGE(bool(result.module), result.diagnostics.front());
  mlir::PassManager passes(&context);
  REQUIRE(succeeded(mlir::parsePassPipeline(pipeline, passes)));
  result.succeeded = succeeded(passes.run(*result.module));
  return result;
}

}  // namespace symshape::test

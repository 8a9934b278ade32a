#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/RegionKindInterface.h>
#include <mlir/Interfaces/FunctionInterfaces.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassRegistry.h>

#include <symshape/mlir.hpp>

#include "mlir/guards.hpp"
#include "mlir/simplify.hpp"

namespace symshape {
namespace passes {
namespace {

using namespace mlir;

/// The options that both passes take, and the search for functions.
template <class Derived>
class FunctionPass : public PassWrapper<Derived, OperationPass<>> {
 public:
  explicit FunctionPass(const MlirOptions& options) {
    index_width_ = options.index_width;
    index_never_wraps_ = options.index_never_wraps;
    use_smt_ = options.use_smt;
  }
  // The pass manager copies the options' values itself.
  FunctionPass(const FunctionPass& other) : PassWrapper<Derived, OperationPass<>>(other) {}

  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<arith::ArithDialect>();
  }

  void runOnOperation() override {
    const MlirOptions options{index_width_, index_never_wraps_, use_smt_};
    if (options.index_width < 8 || options.index_width > 64) {
      emitError(this->getOperation()->getLoc())
          << this->getArgument() << ": index-width must be from 8 to 64, not "
          << options.index_width;
      return this->signalPassFailure();
    }
    this->getOperation()->walk([&](Operation* op) {
      if (op->getNumRegions() == 0 || !isa<FunctionOpInterface>(op)) return;
      Region& body = op->getRegion(0);
      if (!body.empty() && !mayBeGraphRegion(body)) run_on(body, options);
    });
  }

 private:
  virtual void run_on(Region& body, const MlirOptions& options) = 0;

  Pass::Option<unsigned> index_width_{*this, "index-width", llvm::cl::desc("The bits of an index"),
                                      llvm::cl::init(64)};
  Pass::Option<bool> index_never_wraps_{
      *this, "index-never-wraps", llvm::cl::desc("Take it that arithmetic on index never wraps")};
  Pass::Option<bool> use_smt_{
      *this, "smt", llvm::cl::desc("Give Z3 the assertions that the built-in solver leaves open")};
};

class SimplifyPass final : public FunctionPass<SimplifyPass> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SimplifyPass)
  using FunctionPass::FunctionPass;

  StringRef getArgument() const override { return "symshape-simplify"; }
  StringRef getDescription() const override {
    return "Remove the checks and arithmetic that dominating facts make needless";
  }

 private:
  void run_on(Region& body, const MlirOptions& options) override {
    simplify_function(body, options);
  }
};

class GuardsPass final : public FunctionPass<GuardsPass> {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GuardsPass)
  GuardsPass(const MlirOptions& options, bool check_at_entry) : FunctionPass(options) {
    check_at_entry_ = check_at_entry;
  }
  GuardsPass(const GuardsPass& other) : FunctionPass(other) {}

  StringRef getArgument() const override { return "symshape-guards"; }
  StringRef getDescription() const override {
    return "Report the conditions on each function's arguments under which no assertion fails";
  }
  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<arith::ArithDialect, memref::MemRefDialect, tensor::TensorDialect>();
  }

 private:
  void run_on(Region& body, const MlirOptions& options) override {
    guard_function(body, options, check_at_entry_);
  }

  Option<bool> check_at_entry_{
      *this, "check-at-entry",
      llvm::cl::desc("Assert the conditions at the entry, and erase the assertions they cover")};
};

}  // namespace
}  // namespace passes

std::unique_ptr<mlir::Pass> create_simplify_pass(const MlirOptions& options) {
  return std::make_unique<passes::SimplifyPass>(options);
}

std::unique_ptr<mlir::Pass> create_guards_pass(const MlirOptions& options, bool check_at_entry) {
  return std::make_unique<passes::GuardsPass>(options, check_at_entry);
}

void register_mlir_passes() {
  mlir::registerPass([] { return create_simplify_pass(); });
  mlir::registerPass([] { return create_guards_pass(); });
}

}  // namespace symshape

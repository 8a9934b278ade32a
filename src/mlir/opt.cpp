#include <mlir-c/RegisterEverything.h>
#include <mlir/IR/DialectRegistry.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

#include <symshape/mlir.hpp>

// MLIR's C functions register what its C++ headers do, which would take minutes to compile.
int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  mlirRegisterAllDialects({&registry});
  mlirRegisterAllPasses();
  symshape::register_mlir_passes();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "MLIR's optimiser, with the passes of symshape\n", registry));
}

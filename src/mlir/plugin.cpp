#include <mlir/Tools/Plugins/PassPlugin.h>

#include <symshape/mlir.hpp>

extern "C" SYMSHAPE_API mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "symshape", SYMSHAPE_VERSION, symshape::register_mlir_passes};
}

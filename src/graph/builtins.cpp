#include "graph/builtins.hpp"

namespace symshape::graph {

const Builtin* find_builtin(std::string_view target) {
  for (const auto table : {scalar_builtins(), control_flow_builtins(), wrapper_builtins()}) {
    for (const Builtin& entry : table) {
      if (entry.target == target) return &entry;
    }
  }
  return nullptr;
}

}  // namespace symshape::graph

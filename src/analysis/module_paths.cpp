#include "analysis/module_paths.hpp"

#include <algorithm>
#include <string_view>

namespace symshape::analysis {

// PyTorch's two ONNX exporters give scopes between slashes, of which the last is the operator's:
// `: Net/layer1: Sequential/layer1.0: Block/relu: aten.relu.default` as the module, or
// `/layer1/layer1.0/Relu` as the name. A scope may repeat the end of the path before it.
std::string module_path(const Location& location) {
  // PyTorch gives this to the nodes that its own passes add.
  if (location.module == "_empty_nn_module_stack_from_metadata_hook") return "";
  std::string_view scopes = location.module.empty() ? location.name : location.module;
  const bool has_scopes =
      scopes.find(location.module.empty() ? "/" : ": ") != std::string_view::npos;
  if (!has_scopes) return location.module;
  std::string path;
  std::size_t previous = 0;
  for (std::size_t end = 0; (end = scopes.find('/')) != std::string_view::npos;
       scopes.remove_prefix(end + 1)) {
    const std::string_view scope = scopes.substr(0, std::min(end, scopes.find(": ")));
    if (scope.empty()) continue;
    if (!path.empty() && scope.starts_with(path.substr(previous) + '.')) {
      path.resize(previous);
    } else if (!path.empty()) {
      path += '.';
    }
    previous = path.size();
    path += scope;
  }
  return path;
}

}  // namespace symshape::analysis

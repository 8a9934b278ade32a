#pragma once

#include <cstdlib>
#include <string>

namespace symshape::test {

/// The path of a file of the project, such as `test/data/graph.json`.
inline std::string project_file(const std::string& relative) {
  const char* root = std::getenv("SYMSHAPE_SOURCE_DIR");
  return std::string(root != nullptr ? root : ".") + "/" + relative;
}

}  // namespace symshape::test

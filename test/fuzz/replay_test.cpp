#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "fuzz/target.hpp"
#include "support/files.hpp"
#include "support/paths.hpp"

namespace symshape::fuzz {
namespace {

TEST_CASE("no seed of a fuzz target shows a fault") {
  for (const Target& target : targets()) {
    CAPTURE(target.name);
    const std::vector<std::string> seeds = target.seeds();
    CHECK(!seeds.empty());
    for (const std::string& seed : seeds) {
      CAPTURE(seed);
      CHECK_NOTHROW(target.run(seed));
    }
  }
}

TEST_CASE("no input that once showed a fault shows one") {
  namespace fs = std::filesystem;
  for (const auto& file :
       fs::recursive_directory_iterator(test::project_file("test/fuzz/faults"))) {
    if (file.is_directory()) continue;
    const std::string path = file.path();
    CAPTURE(path);
    const auto target = std::find_if(targets().begin(), targets().end(), [&](const Target& one) {
      return file.path().parent_path().filename() == one.name;
    });
    REQUIRE(target != targets().end());
    CHECK_NOTHROW(target->run(test::read_file(path)));
  }
}

}  // namespace
}  // namespace symshape::fuzz

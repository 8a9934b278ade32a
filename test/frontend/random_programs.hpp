#pragma once

#include <functional>

namespace symshape::test {

struct Tally {
  int calls = 0;
  int hits = 0;
  int breaks = 0;
};

/// Runs one program on a series of frames, each changed in one thing, eagerly and through one cache
/// of variants. `draw` makes every choice. Throws if a result or an effect differs, which is how a
/// missing guard shows.
Tally run_random_program(const std::function<unsigned()>& draw);

}  // namespace symshape::test

// A program and a series of frames, traced and cached by the frontend, and run eagerly.

#include "frontend/random_programs.hpp"
#include "fuzz/choices.hpp"
#include "fuzz/target.hpp"

namespace symshape::fuzz {

void fuzz_frontend(std::string_view input) {
  Choices choices(input);
  test::run_random_program([&] { return static_cast<unsigned>(choices.below(256)); });
}

}  // namespace symshape::fuzz

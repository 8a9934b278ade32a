// Branches on a symbolic size, and prints the guard that this leaves.

#include <cstdio>
#include <symshape/shape_env.hpp>

int main() {
  symshape::ShapeEnv env;
  const symshape::SymInt rows = env.symbol("rows", {.min = 2, .hint = 48});

  if (env.guard(rows % 16 == 0)) {  // True at the hint, and recorded.
    const bool even = env.known(rows % 2 == 0) == symshape::Truth::yes;  // Records nothing.
    std::printf("even: %s\n", even ? "yes" : "not known");
  }
  for (const symshape::Guard& guard : env.guards()) std::printf("guard: %s\n", guard.text.c_str());
}

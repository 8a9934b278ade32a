// Takes a size apart for a code generator, and asks about a branch without recording anything.

#include <iostream>
#include <symshape/symshape.hpp>

using namespace symshape;

int main() {
  ShapeEnv env;
  const SymInt width = env.input("width", {.min = 1});
  const SymInt channels = env.input("channels", {.min = 1});
  const SymInt workers = env.input("workers", {.min = 0});
  const SymInt index = (width + 7) % 8 * channels;

  const Walk steps = walk(index);
  for (std::size_t place = 0; place < steps.parts.size(); ++place) {
    const Part& part = steps.parts[place];
    std::cout << '%' << place << " = " << name(part.kind);
    if (part.operands.empty()) std::cout << ' ' << std::get<SymInt>(part.value).str();
    for (const std::size_t operand : part.operands) std::cout << " %" << operand;
    std::cout << '\n';
  }

  const SymInt share = select(workers == 0, 0, unchecked::floordiv(width, workers));
  const bool is_bounded = env.known(share <= width) == Truth::yes;  // And there is no guard.

  const Branch aligned(env, width % 8 == 0);
  const Branch narrow(env, width < 8);  // narrow.is_dead(), since the width is at least 1.

  return is_bounded && narrow.is_dead() && env.guards().empty() ? 0 : 1;
}

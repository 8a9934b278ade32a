// A compiler's questions about a tiled loop, in C++17 without exceptions or RTTI.

#include <cstdio>
#include <symshape/lite.hpp>

using namespace symshape::lite;

namespace {

// One instruction for each distinct part.
bool lower(const Expr& index) {
  const Result<Walk> steps = walk(index);
  if (!steps.ok()) return false;
  std::size_t number = 0;
  for (const Part& part : steps.value().parts) {
    std::printf("%%%zu = %s", number++, symshape_op_name(part.op));
    if (part.operands.empty()) std::printf(" %s", part.value.str().c_str());
    for (const std::size_t operand : part.operands) std::printf(" %%%zu", operand);
    std::printf("\n");
  }
  return true;
}

}  // namespace

int main() {
  Env env;
  const Expr rows = env.input("rows", 1);
  const Expr columns = env.input("columns", 1, 4096);

  // if (columns % 8 == 0) { if (columns < 8) ... }
  const Scope aligned = env.assume(mod(columns, 8) == 0);
  const bool never_runs = env.assume(columns < 8).is_dead();

  // for i < rows, for j < columns: is the element in range, and which row is it in?
  Nest nest(env);
  const Expr i = nest.loop("i", rows);
  const Expr j = nest.loop("j", columns);
  const Expr element = i * columns + j;
  const bool in_range = nest.proves(element < rows * columns);
  const Expr row = nest.simplify(floordiv(element, columns));

  // An error passes through whatever is built from it.
  const Expr mistake = mod(rows, 0) + 1;
  std::printf("%s\n", mistake.error().message.c_str());

  return never_runs && in_range && row.identical(i) && !mistake.ok() && lower(element) ? 0 : 1;
}

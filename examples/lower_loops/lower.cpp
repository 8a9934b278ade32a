// Lowers `x.reshape(b, t, h, d).permute(0, 2, 1, 3).sum(3)` to C, for a matrix `x` of `b * t` rows
// and `h * d` columns with any strides. The build compiles what this prints together with check.c.

#include <cstdio>
#include <stdexcept>
#include <string>
#include <symshape/build.hpp>
#include <symshape/loops.hpp>
#include <symshape/walk.hpp>
#include <variant>
#include <vector>

namespace {

using symshape::SymInt;
using symshape::SymKind;

// Only sums and products are needed. A division that was left over would end the build here.
std::string to_c(SymInt value) {
  const SymKind kind = value.kind();
  if (kind == SymKind::constant || kind == SymKind::symbol) return value.str();
  if (kind != SymKind::add && kind != SymKind::mul) {
    throw std::runtime_error("cannot lower " + value.str());
  }
  std::string text;
  for (const symshape::SymValue& operand : value.operands()) {
    if (!text.empty()) text += kind == SymKind::add ? " + " : " * ";
    text += to_c(std::get<SymInt>(operand));
  }
  return "(" + text + ")";
}

SymInt flatten(const std::vector<SymInt>& position, const std::vector<SymInt>& sizes) {
  SymInt flat = 0;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis)
    flat = flat * sizes[axis] + position[axis];
  return flat;
}

void print_kernel() {
  symshape::ShapeEnv env;
  const auto size = [&](const char* name) { return env.input(name, {.min = 0}); };
  const SymInt b = size("b");
  const SymInt t = size("t");
  const SymInt h = size("h");
  const SymInt d = size("d");
  const SymInt row_stride = size("row_stride");
  const SymInt column_stride = size("column_stride");

  // A loop for each axis of the result, and one for the sum.
  symshape::LoopNest nest(env);
  const SymInt batch = nest.loop("batch", b);
  const SymInt head = nest.loop("head", h);
  const SymInt token = nest.loop("token", t);
  const SymInt lane = nest.loop("lane", d);

  // Back through the permutation, and then through the reshape, which divides.
  const SymInt flat = flatten({batch, token, head, lane}, {b, t, h, d});
  const SymInt row = symshape::unchecked::floordiv(flat, h * d);
  const SymInt column = symshape::unchecked::mod(flat, h * d);
  const SymInt source = nest.simplify(row * row_stride + column * column_stride);
  const SymInt target = flatten({batch, head, token}, {b, h, t});

  std::puts(
      "void kernel(const long* x, long* sums, long b, long t, long h, long d, long row_stride,");
  std::puts("            long column_stride) {");
  std::string indent = "  ";
  for (const symshape::Loop& loop : nest.loops()) {
    const std::string name = loop.variable.str();
    std::printf("%sfor (long %s = 0; %s < %s; ++%s)\n", indent.c_str(), name.c_str(), name.c_str(),
                to_c(loop.end.value()).c_str(), name.c_str());
    indent += "  ";
  }
  std::printf("%ssums[%s] += x[%s];\n}\n", indent.c_str(), to_c(target).c_str(),
              to_c(source).c_str());
}

}  // namespace

int main() {
  try {
    print_kernel();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

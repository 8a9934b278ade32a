#pragma once

#include <cstddef>
#include <symshape/lite/expr.hpp>
#include <utility>
#include <vector>

namespace symshape::lite {

/// One distinct subexpression.
struct Part {
  Expr value;
  symshape_op op = SYMSHAPE_OP_CONSTANT;
  /// Places in `Walk::parts`, all before this part's own.
  std::vector<std::size_t> operands;
};

struct Walk {
  /// Each part once, after its operands. A part that is used only in a branch of a `select`, or
  /// late in an `and` or `or`, may have no value elsewhere.
  std::vector<Part> parts;
  /// The place of each expression that was asked for.
  std::vector<std::size_t> roots;
};

inline Result<Walk> walk(const std::vector<Expr>& roots) {
  const detail::Handles given(roots);
  if (roots.empty() || !given.status.ok()) return {given.status, {}};
  symshape_env* const env = roots[0].env();
  symshape_walk* raw = nullptr;
  Status status = symshape_walk_new(env, given.raw.data(), roots.size(), &raw);
  const detail::Owned<symshape_walk, symshape_walk_free> owned(raw);
  std::size_t size = 0;
  if (status.ok()) status = symshape_walk_size(raw, &size);
  Walk result;
  for (std::size_t place = 0; place < size && status.ok(); ++place) {
    Part& part = result.parts.emplace_back();
    const std::size_t* operands = nullptr;
    std::size_t count = 0;
    status = symshape_walk_part(raw, place, &part.op, &operands, &count);
    part.operands.assign(operands, operands + count);
    part.value = detail::attempt_expr(
        env, status, [&](auto* out) { return symshape_walk_value(raw, place, out); });
    status = part.value.status();
  }
  for (std::size_t root = 0; root < roots.size() && status.ok(); ++root) {
    status = symshape_walk_root(raw, root, &result.roots.emplace_back());
  }
  return {std::move(status), std::move(result)};
}

inline Result<Walk> walk(const Expr& root) { return walk(std::vector<Expr>{root}); }

}  // namespace symshape::lite

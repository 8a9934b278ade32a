#include "solve/shortcuts.hpp"

namespace symshape::detail {
namespace {

/// The `b` of `b + constant`, or null.
Expr shifted_symbol(Expr value) {
  if (value->kind == Kind::sum && value->size == 1 && value->coefficient(0) == 1) {
    value = value->operand(0);
  }
  return value->kind == Kind::symbol ? value : nullptr;
}

}  // namespace

std::optional<Shortcuts::Hop> Shortcuts::longest_hop(Expr symbol) {
  const Expr value = facts_.replacement(symbol);
  const Expr target = value ? shifted_symbol(value) : nullptr;
  if (!target) return std::nullopt;
  if (const auto found = hops_.find(symbol); found != hops_.end()) {
    for (std::vector<Hop>& hops = found->second; !hops.empty(); hops.pop_back()) {
      if (facts_.still_holds(hops.back().since)) return hops.back();
    }
  }
  return Hop{target, value->value, symbol->symbol_mask, facts_.replaced_at(symbol)};
}

Expr Shortcuts::replacement(Expr symbol, std::uint64_t& consulted) {
  const Expr value = facts_.replacement(symbol);
  const Expr target = shifted_symbol(value);
  if (!target || !facts_.replacement(target)) return value;
  Integer offset;
  while (std::optional<Hop> hop = longest_hop(symbol)) {
    if (const std::optional<Hop> next = longest_hop(hop->target)) {
      hop = {next->target, hop->offset + next->offset, hop->symbol_mask | next->symbol_mask,
             hop->since.mark > next->since.mark ? hop->since : next->since};
      hops_[symbol].push_back(*hop);
    }
    offset += hop->offset;
    consulted |= hop->symbol_mask;
    symbol = hop->target;
  }
  return arena_.add(symbol, offset);
}

}  // namespace symshape::detail

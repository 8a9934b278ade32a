#include "solve/neighbours.hpp"

#include <algorithm>
#include <utility>

namespace symshape::detail {

Neighbours::Neighbours(std::span<const Expr> conditions, std::span<const Expr> background)
    : count_(conditions.size()), entries_(conditions.size() + background.size()) {
  for (std::size_t place = 0; place < entries_.size(); ++place) {
    std::vector<Expr>& symbols = entries_[place].symbols;
    collect_symbols(place < count_ ? conditions[place] : background[place - count_], symbols);
    for (const Expr symbol : symbols) uses_[symbol].places.push_back(place);
  }
}

Neighbours::Found Neighbours::around(Expr start, std::size_t limit) {
  ++round_;
  Found found;
  std::vector<Expr> symbols;
  collect_symbols(start, symbols);
  std::size_t reached = 0;
  for (std::size_t next = 0; next < symbols.size() && found.is_whole; ++next) {
    Uses& uses = uses_[symbols[next]];
    if (std::exchange(uses.visited, round_) == round_) continue;
    for (const std::size_t place : uses.places) {
      Entry& entry = entries_[place];
      if (std::exchange(entry.visited, round_) == round_) continue;
      found.is_whole = reached++ < limit;
      if (!found.is_whole) break;
      if (place < count_) found.places.push_back(place);
      symbols.insert(symbols.end(), entry.symbols.begin(), entry.symbols.end());
    }
  }
  std::sort(found.places.begin(), found.places.end());
  return found;
}

}  // namespace symshape::detail

#include "solve/facts.hpp"

#include <algorithm>

namespace symshape::detail {

Facts::SymbolState& Facts::writable(Expr symbol) {
  if (symbol->index >= symbols_.size()) {
    if (symbols_.empty()) symbols_.reserve(6);
    symbols_.resize(symbol->index + 1);
  }
  return symbols_[symbol->index];
}

void Facts::declare(Expr symbol, const Declaration& declaration) {
  writable(symbol).declaration = declaration;
  if (declared_.empty()) declared_.reserve(8);
  declared_.push_back(symbol);
}

void Facts::add_given(Expr fact) {
  given_.push_back(fact);
  trail_.push_back({Action::given, fact, ++clock_});
}

void Facts::place(Expr node, std::size_t place) {
  if (node->id >= places_.size()) places_.resize(2 * arena_.size());
  places_[node->id] = static_cast<std::uint32_t>(place);
}

Statement& Facts::open(Expr node) {
  const Expr negation = node->type == Type::boolean ? arena_.logical_not(node) : nullptr;
  touch(node->symbol_mask);
  if (statement(node)) {
    Statement& old = stated(node);
    trail_.push_back({Action::narrowed, node, clock_, old.range, old.real, old.retired});
    old.retired = false;
    old.condition = nullptr;
    announce(old);
    return old;
  }
  Statement& fresh = statements_.emplace_back();
  fresh.node = node;
  collect_symbols(node, fresh.symbols);
  if (node->kind != Kind::symbol) {
    for (const Expr symbol : fresh.symbols) writable(symbol).mentions.push_back(node);
  }
  place(node, statements_.size());
  if (negation) place(negation, statements_.size());
  if (node->kind == Kind::sum) related_ |= node->symbol_mask;
  link(node->symbol_mask);
  trail_.push_back({Action::created, node, clock_});
  announce(fresh);
  return fresh;
}

void Facts::state(Expr node, const Range& range) { open(node).range = range; }

void Facts::state(Expr node, const RealRange& range) { open(node).real = range; }

void Facts::retire(Expr node) {
  stated(node).retired = true;
  trail_.push_back({Action::retired, node, ++clock_});
}

void Facts::replace(Expr symbol, Expr value) {
  writable(symbol).replacement = value;
  touch(symbol->symbol_mask);
  link(symbol->symbol_mask | value->symbol_mask);
  trail_.push_back({Action::replaced, symbol, clock_});
  writable(symbol).replaced_at = {clock_, mark()};
}

void Facts::raise_nesting(Expr symbol, unsigned nesting) {
  unsigned& own = writable(symbol).nesting;
  if (own >= nesting) return;
  trail_.push_back({.action = Action::nested, .node = symbol, .time = ++clock_, .nesting = own});
  own = nesting;
}

void Facts::announce(Statement& statement) {
  if (!statement.is_news) news_.push_back(statement.node);
  statement.is_news = true;
}

void Facts::dismiss_news() {
  stated(news_.back()).is_news = false;
  news_.pop_back();
}

void Facts::roll_back(std::size_t mark) {
  for (; trail_.size() > mark; trail_.pop_back()) undo(trail_.back());
}

void Facts::undo(const Change& change) {
  const Expr node = change.node;
  touch(node->symbol_mask);
  switch (change.action) {
    case Action::given:
      given_.pop_back();
      break;
    case Action::created:
      if (node->kind != Kind::symbol) {
        for (const Expr symbol : stated(node).symbols) writable(symbol).mentions.pop_back();
      }
      if (stated(node).is_news) {
        news_.erase(std::find(news_.rbegin(), news_.rend(), node).base() - 1);
      }
      place(node, 0);
      if (node->type == Type::boolean) place(arena_.logical_not(node), 0);
      statements_.pop_back();
      break;
    case Action::narrowed:
      stated(node).range = change.range;
      stated(node).real = change.real;
      stated(node).condition = nullptr;
      stated(node).retired = change.was_retired;
      break;
    case Action::retired:
      stated(node).retired = false;
      announce(stated(node));
      break;
    case Action::replaced:
      writable(node).replacement = nullptr;
      if (statement(node)) announce(stated(node));
      break;
    case Action::nested:
      writable(node).nesting = change.nesting;
      break;
  }
}

void Facts::touch(std::uint64_t symbol_mask) {
  ++clock_;
  for (; symbol_mask != 0; symbol_mask &= symbol_mask - 1) {
    changed_at_[std::countr_zero(symbol_mask)] = clock_;
  }
}

void Facts::link(std::uint64_t symbol_mask) {
  if (std::has_single_bit(symbol_mask)) return;
  const std::uint64_t merged = connected(symbol_mask);
  std::erase_if(components_, [&](std::uint64_t component) { return (component & merged) != 0; });
  components_.push_back(merged);
}

std::uint64_t Facts::connected(std::uint64_t symbol_mask) const {
  for (const std::uint64_t component : components_) {
    if ((component & symbol_mask) != 0) symbol_mask |= component;
  }
  return symbol_mask;
}

}  // namespace symshape::detail

#include "env/symbol_table.hpp"

#include <algorithm>
#include <charconv>

#include "base/python_text.hpp"
#include "expr/relocation.hpp"

namespace symshape::detail {
namespace {

constexpr std::string_view kPrefixes = "seu";

std::size_t prefix_of(SymbolRole role) {
  return role == SymbolRole::unbacked ? 2 : (role == SymbolRole::ephemeral ? 1 : 0);
}

constexpr std::string_view kFunctions[] = {"abs", "float", "int", "math", "max", "min", "round"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_ascii(char c) { return static_cast<unsigned char>(c) < 0x80; }
bool is_name_part(char c) { return is_name_character(c) || !is_ascii(c); }

/// Whether printed text that uses `name`, in any script, reads back as a symbol.
bool is_symbol_name(std::string_view name) {
  return !name.empty() && !is_digit(name.front()) &&
         std::all_of(name.begin(), name.end(), is_name_part) &&
         (!std::all_of(name.begin(), name.end(), is_ascii) || is_python_name(name)) &&
         std::find(std::begin(kFunctions), std::end(kFunctions), name) == std::end(kFunctions);
}

}  // namespace

const SymbolEntry* SymbolTable::find(std::string_view name) const {
  const auto found = places_.find(name);
  return found == places_.end() ? nullptr : &entries_[found->second];
}

const SymbolEntry* SymbolTable::find(Expr symbol) const {
  // Until a symbol is undone, the arena and this table number them alike.
  if (symbol->index < entries_.size() && entries_[symbol->index].node == symbol) {
    return &entries_[symbol->index];
  }
  const SymbolEntry* entry = find(symbol->name());
  return entry != nullptr && entry->node == symbol ? entry : nullptr;
}

Expr SymbolTable::duck(std::int64_t hint) const {
  const auto found = ducks_.find(hint);
  return found == ducks_.end() ? nullptr : found->second;
}

std::string SymbolTable::choose_name(std::string_view wanted, SymbolRole role) {
  std::string name(wanted);
  if (wanted.empty()) {
    const std::size_t prefix = prefix_of(role);
    std::uint32_t& number = next_number_[prefix];
    while (places_.contains(name = kPrefixes[prefix] + std::to_string(number))) ++number;
    return name;
  }
  if (!is_symbol_name(wanted)) {
    throw Error(ErrorKind::invalid_argument,
                "`" + name +
                    "` cannot name a symbol: it must be an identifier, and neither a "
                    "keyword of Python nor a function of the expression syntax");
  }
  if (const SymbolEntry* earlier = find(wanted)) {
    const char* const as = earlier->role == SymbolRole::loop ? ", first as a loop variable" : "";
    throw Error(ErrorKind::invalid_argument, "the symbol `" + name + "` is declared twice" + as);
  }
  return name;
}

void SymbolTable::add(SymbolEntry&& entry) {
  constexpr std::size_t kUsualSymbols = 8;
  if (entries_.empty()) entries_.reserve(kUsualSymbols);
  const Expr node = entry.node;
  entry.info.depends_on_data = entry.role == SymbolRole::unbacked || entry.role == SymbolRole::loop;
  if (entry.role == SymbolRole::loop) loop_mask_ |= node->symbol_mask;
  if (entry.info.depends_on_data) set_dependence(node, Dependence::data);
  if (entry.role == SymbolRole::hintless) set_dependence(node, Dependence::hintless);
  const SymbolEntry& added = entries_.emplace_back(std::move(entry));
  places_.emplace(node->name(), static_cast<std::uint32_t>(entries_.size() - 1));
  if (added.role == SymbolRole::duck) ducks_.emplace(*added.info.spec.hint, node);
}

void SymbolTable::truncate(std::size_t size) {
  while (entries_.size() > size) {
    const SymbolEntry& entry = entries_.back();
    const std::string_view name = entry.node->name();
    places_.erase(name);
    if (entry.role == SymbolRole::duck) ducks_.erase(*entry.info.spec.hint);
    // The name is free again, so that a call which failed leaves no gap in the numbering.
    std::uint32_t number = 0;
    const std::size_t prefix = kPrefixes.find(name.front());
    if (prefix != std::string_view::npos &&
        std::from_chars(name.data() + 1, name.data() + name.size(), number).ec == std::errc()) {
      next_number_[prefix] = std::min(next_number_[prefix], number);
    }
    entries_.pop_back();
  }
}

std::vector<Expr> SymbolTable::loop_variables(Expr expr) const {
  std::vector<Expr> found;
  if ((expr->symbol_mask & loop_mask_) != 0) collect_symbols(expr, found);
  std::erase_if(found, [&](Expr symbol) {
    const SymbolEntry* entry = find(symbol);
    return entry == nullptr || entry->role != SymbolRole::loop;
  });
  return found;
}

SymbolTable SymbolTable::relocated(const Relocation& moved, std::span<const Expr> all) {
  SymbolTable copy;
  copy.entries_.reserve(entries_.size());
  for (SymbolEntry entry : entries_) {
    entry.node = moved(entry.node);
    copy.add(std::move(entry));
  }
  for (const Expr symbol : all) {
    const Dependence own = dependence(symbol);
    if (moved(symbol) && own != Dependence::hinted) copy.set_dependence(moved(symbol), own);
  }
  std::copy(std::begin(next_number_), std::end(next_number_), copy.next_number_);
  return copy;
}

void SymbolTable::set_dependence(Expr symbol, Dependence dependence) {
  unhinted_mask_ |= symbol->symbol_mask;
  if (symbol->id >= dependences_.size()) dependences_.resize(2 * symbol->id + 64);
  dependences_[symbol->id] = dependence;
}

Dependence SymbolTable::dependence_by_walk(Expr expr) {
  if (expr->id >= dependences_.size()) dependences_.resize(expr->id + expr->id / 2 + 1);
  if (!dependences_[expr->id]) {
    Dependence most = Dependence::hinted;
    for (const Expr part : expr->operands()) {
      most = std::max(most, dependence(part));
      if (most == Dependence::data) break;
    }
    dependences_[expr->id] = most;
  }
  return *dependences_[expr->id];
}

}  // namespace symshape::detail

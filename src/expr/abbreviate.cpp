#include "expr/abbreviate.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <symshape/error.hpp>
#include <unordered_map>
#include <unordered_set>

#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

// Weights, with named parts counting as one, past which a part is named.
constexpr std::uint32_t kHeaviestUnnamedSum = 4;
constexpr std::uint32_t kHeaviestUnnamedPart = 24;
// Of the named sums that end in one monomial, the latest few are looked for in a new sum.
constexpr std::size_t kSumsTriedPerTerm = 4;

std::string text_of_symbol(Expr symbol, const SymbolNamer& namer) {
  return namer ? namer(symbol) : std::string(symbol->name());
}

std::optional<std::string> print_within_limit(Expr expr, const SymbolNamer& namer) {
  try {
    return print(expr, namer);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit) throw;
    return std::nullopt;
  }
}

// The weight only orders the search: a remainder holds its dividend twice, and prints it once.
bool is_long(Expr expr, std::size_t limit, const SymbolNamer& namer,
             std::unordered_set<Expr>& short_parts) {
  if (expr->size > limit) return true;
  for (const Expr operand : expr->operands()) {
    if (operand->weight <= limit || short_parts.contains(operand)) continue;
    if (is_long(operand, limit, namer, short_parts)) return true;
    short_parts.insert(operand);
  }
  const std::optional<std::string> text = print_within_limit(expr, namer);
  return !text || text->size() > limit;
}

// Copies expressions into an arena of its own, in which a named part is a symbol.
class Abbreviator {
 public:
  Abbreviator(const std::string& prefix, const SymbolNamer& namer)
      : prefix_(prefix), namer_(namer) {}

  Abbreviation run(std::span<const Expr> roots, bool number_roots_first) {
    for (const Expr root : roots) {
      gather(root);
      Entry& entry = entries_.at(root);
      entry.is_root = true;
      if (number_roots_first) entry.name = next_name();
    }
    // Symbols keep their order, which is that of the factors of a product.
    std::sort(nodes_.begin(), nodes_.end(), [](Expr a, Expr b) {
      return std::pair(a->kind != Kind::symbol, a->id) < std::pair(b->kind != Kind::symbol, b->id);
    });
    for (const Expr node : nodes_) shorten(node);
    for (const Expr root : roots) result_.roots.push_back(entries_.at(root).name);
    return std::move(result_);
  }

 private:
  struct Entry {
    Expr copy = nullptr;
    bool is_root = false;
    std::string name;
  };

  void gather(Expr expr) {
    if (!entries_.try_emplace(expr).second) return;
    nodes_.push_back(expr);
    for (const Expr operand : expr->operands()) gather(operand);
  }

  std::string next_name() { return prefix_ + std::to_string(named_++); }
  Expr copy_of(Expr node) const { return entries_.at(node).copy; }

  void shorten(Expr node) {
    Entry& entry = entries_.at(node);
    if (node->partial && (node->kind == Kind::logical_and || node->kind == Kind::logical_or)) {
      return define(node, in_given_order(node));
    }
    entry.copy = copy(node);
    const bool is_sum = node->kind == Kind::sum && Terms(entry.copy).size() > 1;
    const std::uint32_t heaviest = is_sum ? kHeaviestUnnamedSum : kHeaviestUnnamedPart;
    // A product stays, since the printer may yet find it to be half of a remainder.
    if (entry.is_root || (entry.copy->weight > heaviest && node->kind != Kind::product &&
                          !node->is_constant_division())) {
      define(node, print(entry.copy));
    }
  }

  void define(Expr node, std::string text) {
    Entry& entry = entries_.at(node);
    if (entry.name.empty()) entry.name = next_name();
    result_.parts.emplace_back(entry.name, std::move(text));
    if (node->size == 0) return;
    entry.copy = short_.symbol(entry.name, node->type == Type::real ? Type::real : Type::integer);
    if (node->type == Type::boolean) entry.copy = short_.ne(entry.copy, short_.integer(0));
    if (node->kind == Kind::sum && Terms(node).size() > 1) {
      sums_by_last_term_[Terms(node).monomial(Terms(node).size() - 1)].push_back(node);
    }
  }

  // A name seems to have a value everywhere, so a copy could move it ahead of what protects it.
  std::string in_given_order(Expr connective) const {
    std::string text;
    for (const Expr operand : connective->operands()) {
      if (!text.empty()) text += connective->kind == Kind::logical_and ? " and " : " or ";
      const Expr part = copy_of(operand);
      text += part->kind == Kind::logical_or ? "(" + print(part) + ")" : print(part);
    }
    return text;
  }

  Expr copy(Expr node) {
    if (node->kind == Kind::symbol) return short_.symbol(text_of_symbol(node, namer_), node->type);
    if (node->is_constant()) {
      if (node->type == Type::boolean) return short_.boolean(node->is_true());
      return node->type == Type::real ? short_.real(node->real) : short_.integer(node->value);
    }
    if (node->kind == Kind::sum) return copy_sum(node);
    ExprList operands;
    for (const Expr operand : node->operands()) operands.push_back(copy_of(operand));
    return short_.rebuild(node, as_span(operands));
  }

  // Canonical form flattens a sum into the next, so a named one is found again by its terms.
  Expr copy_sum(Expr sum) {
    const Terms terms(sum);
    SumBuilder total(short_);
    total.add(terms.constant());
    std::unordered_set<Expr> covered;
    for (std::size_t i = terms.size(); i-- > 0;) {
      const Expr monomial = terms.monomial(i);
      if (covered.contains(monomial)) continue;
      const auto [times, named] = named_sum_in(terms, i, covered);
      if (named == nullptr) {
        total.add(terms.coefficient(i), copy_of(monomial));
        continue;
      }
      const Terms inner(named);
      total.add(times, copy_of(named));
      total.add(-times * inner.constant());
      for (std::size_t j = 0; j < inner.size(); ++j) covered.insert(inner.monomial(j));
    }
    return total.finish();
  }

  // The longest named sum that ends in the term `last` of `terms`, and how often it is in them.
  Term named_sum_in(const Terms& terms, std::size_t last,
                    const std::unordered_set<Expr>& covered) const {
    Term best{0, nullptr};
    const auto found = sums_by_last_term_.find(terms.monomial(last));
    if (found == sums_by_last_term_.end()) return best;
    const std::span<const Expr> sums = found->second;
    for (const Expr sum : sums.last(std::min(sums.size(), kSumsTriedPerTerm))) {
      const Terms inner(sum);
      const Integer times = floordiv(terms.coefficient(last), inner.coefficient(inner.size() - 1));
      bool fits = best.expr == nullptr || inner.size() > Terms(best.expr).size();
      for (std::size_t i = inner.size(); fits && i-- > 0;) {
        fits = !times.is_zero() && !covered.contains(inner.monomial(i)) &&
               terms.coefficient_of(inner.monomial(i)) == times * inner.coefficient(i);
      }
      if (fits) best = {times, sum};
    }
    return best;
  }

  const std::string& prefix_;
  const SymbolNamer& namer_;
  Arena short_;
  std::vector<Expr> nodes_;
  std::unordered_map<Expr, Entry> entries_;
  std::unordered_map<Expr, std::vector<Expr>> sums_by_last_term_;
  std::size_t named_ = 0;
  Abbreviation result_;
};

}  // namespace

bool prints_longer_than(Expr expr, std::size_t limit, const SymbolNamer& namer) {
  std::unordered_set<Expr> short_parts;
  return is_long(expr, limit, namer, short_parts);
}

std::string free_part_prefix(const Arena& arena, const SymbolNamer& namer) {
  std::string prefix = "t";
  const auto clashes = [&](Expr symbol) {
    const auto is_taken = [&](std::string_view text) {
      return text.size() > prefix.size() && text.starts_with(prefix) &&
             std::isdigit(static_cast<unsigned char>(text[prefix.size()])) != 0;
    };
    return is_taken(symbol->name()) || (namer && is_taken(namer(symbol)));
  };
  while (std::ranges::any_of(arena.symbols(), clashes)) prefix += '_';
  return prefix;
}

std::string Abbreviation::definitions() const {
  std::string all;
  for (const auto& [name, text] : parts) all.append(name).append(" = ").append(text).append("; ");
  return all;
}

Abbreviation abbreviate(std::span<const Expr> roots, const std::string& prefix,
                        const SymbolNamer& namer, bool number_roots_first) {
  return Abbreviator(prefix, namer).run(roots, number_roots_first);
}

std::string print_abbreviated(const Arena& arena, Expr expr, const SymbolNamer& namer) {
  Abbreviation whole = abbreviate({&expr, 1}, free_part_prefix(arena, namer), namer);
  const std::string last = std::move(whole.parts.back().second);
  whole.parts.pop_back();
  return whole.definitions() + last;
}

std::string print_at_any_length(const Arena& arena, Expr expr, const SymbolNamer& namer) {
  std::optional<std::string> text = print_within_limit(expr, namer);
  return text ? *std::move(text) : print_abbreviated(arena, expr, namer);
}

}  // namespace symshape::detail

// The symbols of an exported program's inputs: their ranges and their hints.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "graph/derivation.hpp"
#include "graph/mentions.hpp"
#include "import/torch/export.hpp"

namespace symshape::torch_export {
namespace {

/// The integers that a bound admits. One past 64 bits excludes no size.
std::optional<std::int64_t> decode_bound(io::Json bound, bool is_lower) {
  if (!bound || bound.is_big_int()) return std::nullopt;
  if (!bound.is_real()) return bound.as_int();
  const double whole = is_lower ? std::ceil(bound.as_double()) : std::floor(bound.as_double());
  return std::abs(whole) < 0x1p63 ? std::optional(static_cast<std::int64_t>(whole)) : std::nullopt;
}

class SymbolFinder {
 public:
  explicit SymbolFinder(Export& program) : program_(program), symbols_(program.parts.symbols) {}

  void run(io::Json ranges) {
    graph::for_each_input_place(program_.parts,
                                [&](const graph::TypePlace& place) { note(place); });
    for (const io::Json range : ranges.members()) {
      add_range(range.key(), {decode_bound(range.find("min_val"), true),
                              decode_bound(range.find("max_val"), false)});
      // Our own writer adds it, since a backward graph may have a symbol only in products.
      const auto symbol = index_.find(range.key());
      if (const io::Json hint = range.find("hint"); hint && symbol != index_.end()) {
        symbols_[symbol->second].hint = hint.as_int();
      }
    }
    // One hint may be needed to solve for another.
    for (std::size_t before = 0; before != derived_.size();) {
      before = derived_.size();
      std::erase_if(derived_, [&](const Expression* expression) { return solve(*expression); });
    }
    if (!derived_.empty()) {
      throw Error(ErrorKind::unsupported,
                  "cannot find the hints of the symbols in the input size " +
                      derived_.front()->formula.str());
    }
    for (const Expression* size : traced_sizes_) add_traced_bound(*size);
  }

 private:
  void note(const graph::TypePlace& place) {
    const std::string_view text = place.formula.text();
    const auto found = program_.expressions.find(text.data());
    if (found == program_.expressions.end()) return;
    const Expression& expression = found->second;
    const std::vector<std::string>& floats = program_.float_symbols;
    for (const std::string_view name : graph::symbols_in(text)) {
      if (!index_.try_emplace(name, symbols_.size()).second) continue;
      symbols_.push_back(
          {.name = std::string(name),
           .is_float = std::find(floats.begin(), floats.end(), name) != floats.end()});
      // A size is never negative, even if the file gives it no range.
      if (place.step) symbols_.back().bounds.min = 0;
    }
    const bool has_hint = expression.hint.kind() == Value::Kind::integer;
    if (place.is_size() && has_hint && expression.is_positive &&
        std::find(traced_sizes_.begin(), traced_sizes_.end(), &expression) == traced_sizes_.end()) {
      traced_sizes_.push_back(&expression);
    }
    if (graph::is_symbol(text)) {
      GraphSymbol& symbol = symbols_[index_.at(text)];
      if (symbol.source) return;
      symbol.source = place.source();
      symbol.hint = expression.hint;
    } else if (has_hint) {
      derived_.push_back(&expression);
    }
  }

  void add_range(std::string_view expression, const Bounds& bounds) {
    if (const auto found = index_.find(expression); found != index_.end()) {
      GraphSymbol& symbol = symbols_[found->second];
      if (!symbol.is_float)
        symbol.bounds = {bounds.min ? bounds.min : symbol.bounds.min, bounds.max};
      return;
    }
    // The file's unbacked symbols are not ours, though their names may be.
    const std::vector<std::string_view> names = graph::symbols_in(expression);
    const auto is_input = [&](std::string_view name) { return index_.contains(name); };
    if (names.empty() || !std::all_of(names.begin(), names.end(), is_input)) return;
    for (const auto& [bound, relation] :
         {std::pair(bounds.min, ">="), std::pair(bounds.max, "<=")}) {
      if (!bound) continue;
      program_.parts.traced_guards.push_back(
          {fmt::format("({}) {} {}", expression, relation, *bound), "the file's ranges", true});
    }
  }

  /// The tracer answers the model's questions as if a size were at least 2, whatever its range.
  void add_traced_bound(const Expression& size) {
    const auto symbol = index_.find(size.formula.text());
    if (size.hint.as_int().concrete() < 2 ||
        (symbol != index_.end() && symbols_[symbol->second].bounds.min >= 2)) {
      return;
    }
    program_.parts.traced_guards.push_back(
        {size.formula.str() + " >= 2", "the exporter, which traces sizes from 2 up", true});
  }

  /// Whether each symbol of `expression` now has a hint.
  bool solve(const Expression& expression) {
    Assignment known;
    GraphSymbol* root = nullptr;
    for (const std::string_view name : graph::symbols_in(expression.formula.text())) {
      GraphSymbol& symbol = symbols_[index_.at(name)];
      if (symbol.is_float) return true;
      if (!symbol.hint.is_none()) {
        known.push_back({symbol.name, symbol.hint.as_int().concrete().value()});
      } else if (std::exchange(root, &symbol) != nullptr) {
        return false;
      }
    }
    if (root == nullptr) return true;
    graph::Derivation size(expression.formula.text(), root->name, std::move(known));
    const std::int64_t hint = expression.hint.as_int().concrete().value();
    const std::int64_t value = std::max(size.first_past(hint, true), root->bounds.min.value_or(0));
    if (size.value_at(value) != hint) {
      throw Error(ErrorKind::invalid_file, fmt::format("no {} gives the input size {} its hint {}",
                                                       root->name, size.str(), hint));
    }
    root->hint = value;
    return true;
  }

  Export& program_;
  std::vector<GraphSymbol>& symbols_;
  std::map<std::string_view, std::size_t> index_;
  std::vector<const Expression*> derived_;
  std::vector<const Expression*> traced_sizes_;
};

}  // namespace

void decode_symbols(io::Json range_constraints, Export& program) {
  SymbolFinder(program).run(range_constraints);
}

}  // namespace symshape::torch_export

// Turns a bound on a size of an input into a bound on a symbol.

#include <symshape/graph.hpp>
#include <symshape/onnx.hpp>

#include "graph/derivation.hpp"
#include "graph/mentions.hpp"

namespace symshape {
namespace graph {
namespace {

[[noreturn]] void cannot_be(std::string_view size, const std::string& value, const Bounds& bounds) {
  const auto end = [](const auto& bound) { return bound ? std::to_string(*bound) : ""; };
  const std::string wanted = bounds.min && bounds.min == bounds.max
                                 ? "be " + end(bounds.min)
                                 : "range over " + end(bounds.min) + ".." + end(bounds.max);
  throw Error(ErrorKind::constraint_violation,
              std::string(size) + " is " + value + " in this program, so it cannot " + wanted);
}

std::optional<SymbolBounds> resolve_formula(std::string_view size, const Formula& formula,
                                            const Bounds& bounds) {
  if (const std::optional<std::int64_t> number = formula.number()) {
    if (bounds.min == number && bounds.max == number) return std::nullopt;
    cannot_be(size, "the constant " + formula.str(), bounds);
  }
  const std::vector<std::string_view> names = symbols_in(formula.text());
  if (names.size() != 1) {
    throw Error(ErrorKind::invalid_argument,
                std::string(size) + " follows from other sizes; give those instead");
  }
  if (is_symbol(formula.text())) return SymbolBounds{std::string(names[0]), bounds};
  Derivation derived(formula.text(), names[0], {});
  Bounds root;
  if (bounds.min) root.min = derived.first_past(*bounds.min, true);
  if (bounds.max) root.max = derived.first_past(*bounds.max, false) - 1;
  if (root.max && *root.max < root.min.value_or(0)) cannot_be(size, derived.str(), bounds);
  return SymbolBounds{std::string(names[0]), root};
}

}  // namespace
}  // namespace graph

std::optional<SymbolBounds> Graph::resolve(std::string_view size, const Bounds& bounds) const {
  std::string choices;
  for (const GraphSymbol& symbol : parts().symbols) {
    if (symbol.is_float) continue;
    const std::string shown = symbol.source ? symbol.source.str() : symbol.name;
    if (symbol.name == size || shown == size || plainly_spelt(symbol.source) == size)
      return SymbolBounds{symbol.name, bounds};
    choices += (choices.empty() ? "" : ", ") + shown;
  }
  const Formula* found = nullptr;
  graph::for_each_input_place(parts(), [&](const graph::TypePlace& place) {
    if (place.value.kind != Value::Kind::floating &&
        (place.source().str() == size || plainly_spelt(place.source()) == size)) {
      found = &place.formula;
    }
  });
  if (found != nullptr) return graph::resolve_formula(size, *found, bounds);
  throw Error(ErrorKind::invalid_argument,
              "the program has no size `" + std::string(size) + "`; " +
                  (choices.empty() ? "none of its sizes varies" : "these vary: " + choices));
}

}  // namespace symshape

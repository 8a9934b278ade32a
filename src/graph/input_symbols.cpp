#include "graph/input_symbols.hpp"

#include <algorithm>
#include <map>
#include <symshape/inspect.hpp>
#include <utility>

#include "graph/srepr.hpp"

namespace symshape::graph {
namespace {

constexpr std::int64_t kLargestRoot = std::int64_t{1} << 62;

/// An expression of the file as a function of one symbol, with which it grows.
class Derivation {
 public:
  Derivation(std::string_view text, std::string root, Assignment others) : at_(std::move(others)) {
    at_.push_back({std::move(root), 0});
    for (const SymbolValue& symbol : at_) env_.symbol(symbol.name, {.min = 0});
    size_ = env_.parse_int(text);
  }

  std::string str() const { return size_.str(); }

  /// Nothing where it has no value, or one past 64 bits.
  std::optional<std::int64_t> value_at(std::int64_t root) {
    at_.back().value = root;
    try {
      return evaluate(size_, at_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::arithmetic) throw;
      return std::nullopt;
    }
  }

  /// The least root at which it passes `limit`, or reaches it if `inclusive`.
  std::int64_t first_past(std::int64_t limit, bool inclusive) {
    const auto passes = [&](std::int64_t root) {
      const std::optional<std::int64_t> value = value_at(root);
      return !value || *value > limit || (inclusive && *value == limit);
    };
    std::int64_t low = 0;
    std::int64_t high = 1;
    while (high < kLargestRoot && !passes(high)) high *= 2;
    while (low < high) {
      const std::int64_t middle = low + (high - low) / 2;
      if (passes(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

 private:
  ShapeEnv env_;
  SymInt size_;
  Assignment at_;
};

std::vector<std::string> symbols_in(std::string_view text) {
  std::vector<std::string> names;
  for (auto mention = find_symbol(text); mention; mention = find_symbol(text, mention->end)) {
    if (std::find(names.begin(), names.end(), mention->name) == names.end()) {
      names.emplace_back(mention->name);
    }
  }
  return names;
}

/// Calls `visit(input, index, expression)` on each symbolic number of the inputs, sizes first.
template <class Visit>
void for_each_expression(const Program& program, Visit visit) {
  for (const bool sizes : {true, false}) {
    for (const Argument& argument : program.body.inputs) {
      for_each_slot(argument, [&](Slot slot) {
        const SlotInfo& input = program.slots[slot];
        for (std::size_t i = 0; input.stored && i < input.stored->numbers.size(); ++i) {
          const StoredInt number = input.stored->numbers[i];
          const bool is_size = input.kind != Value::Kind::tensor || i < input.stored->rank();
          if (number.symbolic && is_size == sizes) {
            visit(input, i, program.expressions[static_cast<std::size_t>(number.value)]);
          }
        }
      });
    }
  }
}

Source source_of(const SlotInfo& input, std::size_t index) {
  const Source root = Source::named(input.name);
  return input.kind == Value::Kind::tensor ? input.stored->source(root, index) : root;
}

class SymbolFinder {
 public:
  explicit SymbolFinder(Program& program) : program_(program) {}

  void run() {
    for_each_expression(program_, [&](const auto&... place) { note(place...); });
    for (const NamedRange& range : program_.ranges) {
      const auto found = index_.find(range.expression);
      if (found != index_.end()) program_.symbols[found->second].bounds = range.bounds;
    }
    // One hint may be needed to solve for another.
    for (std::size_t before = 0; before != derived_.size();) {
      before = derived_.size();
      std::erase_if(derived_, [&](const Expression* expression) { return solve(*expression); });
    }
    if (!derived_.empty()) {
      throw Error(
          ErrorKind::unsupported,
          "cannot find the hints of the symbols in the input size " + derived_.front()->text);
    }
  }

 private:
  void note(const SlotInfo& input, std::size_t index, const Expression& expression) {
    const std::string_view text = expression.text;
    for (auto mention = find_symbol(text); mention; mention = find_symbol(text, mention->end)) {
      if (index_.try_emplace(mention->name, program_.symbols.size()).second) {
        program_.symbols.push_back({std::string(mention->name), mention->is_float});
        // A size is never negative, even if the file gives it no range.
        if (input.kind == Value::Kind::tensor) program_.symbols.back().bounds.min = 0;
      }
    }
    if (const std::optional<SymbolMention> alone = as_symbol(text)) {
      InputSymbol& symbol = program_.symbols[index_.at(alone->name)];
      if (symbol.source) return;
      symbol.source = source_of(input, index);
      symbol.hint = expression.hint;
    } else if (expression.hint.kind() == Value::Kind::integer) {
      derived_.push_back(&expression);
    }
  }

  /// Whether each symbol of `expression` now has a hint.
  bool solve(const Expression& expression) {
    Assignment known;
    InputSymbol* root = nullptr;
    for (const std::string& name : symbols_in(expression.text)) {
      InputSymbol& symbol = program_.symbols[index_.at(name)];
      if (symbol.is_float) return true;
      if (!symbol.hint.is_none()) {
        known.push_back({name, symbol.hint.as_int().concrete().value()});
      } else if (std::exchange(root, &symbol) != nullptr) {
        return false;
      }
    }
    if (root == nullptr) return true;
    Derivation size(expression.text, root->name, std::move(known));
    const std::int64_t hint = expression.hint.as_int().concrete().value();
    const std::int64_t value = std::max(size.first_past(hint, true), root->bounds.min.value_or(0));
    if (size.value_at(value) != hint) {
      throw Error(ErrorKind::invalid_file, "no " + root->name + " gives the input size " +
                                               size.str() + " its hint " + std::to_string(hint));
    }
    root->hint = value;
    return true;
  }

  Program& program_;
  std::map<std::string_view, std::size_t> index_;
  std::vector<const Expression*> derived_;
};

[[noreturn]] void cannot_be(std::string_view size, const std::string& value, const Bounds& bounds) {
  const auto end = [](const auto& bound) { return bound ? std::to_string(*bound) : ""; };
  const std::string wanted =
      bounds.min == bounds.max ? end(bounds.min) : "in " + end(bounds.min) + ".." + end(bounds.max);
  throw Error(ErrorKind::constraint_violation,
              std::string(size) + " is " + value + " in this program, so it cannot be " + wanted);
}

std::optional<SymbolBounds> resolve_number(const Program& program, std::string_view size,
                                           StoredInt number, const Bounds& bounds) {
  if (!number.symbolic) {
    if (bounds.min.value_or(number.value) <= number.value &&
        number.value <= bounds.max.value_or(number.value)) {
      return std::nullopt;
    }
    cannot_be(size, "the constant " + std::to_string(number.value), bounds);
  }
  const std::string& text = program.expressions[static_cast<std::size_t>(number.value)].text;
  const std::vector<std::string> names = symbols_in(text);
  if (names.size() != 1) {
    throw Error(ErrorKind::invalid_argument,
                std::string(size) + " follows from other sizes; give those instead");
  }
  if (as_symbol(text)) return SymbolBounds{names[0], bounds};
  Derivation derived(text, names[0], {});
  Bounds root;
  if (bounds.min) root.min = derived.first_past(*bounds.min, true);
  if (bounds.max) root.max = derived.first_past(*bounds.max, false) - 1;
  if (root.max && *root.max < root.min.value_or(0)) cannot_be(size, derived.str(), bounds);
  return SymbolBounds{names[0], root};
}

}  // namespace

void find_input_symbols(Program& program) { SymbolFinder(program).run(); }

std::optional<SymbolBounds> resolve_size(const Program& program, std::string_view size,
                                         const Bounds& bounds) {
  std::string choices;
  for (const InputSymbol& symbol : program.symbols) {
    if (symbol.is_float) continue;
    if (symbol.name == size) return SymbolBounds{symbol.name, bounds};
    choices += (choices.empty() ? "" : ", ") + (symbol.source ? symbol.source.str() : symbol.name);
  }
  for (const Argument& argument : program.body.inputs) {
    if (argument.kind != Argument::Kind::slot) continue;
    const SlotInfo& input = program.slots[argument.slot];
    for (std::size_t i = 0; input.stored && i < input.stored->numbers.size(); ++i) {
      if (input.kind != Value::Kind::floating && source_of(input, i).str() == size) {
        return resolve_number(program, size, input.stored->numbers[i], bounds);
      }
    }
  }
  throw Error(ErrorKind::invalid_argument,
              "the program has no size `" + std::string(size) + "`; " +
                  (choices.empty() ? "none of its sizes varies" : "these vary: " + choices));
}

}  // namespace symshape::graph

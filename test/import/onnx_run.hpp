#pragma once

#include <algorithm>
#include <string>
#include <symshape/inference.hpp>
#include <symshape/inspect.hpp>
#include <vector>

#include "support/errors.hpp"
#include "support/onnx_text.hpp"

namespace symshape::test {

/// The inference of a model in the notation of `OnnxText`. Its answers are compared with text by
/// their values at small sizes, so that a test does not depend on how an expression is printed.
class OnnxRun {
 public:
  explicit OnnxRun(std::string_view text, const InferOptions& options = {})
      : OnnxRun(Graph::parse(onnx_model(text)), options) {}
  explicit OnnxRun(const Graph& model, const InferOptions& options = {})
      : graph(model), inference(context, graph, options), guards(env.guards()) {}

  Tensor operator[](std::string_view name) const {
    for (const NamedValue& entry : inference.values()) {
      if (entry.name == name) return entry.value.as_tensor();
    }
    throw std::logic_error("there is no value " + std::string(name));
  }

  /// Empty if the value has this type, such as `int64[n, ?]`, wherever the guards accept, and else
  /// the type that it has. `?` is a size that depends on data.
  std::string mismatch(std::string_view name, std::string_view type) {
    const Tensor value = (*this)[name];
    const std::size_t open = type.find('[');
    const std::vector<std::string> sizes = items_of(type.substr(open + 1));
    if (value.str() == type) return "";
    bool same = value.str().starts_with(type.substr(0, open + 1)) &&
                value.kind() != TensorKind::unranked && value.sizes().size() == sizes.size();
    for (std::size_t d = 0; same && d < sizes.size(); ++d) {
      const SymInt size = value.sizes()[d];
      const bool is_from_data = env.dependence(size) == Dependence::data;
      if (is_from_data || sizes[d] == "?") {
        same = is_from_data && sizes[d] == "?";
        continue;
      }
      const SymBool equal = env.parse_bool(size.str() + " == (" + sizes[d] + ")");
      same = equal.is(true) ||
             everywhere([&](const Assignment& at) { return !runs_at(at) || accepts(equal, at); });
    }
    return same ? "" : value.str();
  }

  /// Empty if the guards accept just the sizes that meet `condition`, and else the guards.
  std::string guard_mismatch(std::string_view condition) {
    const SymBool wanted = env.parse_bool(condition);
    if (guards.empty() && wanted.is(true)) return "";
    if (everywhere([&](const Assignment& at) { return runs_at(at) == accepts(wanted, at); }))
      return "";
    std::string text = "guards:";
    for (const Guard& guard : guards) text += " (" + guard.text + ")";
    return text;
  }

  bool runs_at(const Assignment& at) const {
    return std::all_of(guards.begin(), guards.end(),
                       [&](const Guard& guard) { return accepts(guard.condition, at); });
  }

  Graph graph;
  ShapeEnv env{{.use_smt = false}};
  Context context{env};
  Inference inference;
  std::vector<Guard> guards;

 private:
  static std::vector<std::string> items_of(std::string_view list) {
    std::vector<std::string> items(list == "]" ? 0 : 1);
    int depth = 0;
    for (const char letter : list.substr(0, list.size() - 1)) {
      depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
      if (letter == ',' && depth == 0)
        items.emplace_back();
      else if (letter != ' ' || !items.back().empty())
        items.back() += letter;
    }
    return items;
  }

  template <class Holds>
  bool everywhere(Holds holds) const {
    const std::vector<SymbolBounds> symbols = graph.symbols();
    const std::int64_t end = symbols.size() < 2 ? 70 : (symbols.size() == 2 ? 13 : 5);
    Assignment at;
    for (const SymbolBounds& symbol : symbols)
      at.push_back({symbol.symbol, symbol.bounds.min.value()});
    for (std::size_t carry = 0; holds(at); carry = 0) {
      for (; carry < at.size() && ++std::get<std::int64_t>(at[carry].value) == end; ++carry) {
        at[carry].value = symbols[carry].bounds.min.value();
      }
      if (carry == at.size()) return true;
    }
    return false;
  }
};

/// A model, the type of its value `y`, and where it runs.
struct OnnxCase {
  std::string_view model;
  std::string_view type;
  std::string_view runs_if = "True";
};

/// The cases that come out otherwise, and how.
inline std::string failures(std::initializer_list<OnnxCase> cases) {
  std::string report;
  for (const auto& [model, type, runs_if] : cases) {
    std::string fault;
    const std::string error = error_of([&, model = model, type = type, runs_if = runs_if] {
      OnnxRun run(model);
      fault = run.mismatch("y", type) + run.guard_mismatch(runs_if);
    });
    if (error != "no error") fault = error;
    if (!fault.empty()) report += "\n" + std::string(model) + "\n  gives " + fault;
  }
  return report;
}

inline std::string onnx_error(std::string_view model) {
  return error_of([&] { OnnxRun run(model); });
}

}  // namespace symshape::test

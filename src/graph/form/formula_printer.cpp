#include <symshape/inspect.hpp>

#include "graph/form/forms.hpp"
#include "graph/mentions.hpp"

namespace symshape::graph {

void FormulaPrinter::declare_floats() {
  const auto declare = [&](std::string_view name) {
    if (is_symbol(name) && !env_->find_symbol(name)) env_->float_symbol(name);
  };
  for (const GraphSymbol& symbol : parts_.symbols) {
    if (symbol.is_float) declare(symbol.name);
  }
  for (const ValueInfo& value : parts_.values) {
    if (value.kind == Value::Kind::floating && value.type) declare(value.type->contents[0].text());
  }
}

const std::string& FormulaPrinter::print(std::string_view text) {
  if (const auto found = printed_.find(text); found != printed_.end()) return found->second;
  std::string& printed = printed_.emplace(text, text).first->second;
  // SymPy's forms are calls, with a capital.
  if (text.empty() || text[0] < 'A' || text[0] > 'Z' || !text.ends_with(')')) return printed;
  try {
    if (!env_) {
      env_ = std::make_unique<ShapeEnv>(EnvOptions{.use_smt = false});
      declare_floats();
    }
    const ShapeEnv::Transaction undone(*env_);
    for (const std::string_view name : symbols_in(text)) {
      if (!env_->find_symbol(name)) env_->unbacked(name);
    }
    printed = std::visit([](auto number) { return number.str(); }, parse(*env_, text));
  } catch (const Error&) {
    // It stays as it is, and inference names the fault if it needs the formula.
  }
  return printed;
}

}  // namespace symshape::graph

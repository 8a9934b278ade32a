// Says where a node's error arose, in the user's own terms.

#include "graph/infer/located.hpp"

#include <algorithm>

#include "graph/infer/evaluator.hpp"

namespace symshape::graph {
namespace {

/// Its message starts with the node, and is in the user's terms.
struct LocatedError : Error {
  using Error::Error;
};

/// As `s77`. A name that a host chose, such as `a`, could be a word of the message.
bool is_numbered(std::string_view name) {
  return name.size() > 1 && name.find_first_not_of("0123456789", 1) == std::string_view::npos;
}

}  // namespace

std::string innermost_line(std::string_view trace) {
  std::size_t begin = trace.rfind("File \"");
  if (begin == std::string_view::npos) {
    trace = trace.substr(0, trace.find_last_not_of(" \n") + 1);
    return std::string(trace.substr(trace.rfind('\n') + 1));
  }
  const std::size_t end = std::min(trace.find('\n', begin), trace.size());
  const std::string place(trace.substr(begin, end - begin));
  begin = trace.find_first_not_of(" \n", end);
  if (begin == std::string_view::npos) return place;
  return place + ": " + std::string(trace.substr(begin, trace.find('\n', begin) - begin));
}

void Evaluator::throw_located(const Error& error, const Node& node) const {
  const std::string& origin = data_.step(node).origin;
  if (dynamic_cast<const LocatedError*>(&error) != nullptr) {
    throw LocatedError(error.kind(), origin + ": " + error.what());
  }
  const std::vector<GraphSymbol>& symbols = parts().symbols;
  std::string message = with_renamed_symbols(error.what(), [&](std::string_view name) {
    const auto found = std::find_if(symbols.begin(), symbols.end(),
                                    [&](const GraphSymbol& symbol) { return symbol.name == name; });
    return found != symbols.end() && found->source && is_numbered(name) ? found->source.str()
                                                                        : std::string(name);
  });
  if (!node.location.stack_trace.empty()) {
    message += "\n  at " + innermost_line(node.location.stack_trace);
  }
  throw LocatedError(error.kind(), origin + ": " + message);
}

}  // namespace symshape::graph

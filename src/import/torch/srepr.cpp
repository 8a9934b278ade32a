#include "import/torch/srepr.hpp"

namespace symshape::torch_export {

std::optional<SymbolMention> find_symbol(std::string_view text, std::size_t from) {
  constexpr std::string_view kOpening = "Symbol('";
  constexpr std::size_t kNone = std::string_view::npos;
  const std::size_t begin = text.find(kOpening, from);
  if (begin == kNone) return std::nullopt;
  const std::size_t name = begin + kOpening.size();
  const std::size_t quote = text.find('\'', name);
  const std::size_t close = text.find(')', quote);
  if (close == kNone) return std::nullopt;
  const std::string_view assumptions = text.substr(quote, close - quote);
  return SymbolMention{
      .name = text.substr(name, quote - name),
      .begin = begin,
      .end = close + 1,
      .is_float = assumptions.find("real=True") != kNone && assumptions.find("integer") == kNone};
}

}  // namespace symshape::torch_export

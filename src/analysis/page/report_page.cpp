#include <symshape/report_page.hpp>
#include <utility>

#include "analysis/page/assets.hpp"
#include "analysis/page/page_data.hpp"

namespace symshape {

std::string report_page(const Inference& inference, const PageOptions& options) {
  // Users' text stands only in the data, where no `<` is left to end the element.
  std::string data;
  for (const char c : analysis::page_data(inference, options)) {
    c == '<' ? data.append("\\u003c") : data.append(1, c);
  }
  std::string page;
  std::string_view rest = analysis::kPageMarkup;
  using Slot = std::pair<std::string_view, std::string_view>;
  for (const auto& [slot, content] :
       {Slot("{{style}}", analysis::kPageStyle), Slot("{{data}}", data),
        Slot("{{plotting}}", analysis::kPlottingScript),
        Slot("{{script}}", analysis::kPageScript)}) {
    const std::size_t at = rest.find(slot);
    page.append(rest.substr(0, at)).append(content);
    rest.remove_prefix(at + slot.size());
  }
  return page.append(rest);
}

}  // namespace symshape

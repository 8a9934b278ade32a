#pragma once

#include <string>
#include <symshape/report_page.hpp>

namespace symshape::analysis {

/// All that the page shows, as the JSON that model.js reads.
std::string page_data(const Inference& inference, const PageOptions& options);

}  // namespace symshape::analysis

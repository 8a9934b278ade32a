#pragma once

#include <string_view>

namespace symshape::analysis {

/// The files of this folder, which the build puts in.
extern const std::string_view kPageMarkup;
extern const std::string_view kPageStyle;
extern const std::string_view kPageScript;
/// Chart.js with its notice. Empty in a build without it.
extern const std::string_view kPlottingScript;

}  // namespace symshape::analysis

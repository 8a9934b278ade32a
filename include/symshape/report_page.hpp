#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <symshape/export.hpp>
#include <symshape/inference.hpp>

namespace symshape {

struct PageOptions {
  std::string title;
  /// The sizes that the page starts with. Others start at their hints, or where the guards accept.
  Assignment at;
  /// The memory that the page compares with at first.
  std::optional<std::int64_t> memory_bytes;
};

/// One HTML file that shows the sizes, guards and costs of a graph at any sizes that its reader
/// types. It needs no network.
SYMSHAPE_API std::string report_page(const Inference& inference, const PageOptions& options = {});

}  // namespace symshape

#pragma once

#include <cstdint>
#include <string>
#include <symshape/error.hpp>
#include <vector>

#include "io/input.hpp"

// Logs of descriptions: PyTorch's `TORCH_TRACE`, or the bare lines of a `Describer`.

namespace symshape::cli {

/// What one describer logged.
struct LoggedRecord {
  std::int64_t describer = 0;
  /// A JSON array of its lines. Each stands as far from the first as it does in the log.
  std::string json;
  std::size_t first_line = 0;
  std::size_t last_line = 0;
};

struct TraceLog {
  /// In order of first mention.
  std::vector<LoggedRecord> records;
  /// One for each description that cannot be read, as at the end of a cut log.
  std::vector<Error> broken_lines;
};

/// Whether the start of `input` is that of a log. Consumes nothing.
bool is_trace_log(io::Input& input);
TraceLog read_trace_log(io::Input& input);

}  // namespace symshape::cli

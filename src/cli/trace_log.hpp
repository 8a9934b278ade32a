#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <symshape/description.hpp>
#include <symshape/error.hpp>
#include <vector>

#include "io/record_reader.hpp"

// Logs of descriptions: PyTorch's `TORCH_TRACE`, or the bare lines of a `Describer`.

namespace symshape::cli {

/// What one describer logged.
struct LoggedRecord {
  struct Entry {
    std::string json;
    std::size_t line = 0;
  };

  std::int64_t describer = 0;
  std::vector<Entry> entries;

  /// An error names the line of the log.
  std::vector<DescribedInput> parse() const;
};

struct TraceLog {
  /// In order of first mention.
  std::vector<LoggedRecord> records;
  /// One for each description that cannot be read, as at the end of a cut log.
  std::vector<Error> broken_lines;
};

/// All of the log in `reader`, or nothing, with its records still to be read, if it holds no log.
std::optional<TraceLog> read_trace_log(io::RecordReader& reader);

}  // namespace symshape::cli

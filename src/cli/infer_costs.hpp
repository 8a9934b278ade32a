#pragma once

#include <functional>
#include <string>

#include "cli/infer_report.hpp"
#include "cli/text_sections.hpp"
#include "io/json_writer.hpp"

// The answers to `--costs` and `--fit`, for a person and as JSON.

namespace symshape::cli {

/// Writes an expression of the report's own environment.
using ShowValue = std::function<std::string(const SymValue&)>;

void write_costs(TextSections& out, const InferReport& report, const ShowValue& show);
void write_fit(TextSections& out, const InferReport& report);
/// Writes the member `costs`, and `fit` if that was asked.
void write_costs(io::JsonWriter& out, const InferReport& report, const ShowValue& show);

}  // namespace symshape::cli

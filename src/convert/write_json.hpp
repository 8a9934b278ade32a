#pragma once

#include <cstdint>
#include <symshape/description.hpp>

#include "io/json_writer.hpp"

// Each writes one object, as PyTorch's entry of that kind has it.

namespace symshape::detail {

void write_entry(io::JsonWriter& out, const StorageDescription& storage, std::int64_t describer);
void write_entry(io::JsonWriter& out, const TensorDescription& tensor, std::int64_t describer);
void write_entry(io::JsonWriter& out, const DescribedInput& input, std::int64_t describer);

}  // namespace symshape::detail

#pragma once

#include "runtime/program.hpp"

namespace symshape::detail {

/// The guard code and the patterns of `program` as x86-64 instructions. Empty where the program
/// must be interpreted: on another processor, with floats or powers, or if the system refuses
/// executable memory.
runtime::MachineCode assemble(const runtime::Program& program);

}  // namespace symshape::detail

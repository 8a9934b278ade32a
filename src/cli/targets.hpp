#pragma once

#include <string>
#include <symshape/target.hpp>

#include "cli/command.hpp"

namespace symshape::cli {

inline constexpr Parameter kCpuParameter{
    .name = "--cpu",
    .help = "Promise the layouts of this CPU back end: x86, x86-native or arm",
    .value = "NAME"};

/// The one that `kCpuParameter` names.
CpuBackend cpu_backend(const Arguments& arguments);

/// What follows a tensor's strides in text, if they are not promised or its call may fail.
std::string caveats(const Tensor& tensor);

}  // namespace symshape::cli

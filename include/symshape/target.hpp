#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/tensor.hpp>

// A tensor's device picks the kernels whose results the rules describe. Where those choose a layout
// at run time, the result's `Layout::promised` is false.

namespace symshape {

/// Which libraries PyTorch's CPU kernels call.
enum class CpuBackend : std::uint8_t {
  any,         ///< What differs between the others is not promised.
  x86,         ///< x86-64 with oneDNN and MKL, as in PyTorch's own builds.
  x86_native,  ///< The same build with oneDNN switched off.
  arm,         ///< AArch64 with oneDNN and pocketfft.
};

/// `any`, `x86`, `x86-native`, `arm`.
SYMSHAPE_API std::string_view name(CpuBackend backend);
SYMSHAPE_API std::optional<CpuBackend> parse_cpu_backend(std::string_view name);

/// Throws `unsupported` unless the strides and the offset are promised. `question` is for the
/// message, as in "its stride".
SYMSHAPE_API void require_promised(const Layout& layout, std::string_view question);

/// Whether the call that made `tensor` succeeds only for some strides of an operand whose strides
/// are not promised, as a `view` may. The tensor is right if that call runs.
SYMSHAPE_API bool may_fail(const Tensor& tensor);

}  // namespace symshape

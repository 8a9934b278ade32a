#include "cli/targets.hpp"

#include <symshape/error.hpp>

namespace symshape::cli {

CpuBackend cpu_backend(const Arguments& arguments) {
  const std::string given = arguments.value(kCpuParameter.name).value_or("any");
  if (const std::optional<CpuBackend> backend = parse_cpu_backend(given)) return *backend;
  throw Error(ErrorKind::invalid_argument,
              "--cpu takes any, x86, x86-native or arm, not `" + given + "`");
}

std::string caveats(const Tensor& tensor) {
  if (tensor.layout().promised) return may_fail(tensor) ? " (may fail)" : "";
  return may_fail(tensor) ? " (not promised; may fail)" : " (not promised)";
}

}  // namespace symshape::cli

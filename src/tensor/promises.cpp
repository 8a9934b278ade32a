#include "tensor/promises.hpp"

#include <string>
#include <symshape/error.hpp>
#include <symshape/target.hpp>

#include "base/enum_names.hpp"

namespace symshape {
namespace {

constexpr std::array<std::string_view, 4> kBackendNames = {"any", "x86", "x86-native", "arm"};

}  // namespace

std::string_view name(CpuBackend backend) {
  return kBackendNames.at(static_cast<std::size_t>(backend));
}

std::optional<CpuBackend> parse_cpu_backend(std::string_view name) {
  return detail::find_name<CpuBackend>(kBackendNames, name);
}

void require_promised(const Layout& layout, std::string_view question) {
  if (layout.promised) return;
  throw Error(ErrorKind::unsupported,
              "a back end chooses the layout of this tensor of sizes " + str(layout.sizes) +
                  ", so " + std::string(question) +
                  " is not promised; make it `contiguous`, or on the CPU name the back end");
}

bool may_fail(const Tensor& tensor) { return detail::impl(tensor).may_fail; }

}  // namespace symshape

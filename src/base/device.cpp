#include <charconv>
#include <symshape/device.hpp>

#include "base/enum_names.hpp"

namespace symshape {
namespace {

constexpr std::array<std::string_view, 10> kDeviceNames = {
    "cpu", "meta", "cuda", "hip", "mps", "xpu", "xla", "hpu", "mtia", "privateuseone"};

}  // namespace

std::string name(Device device) {
  std::string text(kDeviceNames.at(static_cast<std::size_t>(device.type)));
  if (device.index >= 0) text += ':' + std::to_string(device.index);
  return text;
}

std::optional<Device> parse_device(std::string_view name) {
  const std::size_t colon = name.find(':');
  const auto type = detail::find_name<DeviceType>(kDeviceNames, name.substr(0, colon));
  if (!type) return std::nullopt;
  Device device{*type};
  if (colon == std::string_view::npos) return device;
  const char* end = name.data() + name.size();
  const auto read = std::from_chars(name.data() + colon + 1, end, device.index);
  if (read.ec != std::errc() || read.ptr != end || device.index < 0) return std::nullopt;
  return device;
}

}  // namespace symshape

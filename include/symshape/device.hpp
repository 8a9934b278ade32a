#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

enum class DeviceType : std::uint8_t { cpu, meta, cuda, hip, mps, xpu, xla, hpu, mtia, other };

/// It picks the kernels whose results the rules describe; see `<symshape/target.hpp>`.
struct Device {
  DeviceType type = DeviceType::cpu;
  std::int16_t index = -1;  ///< Negative for none.

  bool operator==(const Device&) const = default;
};

/// `cpu`, `cuda:0`.
SYMSHAPE_API std::string name(Device device);
SYMSHAPE_API std::optional<Device> parse_device(std::string_view name);

}  // namespace symshape

#pragma once

#include <optional>
#include <symshape/operator.hpp>

// Where a call runs, and which of its operands may lie elsewhere.

namespace symshape::detail {

/// Notes the devices of a call's arguments, in their order.
class DeviceSurvey {
 public:
  void add_operand(Device device) {
    if (device == Device{}) {
      has_cpu_ = true;
    } else if (first_off_cpu_ == Device{}) {
      first_off_cpu_ = device;
    } else if (device != first_off_cpu_) {
      has_several_ = true;
    }
  }
  void add_argument(Device device) { stated_ = device; }

  /// That of a `device` argument, or else of the first operand off the CPU that is not one of those
  /// which may lie anywhere.
  Device device_of(const Operator& op, Arguments arguments) const {
    if (stated_) return *stated_;
    return is_mixed() ? device_of_mixed(op, arguments) : first_off_cpu_;
  }

  /// Refuses a call of a built-in operator whose operands must share a device and do not.
  void require_one_device(const Operator& op, Arguments arguments) const {
    if (is_mixed()) check_mixed(op, arguments);
  }

 private:
  bool is_mixed() const { return first_off_cpu_ != Device{} && (has_cpu_ || has_several_); }
  static Device device_of_mixed(const Operator& op, Arguments arguments);
  static void check_mixed(const Operator& op, Arguments arguments);

  Device first_off_cpu_;
  std::optional<Device> stated_;
  bool has_cpu_ = false;
  bool has_several_ = false;
};

/// Whether the two may be one device. One without an index may be any of its type.
inline bool may_be_same(Device a, Device b) {
  return a.type == b.type &&
         (a.index == b.index || a.index < 0 || b.index < 0 || a.type == DeviceType::cpu);
}

}  // namespace symshape::detail

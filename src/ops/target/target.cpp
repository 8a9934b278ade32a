#include "ops/target/target.hpp"

#include "ops/target/cpu.hpp"

namespace symshape::ops {
namespace {

/// For a device without a target of its own, whose layouts are not promised.
class OtherDevice final : public CpuTarget {
 public:
  bool has_accelerator_options() const override { return true; }
};

}  // namespace

const Target& target_of(const OpContext& op) {
  // Never freed, like the built-in operators.
  static const Target* const kCpu = new CpuTarget();
  static const Target* const kOther = new OtherDevice();
  return op.device().type == DeviceType::cpu ? *kCpu : *kOther;
}

}  // namespace symshape::ops

#pragma once

#include "frontend/paths.hpp"

namespace symshape::frontend {

struct PlacedCheck {
  std::uint32_t path;
  ValueCheck check;
};

/// The checks of one family of variants, as a screen of the host's.
class Screening {
 public:
  /// Null if the host has no screens. The `checks` must outlive it. It also fetches the paths that
  /// are `compared`.
  static std::unique_ptr<Screening> make(const Paths& paths,
                                         const std::vector<const PlacedCheck*>& checks,
                                         const std::vector<std::uint32_t>& compared);

  /// Whether all checks hold, but for the facts of tensors. If so, `reading` relies on it.
  bool passes(const Frame& frame, Reading& reading);
  /// Of a path that is checked or compared, once it has passed.
  const void* address(std::uint32_t path) const { return addresses_[places_[path]]; }
  void release() noexcept { screen_->release(); }

 private:
  std::unique_ptr<Screen> screen_;
  std::vector<std::int32_t> places_;
  /// A new object may have the address of a dead one.
  std::vector<Remembered> must_live_;
  std::span<const void* const> addresses_;
};

}  // namespace symshape::frontend
